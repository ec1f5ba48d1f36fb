// How the version of a pool may change when the pool has, or had, one of its own. The other pools go with the masters.
import type { Problem } from "../support/problems";
import { compareVersions, minorNumberOf } from "../support/versions";
import type { Outline } from "./changes";
import { lagsTooFar, MAX_LAG, oldestMinorFor, poolVersionPath } from "./pool-versions";
import type { RunningVersions } from "./stateful-versions";

type Fixed = Pick<Outline, "fixed">;

const poolIn = (path: string) => /^pools\.([^.]+)\.kubernetesVersion$/.exec(path)?.[1];

export const isPoolVersion = (path: string): boolean => poolIn(path) !== undefined;

/** The pool's key in an outline's `fixed`, and in `RunningVersions`. */
export const poolVersionKey = (pool: string): string => poolVersionPath(pool).join(".");

/** The pools that have a version of their own in any of these outlines. */
export const heldPools = (...outlines: readonly Fixed[]): string[] => [
  ...new Set(outlines.flatMap(({ fixed }) => Object.keys(fixed).flatMap((path) => poolIn(path) ?? []))),
];

export const changesPoolVersions = (before: Fixed, after: Fixed): boolean =>
  heldPools(before, after)
    .map(poolVersionKey)
    .some((key) => before.fixed[key] !== after.fixed[key]);

/**
 * Undefined when the outline lacks the pool. Either the pool has no nodes, or the outline is the Guard's short one,
 * which leaves most agents out.
 */
function versionIn({ kubernetesVersion, fixed, nodes }: Outline, pool: string): string | undefined {
  const isListed = Object.values(nodes).some((node) => node.pool === pool);
  return fixed[poolVersionKey(pool)] ?? (isListed ? kubernetesVersion : undefined);
}

function explainStep(oldest: string, newest: string, wanted: string): string | undefined {
  if (compareVersions(wanted, newest) < 0)
    return `This pool runs ${newest}, and Kubernetes cannot be downgraded. Use ${newest} or later, or add another pool at ${wanted}.`;
  if (minorNumberOf(wanted) <= minorNumberOf(oldest) + 1) return undefined;
  return `This pool runs ${oldest}, and an upgrade to ${wanted} would skip a minor version. Set this to a release of 1.${minorNumberOf(oldest) + 1} first.`;
}

/** For nodes that the masters would leave too far behind. `subject` names them, and `wanted` is the masters' version. */
export const leftBehind = (subject: string, version: string, wanted: string): Problem => ({
  path: ["kubernetesVersion"],
  message: `${subject} runs ${version}, and a kubelet may be at most ${MAX_LAG} minor versions behind the masters. Upgrade it to ${oldestMinorFor(wanted)} or remove it first, in an update of its own.`,
});

/** @param running What the cluster tells. It wins over `before`, which may be of an update that failed. */
export function poolRefusals(before: Outline, after: Outline, running: RunningVersions = {}): Problem[] {
  return heldPools(before, after).flatMap((pool) => {
    const had = running[poolVersionKey(pool)] ?? [versionIn(before, pool) ?? []].flat();
    const sorted = had.toSorted(compareVersions);
    const [oldest, newest, wanted] = [sorted[0], sorted.at(-1), versionIn(after, pool)];
    if (oldest === undefined || newest === undefined) return [];
    const message = wanted === undefined ? undefined : explainStep(oldest, newest, wanted);
    if (message !== undefined) return [{ path: poolVersionPath(pool), message }];
    // The masters go first, so this holds even for a pool that the same update upgrades or removes.
    const cluster = after.kubernetesVersion;
    return lagsTooFar(oldest, cluster) ? [leftBehind(`The pool ${pool}`, oldest, cluster)] : [];
  });
}
