// A cluster as the Ledger remembers it, and as the offline diff compares it.
import type { Input } from "@pulumi/pulumi";
import type { AzureClusterSpec, VSphereClusterSpec } from "../description";
import { isVSphere } from "../description/node-pool/kind";
import { type AzureMachinePlan, planAzureMachine } from "../platforms/azure/plan/machine";
import type { NodeOutline } from "./changes";
import type { NodePlan } from "./types";
import { planVSphereMachine, type VSphereMachinePlan } from "../platforms/vsphere/plan/machine";

export type PlatformSpec = AzureClusterSpec | VSphereClusterSpec;

/** What can be changed only by building the VM anew. Its digest is the VM's generation. */
export const planMachine = (spec: PlatformSpec, node: NodePlan): AzureMachinePlan | VSphereMachinePlan =>
  isVSphere(spec) ? planVSphereMachine(spec, node) : planAzureMachine(spec, node);

function fixedOnPlatform(spec: PlatformSpec): Record<string, Input<string>> {
  if (isVSphere(spec)) return { "vsphere.controlPlaneVip": spec.vsphere.controlPlaneVip };
  const { location, apiAccess, resourceGroupName = "", subnetId } = spec.azure;
  return {
    "azure.location": location,
    "azure.apiAccess": apiAccess,
    "azure.resourceGroupName": resourceGroupName,
    "azure.subnetId": subnetId ?? "",
    "network.nodeCidr": subnetId === undefined ? spec.network.nodeCidr : "",
  };
}

/** Values that can never change, keyed by their dotted path. */
export function fixedValuesOf(spec: PlatformSpec): Record<string, Input<string>> {
  const { podCidr, serviceCidr, dnsServiceIp, clusterDomain } = spec.network;
  return {
    name: spec.name,
    "network.podCidr": podCidr,
    "network.serviceCidr": serviceCidr,
    "network.dnsServiceIp": dnsServiceIp,
    "network.clusterDomain": clusterDomain,
    "controlPlane.encryptSecrets": String(spec.controlPlane.encryptSecrets),
    ...fixedOnPlatform(spec),
  };
}

/** A node's outline, but for its generation, which may have to wait for an image's id. */
export const outlineOfNode = ({ pool, role, address }: NodePlan): Omit<NodeOutline, "generation"> => ({
  pool,
  isMaster: role === "controlPlane",
  address,
});
