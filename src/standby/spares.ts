// Chooses which idle nodes return to service.
import { isServiceHolder } from "../lifecycle/standby-service";
import { amendState } from "../lifecycle/standby-state";
import { groupBy } from "../support/group-by";
import {
  type Overview,
  hasJustFailed,
  isFree,
  isInUse,
  isReady,
  type Managed,
  type Means,
  nodeOf,
  readOverview,
} from "./overview";

/** An idle node that could take pods. One that Pulumi is changing could not, until it has that change. */
export function isSpare(node: Managed, now: number): boolean {
  const { state, policy } = node;
  if (state.idle !== true || policy.minCount === undefined || !isFree(node)) return false;
  return state.phase === "awake" ? isReady(node) : !hasJustFailed(node, now);
}

/** Prefers nodes that are already running, then those with no failed start, then those that have slept longest. */
const byPreference = ({ state: a }: Managed, { state: b }: Managed) =>
  ["awake", "starting", "asleep", "stopping"].reduce(
    (order, phase) => order || Number(b.phase === phase) - Number(a.phase === phase),
    0,
  ) ||
  (a.failure?.at ?? 0) - (b.failure?.at ?? 0) ||
  (a.sleptAt ?? 0) - (b.sleptAt ?? 0);

export const sparesAmong = (nodes: readonly Managed[], now: number): Managed[] =>
  nodes.filter((node) => isSpare(node, now)).sort(byPreference);

/** Calls up to `count` of these into service, in order. Gives the names of those that it got. */
export async function call({ api }: Means, spares: readonly Managed[], count: number): Promise<string[]> {
  const called: string[] = [];
  for (const { name } of spares) {
    if (called.length >= count) break;
    const isCalled = await amendState(api, name, (state) =>
      state.idle && state.claim === undefined ? { ...state, idle: undefined, renewing: undefined } : undefined,
    );
    if (isCalled) called.push(name);
  }
  return called;
}

/** A pool's spares, in the order that keeps its zones balanced. */
function balanced(pool: readonly Managed[], now: number): Managed[] {
  const zones = [...groupBy(pool, ({ policy }) => policy.zone ?? "").values()];
  const ranked = zones.flatMap((zone) =>
    sparesAmong(zone, now).map((node, index) => ({ node, size: zone.filter(isInUse).length + index })),
  );
  return ranked.sort((a, b) => a.size - b.size).map(({ node }) => node);
}

/** Calls a spare in place of this node, from its zone if there is one. Gives its name. */
export async function callAnother(
  means: Means,
  { policy }: Managed,
  { inItsZone }: { inItsZone: boolean },
): Promise<string | undefined> {
  const { managed } = await readOverview(means.api);
  const spares = balanced(
    managed.filter((other) => other.policy.pool === policy.pool),
    means.api.clock.now(),
  );
  const isNear = (other: Managed) => other.policy.zone === policy.zone;
  const further = inItsZone ? [] : spares.filter((other) => !isNear(other));
  return (await call(means, [...spares.filter(isNear), ...further], 1))[0];
}

/** While an update raises or lowers it, the nodes of a pool disagree. */
export const minCountOf = (pool: readonly Managed[]): number =>
  Math.max(0, ...pool.map(({ policy }) => policy.minCount ?? 0));

/** Calls spares until each pool has its `minCount`, and gives whether it called any. */
export async function keepMinCounts(means: Means, { managed, holders }: Overview): Promise<boolean> {
  let hasCalled = false;
  for (const [name, pool] of groupBy(managed, ({ policy }) => policy.pool)) {
    const isCounted = (holder: string) => pool.some((node) => node.name === holder && nodeOf(node));
    // A node that is being replaced has no Node for a while, and its successor will serve in its place.
    const replaced = [...holders].filter(
      ([holder, of]) => of === name && !isServiceHolder(holder) && !isCounted(holder),
    );
    const missing = minCountOf(pool) - pool.filter(isInUse).length - replaced.length;
    if (missing > 0 && (await call(means, balanced(pool, means.api.clock.now()), missing)).length > 0) hasCalled = true;
  }
  return hasCalled;
}
