// A cluster as a Mermaid flowchart: its pools, the API's address, and the masters behind it.
import type { ClusterSpec } from "../description";
import { box, fitted, indented, label, subgraph } from "../diff/mermaid";
import { nameRanges } from "../diff/name-ranges";
import type { PoolUsage, Usage } from "../plan/usage/types";
import { sum } from "../support/sum";
import { counted } from "./output";
import { memoryInGib, nodeCount, systemOf, zonesOf } from "./plan-usage";

const MAX_POOL_BOXES = 8;

function poolLines(pool: PoolUsage): string[] {
  const { name, count, size, cores, memoryMb, pricing = [], zones, nodes } = pool;
  const hardware = [cores && counted(cores, "core"), memoryMb && memoryInGib(memoryMb)];
  return [
    name,
    `${nodeCount(pool)} ${systemOf(pool)} ${count === 1 ? "node" : "nodes"}`,
    [size, ...pricing].filter(Boolean).join(", "),
    hardware.filter(Boolean).join(", "),
    zones.length > 0 ? `${zones.length === 1 ? "zone" : "zones"} ${zonesOf(pool)}` : "",
    nameRanges(nodes, 2),
  ];
}

export function clusterPicture({ name, platform }: ClusterSpec, { pools, addresses, totals }: Usage): string {
  const largestFirst = pools.filter(({ role }) => role === "agent").sort((a, b) => b.count - a.count);
  const { shown, rest } = fitted(largestFirst, MAX_POOL_BOXES);
  const others = [`${rest.length} more pools`, counted(sum(rest.map(({ count }) => count)), "node")];
  const agents = [...shown.map(poolLines), ...(rest.length > 0 ? [others] : [])];
  const masters = pools.filter(({ role }) => role === "controlPlane");
  const lines = [
    `api([${label("Kubernetes API", addresses.find(({ holdsApi }) => holdsApi)?.range ?? "")}])`,
    ...agents.map((text, index) => `${box(`pool${index}`, text)} --> api`),
    ...masters.map((pool) => `api --> ${box("masters", poolLines(pool))}`),
  ];
  const title = `${name} on ${platform.title}, ${counted(totals.nodes.steady, "node")}`;
  return ["flowchart LR", ...indented(subgraph("whole", title, "LR", lines))].join("\n");
}
