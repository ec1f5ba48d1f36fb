// The shape and defaults of a cluster on Azure. args.ts documents the fields.
import { z } from "zod";
import type { Platform } from "../../../platform";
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
import { snapshotContainer } from "./snapshots";
import { workloadIdentity } from "./workload-identity";

/** Tags that start with this are the package's. */
export const OWN_TAG_PREFIX = "hybridK8s";

/** A VM is replaced when this tag changes. */
export const GENERATION_TAG = `${OWN_TAG_PREFIX}Generation`;

export const subnetIdPattern =
  /^\/subscriptions\/([^/]+)\/resourceGroups\/([^/]+)\/providers\/Microsoft\.Network\/virtualNetworks\/([^/]+)\/subnets\/([^/]+)$/i;

/** The id of the subnet with this name in the same virtual network. */
export const siblingOf = (subnetId: string, name: string): string => subnetId.replace(/[^/]+$/, () => name);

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

/** The id of an Azure resource of this type. It may be another resource's output. */
export const resourceId = (type: string) =>
  deferrable(
    matching(
      new RegExp(`^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\\.\\w+/${type}/[^/]+$`, "i"),
      `a whole resource id, which ends in /${type}/NAME`,
    ),
  );

const machineFields = {
  vmSize: matching(/^Standard_[A-Za-z]+\d[\w-]*$/i, "a size such as Standard_D4s_v5").optional(),
  image: image.optional(),
  osDiskType: oneOf(AzureDiskType).optional(),
  trustedLaunch: flag.default(false),
  encryptionAtHost: flag.default(false),
  diskEncryptionSetId: resourceId("diskEncryptionSets").optional(),
  acceleratedNetworking: flag.default(false),
  identityIds: z.array(resourceId("userAssignedIdentities")).optional(),
  capacityReservationGroupId: resourceId("capacityReservationGroups").optional(),
  zones: z.array(matching(/^[1-9]$/, "an availability zone's number, such as 1")).default([]),
  tags: tags.default({}),
};

/** Accepts a bare address as a /32. */
const allowedRange = z.preprocess(
  (value) => (typeof value === "string" && /^[\d.]+$/.test(value) ? `${value}/32` : value),
  cidr,
);

/** Azure refuses a security rule whose ranges overlap, so this drops each range that a larger one contains. */
function withoutOverlaps(list: string[]): string[] {
  const ranges = [...new Set(list)].map((text) => ({ text, ...rangeOf(text) }));
  return ranges
    .filter((range) => !ranges.some((other) => other.size > range.size && overlap(range, other)))
    .map(({ text }) => text);
}

const allowList = z.array(allowedRange).max(4000).transform(withoutOverlaps);

const registryKey = matching(/^[\w-]{1,50}$/, "a name of your choice, of up to 50 letters, digits, '-' and '_'");

export const GUID = "[\\da-f]{8}(-[\\da-f]{4}){3}-[\\da-f]{12}";

const roleId = matching(
  new RegExp(`^(\\S*/providers/Microsoft\\.Authorization/roleDefinitions/)?${GUID}$`, "i"),
  "a role's GUID or whole id, which `az role definition list` gives",
);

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
  standbyRoleId: deferrable(roleId).optional(),
  preflight: flag.default(true),
  tags: tags.default({}),
};

export const agentFields = {
  ...machineFields,
  spot: flag.default(false),
  spotMaxPrice: z.number().min(0.00001).optional(),
  hybridBenefit: flag.optional(),
  ephemeralOsDisk: flag.default(false),
  subnetName: matching(
    /^[a-z0-9]([\w.-]{0,78}\w)?$/i,
    "the name alone of a subnet in the virtual network of azure.subnetId",
  ).optional(),
};

export const azurePool = section({ ...poolFields, ...agentFields });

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
    workloadIdentity: workloadIdentity.optional(),
    snapshotContainer: snapshotContainer.optional(),
  }),
  controlPlane: section({ ...controlPlaneFields, ...machineFields }).prefault({}),
  pools: z.record(poolName, azurePool).default({}),
});

export type AzureClusterSpec = z.output<typeof azureClusterSchema> & { readonly platform: Platform };
export type AzureGroupSpec = Omit<
  AzureClusterSpec["controlPlane"] & Partial<AzureClusterSpec["pools"][string]>,
  ControlPlaneSetting
>;

/** Whether the kubelets pull from Azure Container Registry with their machine's managed identity. */
export const usesAcr = ({ azure }: AzureClusterSpec): boolean =>
  azure.acrCredentialProvider ?? Object.keys(azure.containerRegistryIds).length > 0;

/** AKS gives its spot nodes this label with the value `spot`, and workloads select on it. */
export const PRIORITY_LABEL = "kubernetes.azure.com/scalesetpriority";
