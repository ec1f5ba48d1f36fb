// Edits that are accepted, but have no effect on the machines or objects that already exist.
import type { ClusterSpec } from "../description";
import { poolsOf } from "./calico/pools";
import { calicoValuesOf } from "./calico/values";

const calicoPoolsOf = (spec: ClusterSpec) => (spec.addons.calico.enabled && poolsOf(spec, calicoValuesOf(spec))) || [];

export function idleChanges(before: ClusterSpec, after: ClusterSpec): string[] {
  const pools = calicoPoolsOf(after);
  if (pools.length === 0) return [];
  return calicoPoolsOf(before).flatMap(({ cidr, blockSize }) => {
    const kept = pools.find((pool) => pool.cidr === cidr);
    if (kept === undefined)
      return `Calico's pool ${cidr} is deleted, and pods keep its addresses until they are made anew. A pool that overlaps it cannot be added in the same update.`;
    return kept.blockSize === blockSize
      ? []
      : `Calico cannot change a pool's blockSize, so ${cidr} keeps its /${blockSize} blocks.`;
  });
}
