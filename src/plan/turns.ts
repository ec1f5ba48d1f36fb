import { groupBy } from "../support/group-by";
import type { NodePlan } from "./types";

/** How the nodes stood when a run began. */
export interface Standing {
  /** The nodes that had joined. They are changed a few at a time, while new ones are built all at once. */
  readonly roster: readonly string[];
  /** The nodes that were out of service, the most urgent first. They go before all others. */
  readonly mending: readonly string[];
  /** A master had an older version than the description, and an agent that is to be mended must wait for it. */
  readonly upgrading: boolean;
}

type Node = Pick<NodePlan, "name" | "pool" | "role">;

/**
 * For each node, those whose Members it waits for. The nodes to be mended go first, so that a retry goes no further
 * than the run before it, and a revert finds their Leases free. Then masters go in turn, since etcd takes one change at
 * a time. Then each pool goes in as many lanes as it may have nodes out of service. So the state grows linearly. A
 * pool's `successors` are built first, and the pool then has at most as many lanes as successors.
 */
export function planTurns(
  nodes: readonly Node[],
  { roster, mending, upgrading }: Standing,
  poolLimits: Readonly<Record<string, number>>,
  successors: readonly string[] = [],
): Map<string, readonly string[]> {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const urgent = mending.flatMap((name) => byName.get(name) ?? []);
  const others = nodes.filter((node) => !urgent.includes(node));
  const withRole = (some: readonly Node[], wanted: Node["role"]) => some.filter(({ role }) => role === wanted);
  const turns = new Map<string, readonly string[]>();
  /** Chains the nodes, so that each waits for the one before it. */
  const inTurn = (some: readonly Node[], after: readonly string[]) =>
    some.reduce((last, { name }) => (turns.set(name, last), [name]), after);
  const atOnce = (some: readonly Node[], after: readonly string[]) =>
    some.length === 0 ? after : some.map(({ name }) => (turns.set(name, after), name));

  const [urgentMasters, urgentAgents] = [withRole(urgent, "controlPlane"), withRole(urgent, "agent")];
  const mended = [...inTurn(urgentMasters, []), ...(upgrading ? [] : atOnce(urgentAgents, []))];
  const masters = inTurn(withRole(others, "controlPlane"), mended);
  const start = upgrading ? atOnce(urgentAgents, masters) : masters;

  const joined = new Set(roster);
  for (const [pool, members] of groupBy(withRole(others, "agent"), (node) => node.pool)) {
    const extra = successors.filter((name) => byName.get(name)?.pool === pool);
    const lanes = Math.min(poolLimits[pool] ?? 1, extra.length || Infinity);
    const waiting = members.filter(({ name }) => joined.has(name) && !extra.includes(name));
    const first = [...new Set([...start, ...extra])];
    atOnce(members, start);
    waiting.forEach(({ name }, index) => {
      const before = waiting[index - lanes];
      turns.set(name, before ? [before.name] : first);
    });
  }
  return turns;
}
