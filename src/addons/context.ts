import type * as pulumi from "@pulumi/pulumi";
import type { NodePlan } from "../plan/types";
import type { ClusterSpec } from "../description/schema";

/** What add-ons know of their cluster. */
export interface AddonContext {
  readonly spec: ClusterSpec;
  readonly nodes: readonly NodePlan[];
  /** The IPv4 address at which nodes reach the API server, on port 6443. */
  readonly apiHost: pulumi.Input<string>;
}

export const mastersOf = (context: AddonContext): NodePlan[] =>
  context.nodes.filter((node) => node.role === "controlPlane");
