// Rules that span several fields of an Azure description.
import { holds, overlap, rangeOf } from "../../../description/network";
import { checkOutside, eachOf } from "../../../description/network/outside";
import { requireVxlan } from "../../../plan/calico";
import type { Path, Report } from "../../../support/problems";
import { isRecord, type Values } from "../../../support/values";
import { ApiAccess } from "./args";
import { checkImage } from "./images";
import { checkOptions, checkPoolSubnets } from "./options";
import { checkRegion, checkZones } from "./regions";
import { type AzureClusterSpec, type AzureGroupSpec, usesAcr, PRIORITY_LABEL } from "./schema";
import { capacityOf, sizeFeatures, supportsPremiumDisks } from "./sizes";
import { checkWorkloadIdentity } from "./workload-identity";

const MAX_USER_TAGS = 45;

/** The ranges of RFC 1918, and that of RFC 6598, which carriers and VPNs use. No packet on the internet comes from them. */
const privateRanges = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"].map(rangeOf);
const isPrivate = (cidr: string): boolean => privateRanges.some((range) => holds(range, rangeOf(cidr)));

export function checkAzure(spec: AzureClusterSpec, report: Report, written: Values): void {
  checkAccess(spec, report);
  checkRegistryIds(spec, report);
  checkWorkloadIdentity(spec, report);
  requireVxlan(spec, report);
  for (const key of ["apiAllowedCidrs", "adminAllowedCidrs"] as const) {
    // Overlapping ranges have been dropped, so indexes no longer match the user's list. The path names the whole list.
    checkOutside(
      spec,
      eachOf(spec.azure[key], []).map(({ value }) => ({ value, path: ["azure", key] })),
      report,
    );
  }
  checkMachines(spec, spec.controlPlane, ["controlPlane"], report);
  const { vmSize = "" } = spec.controlPlane;
  if (/^Standard_[a-z]+1(?![\d-])/i.test(vmSize) || capacityOf(vmSize)?.cpus === 1) {
    report.error(["controlPlane", "vmSize"], "kubeadm needs two CPUs on a master. Use a size such as Standard_D2s_v5.");
  }
  checkAzureAgents(spec, report);
  checkPoolSubnets(spec, report);
  if (spec.azure.subnetId !== undefined && !(isRecord(written.network) && written.network.nodeCidr)) {
    const hasOthers = Object.values(spec.pools).some(({ subnetName }) => subnetName !== undefined);
    const path = ["network", "nodeCidr"];
    const fix = hasOthers ? "Set this to a range that holds it and the pools' subnets." : "Set this to its range.";
    if (spec.proxy) report.error(path, `Traffic within your subnet would go to the proxy. ${fix}`);
    else report.warn(path, `Your subnet cannot be checked for size or overlaps. ${fix}`);
  }
}

export function checkAzureAgents(spec: AzureClusterSpec, report: Report): void {
  checkRegion(spec, report);
  for (const [name, pool] of Object.entries(spec.pools)) checkMachines(spec, pool, ["pools", name], report);
  for (const name of ["nodeCidr", "podCidr", "serviceCidr"] as const) {
    if (overlap(rangeOf(spec.network[name]), rangeOf("168.63.129.16/32"))) {
      report.error(["network", name], "This holds 168.63.129.16, where Azure serves DNS. Use a private range.");
    }
  }
  checkMirror(spec, report);
}

function checkMirror(spec: AzureClusterSpec, report: Report): void {
  const [host = ""] = spec.mirror.images?.split("/") ?? [];
  if (host.includes(".azurecr.") && usesAcr(spec) && !(host in spec.registries)) {
    const fix = `Give ${host} a token in registries, or let it allow anonymous pulls.`;
    report.warn(["mirror", "images"], `Nodes do not use their managed identity for a mirror. ${fix}`);
  }
}

function checkRegistryIds({ azure }: AzureClusterSpec, report: Report): void {
  const keys = new Map<unknown, string>();
  for (const [key, given] of Object.entries(azure.containerRegistryIds)) {
    // Ids that are not known yet cannot be compared, so each counts as distinct.
    const id = typeof given === "string" ? given.toLowerCase() : Symbol();
    const earlier = keys.get(id);
    if (earlier === undefined) keys.set(id, key);
    else {
      const message = `${earlier} is the same registry, and Azure refuses to assign a role twice. Remove one.`;
      report.error(["azure", "containerRegistryIds", key], message);
    }
  }
}

function checkAccess({ azure }: AzureClusterSpec, report: Report): void {
  const path = ["azure", "apiAllowedCidrs"];
  if (azure.outboundAddress !== undefined && azure.subnetId === undefined) {
    report.error(
      ["azure", "outboundAddress"],
      "This applies only to a subnet of your own. Set azure.subnetId, or remove this.",
    );
  }
  if (azure.apiAccess !== ApiAccess.Public) return;
  if (azure.apiAllowedCidrs === undefined) {
    report.warn(path, "The whole internet can reach the API. List the ranges that need to, or set apiAccess: private.");
  } else if (azure.apiAllowedCidrs.every(isPrivate)) {
    report.warn(
      path,
      "These addresses are all private, so none can reach a public API. Add the public address of the machine that runs Pulumi, or set apiAccess: private.",
    );
  } else if (azure.subnetId !== undefined && azure.outboundAddress === undefined) {
    report.warn(
      path,
      "Nodes reach a public API from your subnet's outbound address. Make sure that this list holds it, or set azure.outboundAddress.",
    );
  }
}

function checkMachines(spec: AzureClusterSpec, group: AzureGroupSpec, path: Path, report: Report): void {
  const { vmSize, osDiskType } = group;
  if (vmSize !== undefined && sizeFeatures(vmSize).includes("p")) {
    report.error(
      [...path, "vmSize"],
      `${vmSize} has an Arm processor, and nodes are x86-64. Use a size without the "p".`,
    );
  }
  if (vmSize !== undefined && osDiskType?.startsWith("Premium") && !supportsPremiumDisks(vmSize)) {
    report.error(
      [...path, "osDiskType"],
      `${vmSize} cannot use premium disks. Use StandardSSD_LRS, or a size with an "s".`,
    );
  }
  if (group.spotMaxPrice !== undefined && !group.spot) {
    report.error([...path, "spotMaxPrice"], "Only spot machines have a price limit. Set spot: true, or remove this.");
  }
  if (group.spot && /^Standard_B|_Promo$/i.test(vmSize ?? "")) {
    report.error([...path, "spot"], "Azure has no spot machines of B-series or Promo sizes. Choose another vmSize.");
  }
  if (group.spot && (group.labels[PRIORITY_LABEL] ?? "spot") !== "spot") {
    const message =
      "Workloads that must not be evicted may land on these spot nodes. Remove this label, and the package sets it to spot.";
    report.warn([...path, "labels", PRIORITY_LABEL], message);
  }
  checkOptions(group, path, report);
  checkImage(group, path, report);
  checkZones(spec.azure.location, group.zones, [...path, "zones"], report);
  checkTags(spec, group, path, report);
}

function checkTags(spec: AzureClusterSpec, group: AzureGroupSpec, path: Path, report: Report): void {
  const names = Object.keys({ ...spec.azure.tags, ...group.tags });
  const tagsPath = Object.keys(group.tags).length > 0 ? [...path, "tags"] : ["azure", "tags"];
  if (names.length > MAX_USER_TAGS) {
    report.error(
      tagsPath,
      `Azure's limit leaves room for ${MAX_USER_TAGS} tags, and there are ${names.length}. Remove some.`,
    );
  }
  if (new Set(names.map((name) => name.toLowerCase())).size < names.length) {
    report.error(tagsPath, "Two tag names differ only in case, which Azure ignores. Spell them alike, or rename one.");
  }
}
