// The order in which `up` takes the nodes, and the worst that it can do to capacity and to etcd.
import { placeOf } from "../plan/names";
import { planTurns } from "../plan/turns";
import { groupBy } from "../support/group-by";
import { mapValues } from "../support/values";
import type { Verdict } from "./nodes";
import type { Batch, Capacity, ClusterReport, Limits, NodeChange, NodeIdentity, Quorum, Scaling, Stage } from "./types";
import { sum } from "../support/sum";

const isMaster = ({ role }: NodeIdentity): boolean => role === "controlPlane";
const existed = ({ action }: Verdict): boolean => action !== "add";
const remains = ({ action }: Verdict): boolean => action !== "remove";
/** It has the same name before and after. */
const stays = (node: Verdict): boolean => existed(node) && remains(node) && !node.addsFirst;
const takesTurn = (node: Verdict): boolean => stays(node) && node.action !== "none";

const indexOf = ({ name }: NodeIdentity): number => Number(placeOf(name).slice(name.lastIndexOf("-") + 1));

/** As a plan has them: the masters, then the pools by name, each in order of index. */
function inPlanOrder(a: NodeIdentity, b: NodeIdentity): number {
  const byPool = a.pool === b.pool ? 0 : a.pool < b.pool ? -1 : 1;
  return Number(isMaster(b)) - Number(isMaster(a)) || byPool || indexOf(a) - indexOf(b);
}

/** Each node's lane, named by its first node. The nodes of a lane change one after another. */
function lanesOf(nodes: readonly Verdict[], limits: Limits): Map<string, string> {
  const agents = nodes.filter((node) => !isMaster(node) && stays(node));
  const turns = planTurns(
    agents,
    { roster: agents.map(({ name }) => name), mending: [], upgrading: false },
    mapValues(limits.pools, (limit, pool) => Math.min(limit, limits.successors?.[pool] ?? limit)),
  );
  const lanes = new Map<string, string>();
  for (const { name } of agents) lanes.set(name, lanes.get(turns.get(name)?.[0] ?? "") ?? name);
  return lanes;
}

function batchesOf(nodes: readonly Verdict[], atOnce: (nodes: readonly Verdict[], pool: string) => number): Batch[] {
  return [...groupBy(nodes, ({ pool }) => pool)].map(([pool, members]) => ({
    pool,
    nodes: members.map(({ name }) => name),
    atOnce: atOnce(members, pool),
  }));
}

function stagesOf(nodes: readonly Verdict[], limits: Limits, withAddons: boolean, teardown: boolean): Stage[] {
  const changed = nodes.filter((node) => remains(node) && node.action !== "none");
  const [masters, agents] = [changed.filter(isMaster), changed.filter((node) => !isMaster(node))];
  const lanes = lanesOf(nodes, limits);
  const inTurns = batchesOf(agents.filter(stays), (members) =>
    Math.min(new Set(members.map(({ name }) => lanes.get(name))).size, limits.cluster),
  );
  const joining = batchesOf(
    agents.filter((node) => !existed(node)),
    ({ length }) => length,
  );
  const succeeded = batchesOf(
    agents.filter((node) => node.addsFirst),
    ({ length }) => length,
  );
  const leaving = batchesOf(
    nodes.filter((node) => !remains(node) || node.addsFirst),
    ({ length }, pool) => (teardown ? length : Math.min(length, limits.pools[pool] ?? 1, limits.cluster)),
  );
  const most = (batches: readonly Batch[], limit = limits.cluster) =>
    Math.min(sum(batches.map(({ atOnce }) => atOnce)), limit);
  const stages: Stage[] = [
    { stage: "masters", batches: batchesOf(masters, () => 1), mostOut: masters.some(existed) ? 1 : 0 },
    { stage: "successors", batches: succeeded, mostOut: 0 },
    { stage: "agents", batches: [...inTurns, ...joining], mostOut: most(inTurns) },
    { stage: "addons", batches: [], mostOut: 0 },
    // Pulumi deletes last.
    { stage: "removals", batches: leaving, mostOut: most(leaving, teardown ? Infinity : limits.cluster) },
  ];
  return stages.filter(({ stage, batches }) => (stage === "addons" ? withAddons : batches.length > 0));
}

/** At worst only `minCount` nodes are awake, and they are the ones that go out. A sleeper that is woken for its turn takes no pods. */
function leastAwake({ before, after }: Scaling, out: number): number {
  const awake = Math.min(before?.minCount ?? Infinity, after?.minCount ?? Infinity);
  // Without autoscale, all are woken before the first goes out.
  return after ? Math.max(0, awake - out) : awake;
}

/** New nodes may not be Ready yet when others take their turns, so they count only at the end. Successors are. */
function capacityOf(nodes: readonly Verdict[], stages: readonly Stage[], scalings: readonly Scaling[]): Capacity[] {
  const turning = new Set(nodes.filter(takesTurn).map(({ name }) => name));
  const batches = stages.flatMap((stage) => stage.batches).filter((batch) => batch.nodes.some((n) => turning.has(n)));
  const out = new Map(batches.map(({ pool, atOnce }) => [pool, atOnce]));
  return [...groupBy(nodes, ({ pool }) => pool)].map(([pool, members]) => {
    const [before, after] = [members.filter(existed).length, members.filter(remains).length];
    const extra = members.filter((node) => node.addsFirst).length;
    const scaling = scalings.find((it) => it.pool === pool);
    const awake = scaling ? leastAwake(scaling, Math.max(out.get(pool) ?? 0, members.length - after)) : Infinity;
    const least = Math.min(before + extra - (out.get(pool) ?? 0), before, after, awake);
    return { pool, before, least, after, ...(extra > 0 ? { peak: members.length + extra } : {}) };
  });
}

/** A master that is replaced or removed leaves etcd first. One that is changed in place stays a member, and may restart. */
function quorumOf(masters: readonly Verdict[]): Quorum | undefined {
  const moment = (members: number, up = members): Quorum => ({ members, up, needed: Math.floor(members / 2) + 1 });
  let members = masters.filter(existed).length;
  if (members === 0) return undefined;
  const moments = [moment(members)];
  for (const { action } of [...masters.filter(remains), ...masters.filter((node) => !remains(node))]) {
    if (action === "add") moments.push(moment(++members));
    else if (action === "remove") moments.push(moment(--members));
    else if (action === "replace") moments.push(moment(members - 1));
    else if (action !== "none") moments.push(moment(members, members - 1));
  }
  const spare = ({ up, needed }: Quorum) => up - needed;
  return moments.reduce((worst, next) => (spare(next) < spare(worst) ? next : worst));
}

export function planRollout(
  verdicts: readonly Verdict[],
  limits: Limits,
  withAddons: boolean,
  scalings: readonly Scaling[] = [],
): Pick<ClusterReport, "nodes" | "rollout" | "capacity" | "autoscale" | "etcd"> {
  const sorted = verdicts.toSorted(inPlanOrder);
  const masters = sorted.filter(isMaster);
  const teardown = masters.length > 0 && !masters.some(remains);
  // A lone master is not drained for a change in place, and no node is for a destroy.
  const isLone = (node: Verdict) => isMaster(node) && masters.filter(existed).length === 1;
  const isDrained = (node: Verdict, reallocates = false) =>
    !teardown &&
    (node.action === "replace" ||
      node.action === "remove" ||
      ((node.action === "upgrade" || reallocates) && !isLone(node)));
  const rollout = stagesOf(sorted, limits, withAddons, teardown);
  return {
    nodes: sorted.map(({ reallocates, ...node }): NodeChange => ({ ...node, drained: isDrained(node, reallocates) })),
    rollout,
    capacity: capacityOf(sorted, rollout, scalings),
    ...(scalings.length > 0 ? { autoscale: scalings } : {}),
    etcd: quorumOf(masters),
  };
}

/** In a restore, every master is deleted before the first is built, and none is drained. */
export function asRestore(planned: ReturnType<typeof planRollout>): ReturnType<typeof planRollout> {
  const masters = planned.nodes.filter(isMaster);
  const { length: members } = masters;
  return {
    ...planned,
    nodes: planned.nodes.map((node) => (isMaster(node) ? { ...node, drained: false } : node)),
    rollout: planned.rollout.map((stage) => (stage.stage === "masters" ? { ...stage, mostOut: members } : stage)),
    capacity: planned.capacity.map((it) => (it.pool === masters[0]?.pool ? { ...it, least: 0 } : it)),
    etcd: planned.etcd && { members, up: 0, needed: Math.floor(members / 2) + 1 },
  };
}
