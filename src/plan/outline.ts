// A cluster as the Ledger remembers it, and as the offline diff compares it.
import type { ClusterSpec } from "../description";
import type { FixedValues } from "../platform";
import type { NodeOutline } from "./changes";
import type { NodePlan } from "./types";

/** What can be changed only by building the VM anew. Its digest is the VM's generation. */
export const planMachine = (spec: ClusterSpec, node: NodePlan): object => spec.platform.plan.machine(spec, node);

/** Values that can never change, keyed by their dotted path. */
export function fixedValuesOf(spec: ClusterSpec): FixedValues {
  const { podCidr, serviceCidr, dnsServiceIp, clusterDomain } = spec.network;
  return {
    name: spec.name,
    "network.podCidr": podCidr,
    "network.serviceCidr": serviceCidr,
    "network.dnsServiceIp": dnsServiceIp,
    "network.clusterDomain": clusterDomain,
    "controlPlane.encryptSecrets": String(spec.controlPlane.encryptSecrets),
    ...spec.platform.plan.fixedValues(spec),
  };
}

/** A node's outline, but for its generation, which may have to wait for an image's id. */
export const outlineOfNode = ({ pool, role, address }: NodePlan): Omit<NodeOutline, "generation"> => ({
  pool,
  isMaster: role === "controlPlane",
  address,
});
