// When a description asks for a restore, and what else it may change at the same time.
import type { ClusterSpec } from "../description";
import { digestOf } from "../support/digest";
import type { Problem } from "../support/problems";
import { minorNumberOf, minorOf } from "../support/versions";
import type { Outline } from "./changes";
import { KEY_REVISION } from "./revisions";
import { ETCD, namesRelease } from "./stateful-versions";

const LATER = "Restore first, and make this change in the next update.";

/** A restore happens once for each id. */
export const restoreIdOf = ({ restore }: Pick<ClusterSpec, "restore">): string | undefined =>
  restore && digestOf([restore.snapshot, restore.revision]);

export const asksForRestore = (before: Outline, after: Outline): boolean =>
  after.restore !== undefined && after.restore !== before.restore;

/**
 * While a restore is under way, no cluster can be asked whether another change is safe. New nodes need no such check.
 * Nor do masters that the restore has yet to replace.
 */
export function restoreRefusals(before: Outline, after: Outline, replacesMasters = true): Problem[] {
  if (before.kubernetesVersion !== after.kubernetesVersion) {
    const message = `A restore builds the masters at ${before.kubernetesVersion}, the version of the last update. ${LATER}`;
    return [{ path: ["kubernetesVersion"], message }];
  }
  const [name, node] =
    Object.entries(before.nodes).find(([one, { isMaster, generation }]) =>
      isMaster && replacesMasters ? !(one in after.nodes) : after.nodes[one]?.generation !== generation,
    ) ?? [];
  if (name === undefined || node === undefined) return [];
  const message = `This would remove or replace ${name} during a restore, when it cannot be drained. ${LATER}`;
  return [{ path: node.isMaster ? ["controlPlane"] : ["pools", node.pool], message }];
}

/** Masters that a restore has built already would not know of the new key. */
export function resumeRefusals(before: Outline, after: Outline): Problem[] {
  if (before.fixed[KEY_REVISION] === after.fixed[KEY_REVISION]) return [];
  const message = `A restore has begun with the earlier keys. ${LATER}`;
  return [{ path: KEY_REVISION.split("."), message }];
}

/** A program reads the data of its own minor version and of the one before. Gives why the masters could not. */
export function whyUnrunnable(
  taken: { readonly kubernetesVersion: string; readonly etcdVersion: string },
  wanted: Outline,
): string | undefined {
  const programs = [
    ["Kubernetes", taken.kubernetesVersion, wanted.kubernetesVersion],
    ["etcd", taken.etcdVersion, wanted.fixed[ETCD] ?? ""],
  ] as const;
  for (const [title, old, now] of programs) {
    if (![old, now].every(namesRelease)) continue;
    if (![0, 1].includes(minorNumberOf(now) - minorNumberOf(old)))
      return `This snapshot is of ${title} ${minorOf(old)}, and the masters run ${minorOf(now)}. Name one of that minor version, or of the one before it.`;
  }
  return undefined;
}
