// Tells descriptions apart. It loads no schema, so the dynamic provider can use it and still start quickly.
import type { AzureClusterSpec } from "../../platforms/azure/description/schema";
import type { ClusterSpec } from "../schema";
import type { VSphereClusterSpec } from "../../platforms/vsphere/description/schema";

export const isAzure = (spec: ClusterSpec): spec is AzureClusterSpec => "azure" in spec;

export const isVSphere = (spec: ClusterSpec): spec is VSphereClusterSpec => "vsphere" in spec;

/** A node pool is checked and planned as a cluster of no masters and one pool. */
export const isNodePool = (spec: ClusterSpec): boolean => spec.controlPlane.count === 0;
