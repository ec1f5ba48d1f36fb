// The ranges of pods and Services, which are the same on every platform.
import type { ClusterSpec } from "../../description";
import { rangeOf } from "../../description/network";
import { isNodePool } from "../../description/node-pool/kind";
import { Report } from "../../support/problems";
import { calicoFactsOf } from "../calico";
import { servesPods } from "../calico/pools";
import { blocksIn, nodeMaskOf } from "../pod-addresses";
import type { AddressUse, Amount } from "./types";

/** Each node takes one block, and a Linux node more as its pods need them. */
function calicoBlocks(spec: ClusterSpec, nodes: Amount): AddressUse[] {
  const calico = calicoFactsOf(spec, new Report());
  const pools = calico?.ipam === "Calico" ? calico.pools?.filter((pool) => pool.range && servesPods(pool)) : undefined;
  if (!pools?.length) return [];
  const sizes = new Set(pools.map(({ blockSize }) => `/${blockSize}`));
  return [
    {
      use: `Calico's ${[...sizes].join(" and ")} blocks`,
      range: pools.map(({ cidr }) => cidr).join(", "),
      used: { ...nodes, isLowerBound: true },
      available: blocksIn(pools),
    },
  ];
}

export function clusterRanges(spec: ClusterSpec, nodes: Amount): AddressUse[] {
  // A node pool shares these ranges with its cluster, whose other nodes it cannot count.
  if (isNodePool(spec)) return [];
  const { podCidr, serviceCidr } = spec.network;
  const mask = nodeMaskOf(spec);
  const shares = 2 ** (mask - rangeOf(podCidr).prefixLength);
  return [
    { use: `Pods, a /${mask} for each node`, range: podCidr, used: nodes, available: shares },
    ...calicoBlocks(spec, nodes),
    { use: "Services", range: serviceCidr, available: rangeOf(serviceCidr).size - 2 },
  ];
}
