import type { NodePlan } from "./types";

/** A node's plan as its Member keeps it in state: with the sources of the user's kubelet settings only. */
export function memberPlanOf(node: NodePlan): NodePlan {
  const written = Object.entries(node.kubelet.sources).filter(
    ([, source]) => source === "cluster" || source === "pool",
  );
  return { ...node, kubelet: { ...node.kubelet, sources: Object.fromEntries(written) } };
}

/** All of a plan that matters to the node. The layer that a kubelet setting is written in does not. */
export const withoutSources = (node: NodePlan): NodePlan => ({ ...node, kubelet: { ...node.kubelet, sources: {} } });
