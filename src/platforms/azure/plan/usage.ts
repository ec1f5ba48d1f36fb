// What `hybrid-k8s plan` says that a cluster uses of Azure.
import { UNKNOWN } from "../../../description/file/export";
import { rangeOf } from "../../../description/network";
import { isNodePool } from "../../../description/node-pool/kind";
import type { NodePlan } from "../../../plan/types";
import type { AddressUse, CountNodes, Disk, Hardware } from "../../../plan/usage/types";
import type { PlatformUsage } from "../../../platform";
import { groupBy } from "../../../support/group-by";
import { ApiAccess } from "../description/args";
import { type AzureClusterSpec, subnetIdPattern } from "../description/schema";
import { capacityOf } from "../description/sizes";
import { familyOf, quotasOf } from "./families";
import { type AzureImage, type AzureMachinePlan, azureGroupOf, defaultImage, planAzureMachine } from "./machine";

/** Azure keeps the first four addresses of each range, and the last. */
export const RESERVED_ADDRESSES = 5;

const meanings: Readonly<Record<string, string>> = { cores: "region, without spot", lowPriorityCores: "spot" };

/** As `az vm create --image` takes it. */
function imageName({ id, publisher, offer, sku, version = "latest" }: AzureImage): string {
  if (id === undefined) return [publisher, offer, sku, version].join(":");
  return typeof id === "string" ? id : UNKNOWN;
}

function disksOf(machine: AzureMachinePlan): Disk[] {
  const { osDiskSizeGb, osDiskType, ephemeralOsDisk, containerdDiskSizeGb, containerdDiskType = osDiskType } = machine;
  const system: Disk = { use: "system", sizeGb: osDiskSizeGb, storage: ephemeralOsDisk ? "ephemeral" : osDiskType };
  if (containerdDiskSizeGb === undefined) return [system];
  return [system, { use: "containerd", sizeGb: containerdDiskSizeGb, storage: containerdDiskType }];
}

function hardware(spec: AzureClusterSpec, node: NodePlan): Hardware {
  const machine = planAzureMachine(spec, node);
  const { spot = false, hybridBenefit } = azureGroupOf(spec, node);
  const { vmSize } = machine;
  const [capacity, family] = [capacityOf(vmSize), familyOf(vmSize)];
  const quotas = quotasOf(family?.name ?? `unknown family of ${vmSize}`, spot);
  // Every constrained size that `capacityOf` knows has a family.
  const cores = family?.cores ?? capacity?.cpus;
  return {
    size: vmSize,
    cores: family?.activeCores ?? cores,
    memoryMb: capacity?.memoryMb,
    image: imageName(machine.image ?? defaultImage(machine)),
    disks: disksOf(machine),
    pricing: [...(spot ? ["spot"] : []), ...(hybridBenefit && node.os === "windows" ? ["Hybrid Benefit"] : [])],
    quotas: quotas.map((name) => ({ name, meaning: meanings[name], cores })),
  };
}

const hasApi = (spec: AzureClusterSpec, access: ApiAccess) => !isNodePool(spec) && spec.azure.apiAccess === access;
const hasOwnNetwork = ({ azure }: AzureClusterSpec) => azure.subnetId === undefined;

/** The size of a subnet that the user made, and what else is in it, only Azure knows. */
function addresses(spec: AzureClusterSpec, nodes: readonly NodePlan[], count: CountNodes): AddressUse[] {
  const { subnetId } = spec.azure;
  const { nodeCidr } = spec.network;
  const given =
    (typeof subnetId === "string" ? subnetIdPattern.exec(subnetId)?.[4]?.toLowerCase() : undefined) ?? UNKNOWN;
  const bySubnet = groupBy(nodes, (node) => azureGroupOf(spec, node).subnetName?.toLowerCase() ?? given);
  const ofNodes = [...bySubnet].map(([subnet, members]): AddressUse => {
    const api = hasApi(spec, ApiAccess.Private) && subnet === given ? 1 : 0;
    const { steady, peak } = count(members);
    const where = hasOwnNetwork(spec)
      ? { range: nodeCidr, available: rangeOf(nodeCidr).size - RESERVED_ADDRESSES }
      : { range: `subnet ${subnet}` };
    const used = { steady: steady + api, peak: peak + api };
    return api ? { use: "Nodes and the API", ...where, used, holdsApi: true } : { use: "Nodes", ...where, used };
  });
  const publicOne = (use: string): AddressUse => ({ use, range: "a public IP", used: { steady: 1, peak: 1 } });
  return [
    ...ofNodes,
    ...(hasApi(spec, ApiAccess.Public) ? [{ ...publicOne("API"), holdsApi: true as const }] : []),
    ...(hasOwnNetwork(spec) ? [publicOne("Outbound traffic")] : []),
  ];
}

function alsoBilled(spec: AzureClusterSpec) {
  if (isNodePool(spec)) return [];
  return [
    { kind: "load balancer", count: 1 },
    { kind: "NAT gateway", count: Number(hasOwnNetwork(spec)) },
    { kind: "public IP", count: Number(hasOwnNetwork(spec)) + Number(hasApi(spec, ApiAccess.Public)) },
    { kind: "storage account", count: Number(spec.azure.workloadIdentity?.storageAccount !== undefined) },
  ].filter(({ count }) => count > 0);
}

export const usage: PlatformUsage<AzureClusterSpec> = { hardware, addresses, alsoBilled };
