import type { ClusterSpec } from "../schema";

/** A node pool is checked and planned as a cluster of no masters and one pool. */
export const isNodePool = (spec: ClusterSpec): boolean => spec.controlPlane.count === 0;
