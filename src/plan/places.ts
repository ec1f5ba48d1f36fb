// A description names the places in a pool. Under `addFirst`, the node in a place may have another name and address.
import type { ClusterSpec } from "../description";
import type { Span } from "../description/network";
import type { PoolSpec } from "../description/schema";
import { surgeOf } from "../description/surge";
import { forNode } from "../kubelet";
import { groupBy } from "../support/group-by";
import { mapValues } from "../support/values";
import { otherNameOf } from "./names";
import type { NodePlan } from "./types";

/** The name and address of a node that does not have the described ones. */
export type Move = Pick<NodePlan, "name" | "address">;

/** What a pool may use to build a node beside its predecessor. */
export interface Headroom {
  /** Zero for a pool that deletes first. */
  readonly surge: number;
  /** Its static addresses, in one list for each subnet. */
  readonly addresses: readonly (readonly Span[])[];
}

export const headroomsOf = (spec: ClusterSpec): Record<string, Headroom> =>
  mapValues<PoolSpec, Headroom>(spec.pools, (pool, name) => ({
    surge: surgeOf(pool),
    addresses: spec.platform.plan.addressLists?.(spec, { role: "agent", pool: name }) ?? [],
  }));

export const movedNode = (node: NodePlan, move: Move | undefined): NodePlan =>
  move ? { ...node, ...move, kubelet: forNode(node.kubelet, move) } : node;

/** The described nodes under the names that a cluster has for them. A place that has two nodes gives both. */
export function namedAsIn(nodes: readonly NodePlan[], live: readonly { metadata: { name: string } }[]): NodePlan[] {
  const names = new Set(live.map(({ metadata }) => metadata.name));
  return nodes.flatMap((node) => {
    const name = otherNameOf(node.name);
    return names.has(name) ? [...(names.has(node.name) ? [node] : []), movedNode(node, { name })] : [node];
  });
}

/** The order in which nodes get successors: the zones take turns. */
export function acrossZones<T>(nodes: readonly T[], zoneOf: (node: T) => string | undefined): T[] {
  const zones = [...groupBy(nodes, (node) => zoneOf(node) ?? "").values()];
  const rounds = new Map(zones.flatMap((members) => members.map((node, round) => [node, round] as const)));
  return nodes.toSorted((one, other) => (rounds.get(one) ?? 0) - (rounds.get(other) ?? 0));
}
