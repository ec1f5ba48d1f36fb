// What `hybrid-k8s plan` says that a cluster uses of vSphere.
import { numberToAddress, type Span } from "../../../description/network";
import { isNodePool } from "../../../description/node-pool/kind";
import type { NodePlan } from "../../../plan/types";
import type { AddressUse, CountNodes, Disk, Hardware } from "../../../plan/usage/types";
import type { PlatformUsage } from "../../../platform";
import { groupBy } from "../../../support/group-by";
import { sum } from "../../../support/sum";
import { spanOf } from "../description/fields";
import { addressesIn } from "../description/placement";
import type { VSphereClusterSpec } from "../description/schema";
import { placementOfNode, planVSphereMachine, vsphereGroupOf } from "./machine";

function hardware(spec: VSphereClusterSpec, node: NodePlan): Hardware {
  const machine = planVSphereMachine(spec, node);
  const { cpus, memoryMb, template, contentLibrary, datastore: storage, containerdDiskSizeGb } = machine;
  const system: Disk = { use: "system", sizeGb: machine.osDiskSizeGb, storage };
  return {
    cores: cpus,
    memoryMb,
    image: contentLibrary ? `${template} in library ${contentLibrary.name}` : template,
    disks: containerdDiskSizeGb ? [system, { use: "containerd", sizeGb: containerdDiskSizeGb, storage }] : [system],
    computeCluster: machine.computeCluster,
  };
}

const listOf = (spans: readonly Span[]) => ({
  range: spans.map(({ first, last }) => [...new Set([first, last])].map(numberToAddress).join("-")).join(", "),
  available: sum(spans.map(({ first, last }) => last - first + 1)),
});

/** One for each subnet of a pool with static addresses, or for each network of a pool with DHCP. */
function addressesOfPool(spec: VSphereClusterSpec, nodes: readonly NodePlan[], count: CountNodes): AddressUse[] {
  const [first] = nodes;
  if (first === undefined) return [];
  const group = vsphereGroupOf(spec, first);
  const byPlace = groupBy(nodes, (node) => placementOfNode(spec, node)[group.addresses ? "subnet" : "network"].value);
  return [...byPlace].map(([place, members]) => ({
    use: `Nodes of ${first.pool}`,
    ...(group.addresses ? listOf(addressesIn(group, place)) : { range: `DHCP on ${place}` }),
    used: count(members),
  }));
}

function addresses(spec: VSphereClusterSpec, nodes: readonly NodePlan[], count: CountNodes): AddressUse[] {
  const pools = [...groupBy(nodes, ({ pool }) => pool).values()];
  const ofNodes = pools.flatMap((members) => addressesOfPool(spec, members, count));
  if (isNodePool(spec)) return ofNodes;
  const { controlPlaneVip, loadBalancerAddresses } = spec.vsphere;
  const forServices = loadBalancerAddresses.map(spanOf);
  return [
    ...ofNodes,
    { use: "API", range: controlPlaneVip, used: { steady: 1, peak: 1 }, holdsApi: true },
    ...(forServices.length > 0 ? [{ use: "LoadBalancer Services", ...listOf(forServices) }] : []),
  ];
}

export const usage: PlatformUsage<VSphereClusterSpec> = { hardware, addresses };
