// The shape, defaults and rules of a cluster on Azure. azure-args.ts documents the fields.
import { z } from "zod";
import type { Path, Report } from "../../../support/problems";
import { quoted } from "../../../support/text";
import { ApiAccess, AzureCloud, AzureDiskType } from "./args";
import type { ControlPlaneSetting } from "../../../description/control-plane";
import {
  checked,
  cidr,
  deferrable,
  flag,
  ipv4,
  matching,
  oneOf,
  section,
  text,
} from "../../../description/shape/fields";
import { overlap, rangeOf } from "../../../description/network";
import { clusterFields, controlPlaneFields, poolFields, poolName } from "../../../description/schema";

/** Five in every subnet, and one for a private load balancer. */
export const AZURE_SPARE_ADDRESSES = 6;

/** Tags that start with this are the package's. */
export const OWN_TAG_PREFIX = "hybridK8s";
const MAX_USER_TAGS = 45;

export const subnetIdPattern =
  /^\/subscriptions\/([^/]+)\/resourceGroups\/([^/]+)\/providers\/Microsoft\.Network\/virtualNetworks\/([^/]+)\/subnets\/([^/]+)$/i;

const tagName = checked((name) => {
  if (name.toLowerCase().startsWith(OWN_TAG_PREFIX.toLowerCase()))
    return `Tags that start with ${OWN_TAG_PREFIX} are the package's own. Rename it.`;
  if (/^[^<>%&\\?/\p{Cc}]{1,512}$/u.test(name)) return undefined;
  return `Azure refuses the tag name ${quoted(name)}. Use 1 to 512 characters, none of them < > % & \\ ? or /.`;
});

const tags = z.record(tagName, text.pipe(z.string().max(256, "Azure allows 256 characters in a tag. Shorten it.")));

const marketplaceName = matching(/^\w[\w.-]*$/, "the name that `az vm image list` shows");

const image = section({
  id: deferrable(
    matching(
      /^\/(subscriptions\/\S+\/providers\/Microsoft\.Compute\/(images|galleries)|(Shared|Community)Galleries)\/\S+$/i,
      "the resource id of an image, or one that starts with /SharedGalleries/ or /CommunityGalleries/",
    ),
  ).optional(),
  publisher: marketplaceName.optional(),
  offer: marketplaceName.optional(),
  sku: marketplaceName.optional(),
  version: marketplaceName.optional(),
  purchasePlan: flag.default(false),
}).refine(
  ({ id, publisher, offer, sku, version, purchasePlan }) =>
    id === undefined ? publisher && offer && sku : !(publisher ?? offer ?? sku ?? version ?? purchasePlan),
  "An image comes from a gallery or from the marketplace. Give either id alone, or publisher, offer and sku.",
);

const machineFields = {
  vmSize: matching(/^Standard_[A-Za-z]+\d[\w-]*$/i, "a size such as Standard_D4s_v5").optional(),
  image: image.optional(),
  osDiskType: oneOf(AzureDiskType).optional(),
  zones: z.array(matching(/^[1-9]$/, "an availability zone's number, such as 1")).default([]),
  tags: tags.default({}),
};

/** A single address will do for a range of one. */
const allowedRange = z.preprocess(
  (value) => (typeof value === "string" && /^[\d.]+$/.test(value) ? `${value}/32` : value),
  cidr,
);

/** Azure refuses a rule whose ranges overlap. Of two that do, the larger holds the other, which can go. */
function withoutOverlaps(list: string[]): string[] {
  const ranges = [...new Set(list)].map((text) => ({ text, ...rangeOf(text) }));
  return ranges
    .filter((range) => !ranges.some((other) => other.size > range.size && overlap(range, other)))
    .map(({ text }) => text);
}

const allowList = z.array(allowedRange).max(4000).transform(withoutOverlaps);

/** It may be an output. */
export const resourceId = (type: string) =>
  deferrable(
    matching(
      new RegExp(`^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\\.\\w+/${type}/[^/]+$`, "i"),
      `a whole resource id, which ends in /${type}/NAME`,
    ),
  );

const registryKey = matching(/^[\w-]{1,50}$/, "a name of your choice, of up to 50 letters, digits, '-' and '_'");

export const placeFields = {
  location: matching(/^[a-z][a-z0-9 ]+$/i, "a region such as westeurope").transform((name) =>
    name.toLowerCase().replaceAll(" ", ""),
  ),
  cloud: oneOf(AzureCloud).default(AzureCloud.Public),
  resourceGroupName: deferrable(
    matching(/^[\p{L}\p{N}_().-]{1,90}(?<!\.)$/u, "up to 90 letters, digits and _ - . ( ), not ending with a dot"),
  ),
  subnetId: deferrable(
    matching(subnetIdPattern, "the subnet's whole resource id, which `az network vnet subnet show` gives"),
  ),
  acrCredentialProvider: flag.optional(),
  tags: tags.default({}),
};

export const azurePool = section({
  ...poolFields,
  ...machineFields,
  spot: flag.default(false),
  spotMaxPrice: z.number().min(0.00001).optional(),
});

export const azureClusterSchema = section({
  ...clusterFields,
  azure: section({
    ...placeFields,
    resourceGroupName: placeFields.resourceGroupName.optional(),
    subnetId: placeFields.subnetId.optional(),
    outboundAddress: deferrable(ipv4).optional(),
    apiAccess: oneOf(ApiAccess).default(ApiAccess.Public),
    apiAllowedCidrs: allowList
      .refine(
        (list) => list.length > 0,
        "An empty list would lock Pulumi out of the API. Add the address that runs `pulumi up`.",
      )
      .optional(),
    adminAllowedCidrs: allowList.default([]),
    containerRegistryIds: z.record(registryKey, resourceId("registries")).default({}),
  }),
  controlPlane: section({ ...controlPlaneFields, ...machineFields }).prefault({}),
  pools: z.record(poolName, azurePool).default({}),
});

export type AzureClusterSpec = z.output<typeof azureClusterSchema>;
export type AzureGroupSpec = Omit<
  AzureClusterSpec["controlPlane"] & Partial<AzureClusterSpec["pools"][string]>,
  ControlPlaneSetting
>;

/** The lower-case letters after a size's core count, which name its features: "ds" for Standard_D4ds_v5. */
export const sizeFeatures = (vmSize: string): string =>
  /^Standard_[a-z]+[\d-]+([a-z]*)/i.exec(vmSize)?.[1]?.toLowerCase() ?? "";

export const supportsPremiumDisks = (vmSize: string): boolean =>
  sizeFeatures(vmSize).includes("s") || /^Standard_[DG]S/i.test(vmSize);

export function checkAzure(spec: AzureClusterSpec, report: Report): void {
  checkAccess(spec, report);
  checkRegistryIds(spec, report);
  checkMachines(spec, spec.controlPlane, ["controlPlane"], report);
  if (/^Standard_[a-z]+1(?![\d-])/i.test(spec.controlPlane.vmSize ?? "")) {
    report.error(["controlPlane", "vmSize"], "kubeadm needs two CPUs on a master. Use a size such as Standard_D2s_v5.");
  }
  checkAzureAgents(spec, report);
}

export function checkAzureAgents(spec: AzureClusterSpec, report: Report): void {
  for (const [name, pool] of Object.entries(spec.pools)) checkMachines(spec, pool, ["pools", name], report);
  for (const name of ["nodeCidr", "podCidr", "serviceCidr"] as const) {
    if (overlap(rangeOf(spec.network[name]), rangeOf("168.63.129.16/32"))) {
      report.error(["network", name], "This holds 168.63.129.16, where Azure serves DNS. Use a private range.");
    }
  }
}

function checkRegistryIds({ azure }: AzureClusterSpec, report: Report): void {
  const keys = new Map<unknown, string>();
  for (const [key, given] of Object.entries(azure.containerRegistryIds)) {
    // In a file, every value that is not known looks the same.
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
    report.error(["azure", "outboundAddress"], "This describes a subnet of your own. Set subnetId, or remove this.");
  }
  if (azure.apiAccess !== ApiAccess.Public) return;
  if (azure.apiAllowedCidrs === undefined) {
    report.warn(path, "The whole internet can reach the API. List the ranges that need to, or set apiAccess: private.");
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
  checkImage(group, path, report);
  checkTags(spec, group, path, report);
}

function checkImage({ os, image, windowsVersion = "2022" }: AzureGroupSpec, path: Path, report: Report): void {
  if (image?.publisher?.toLowerCase() !== "microsoftwindowsserver") return;
  const release = /^20\d\d/.exec(image.sku ?? "")?.[0];
  if (os !== "windows") {
    report.error([...path, "image"], "This is a Windows image, and these nodes are Linux. Give a Linux image.");
  } else if (release !== undefined && release !== windowsVersion) {
    report.error(
      [...path, "image", "sku"],
      `This is Windows Server ${release}, but windowsVersion is ${windowsVersion}. Change one of them.`,
    );
  }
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
