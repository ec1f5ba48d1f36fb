// Finds the image that a VM would boot: in the marketplace, in a gallery, or as a managed image.
import type { ImageTraits } from "../description/image-fit";
import { isRegion, orNothing, same } from "./arm";
import { choicesOf, featureOf, type Features } from "./features";
import type { Image, Place } from "./types";

export interface FoundImage extends ImageTraits {
  readonly isSpecialized: boolean;
  readonly hasPlan: boolean;
  readonly securityType?: string;
  /** Undefined unless the image says. */
  readonly supportsAcceleration?: boolean;
  /** The LUNs of the image's own data disks. */
  readonly luns: readonly number[];
  /** Active, ScheduledForDeprecation or Deprecated. */
  readonly state?: string;
}

type DataDisks = readonly { readonly lun: number }[];

/** The fields of all kinds of image. Each kind has its own name for some. */
interface Properties {
  readonly hyperVGeneration?: string;
  readonly architecture?: string;
  readonly features?: Features;
  readonly osType?: string;
  readonly osState?: string;
  readonly plan?: object;
  readonly purchasePlan?: object;
  readonly imageDeprecationStatus?: { readonly imageState?: string };
  readonly osDiskImage?: { readonly operatingSystem?: string; readonly sizeInGb?: number };
  readonly dataDiskImages?: DataDisks;
  readonly storageProfile?: {
    readonly dataDisks?: DataDisks;
    readonly dataDiskImages?: DataDisks;
    readonly osDisk?: { readonly osType?: string; readonly osState?: string; readonly diskSizeGB?: number };
    readonly osDiskImage?: { readonly sizeInGB?: number; readonly diskSizeGB?: number };
  };
  readonly excludeFromLatest?: boolean;
  readonly publishingProfile?: {
    readonly excludeFromLatest?: boolean;
    readonly targetRegions?: readonly { readonly name: string; readonly excludeFromLatest?: boolean }[];
  };
}

interface Resource {
  readonly name: string;
  readonly location?: string;
  readonly properties?: Properties;
}

const compute = { "api-version": "2024-07-01" };
const gallery = { "api-version": "2023-07-03" };

/** A gallery describes an image in two parts, and the disks are in its `version`. */
function describe(properties: Properties = {}, version?: Properties["storageProfile"]): FoundImage {
  const diskSizeGb = version?.osDiskImage?.sizeInGB ?? version?.osDiskImage?.diskSizeGB;
  const dataDisks = version?.dataDiskImages ?? properties.dataDiskImages ?? properties.storageProfile?.dataDisks ?? [];
  const acceleration = featureOf(properties.features, "IsAcceleratedNetworkSupported");
  const { features, osDiskImage, storageProfile: { osDisk } = {} } = properties;
  const os = properties.osType ?? osDiskImage?.operatingSystem ?? osDisk?.osType;
  return {
    os: (["linux", "windows"] as const).find((name) => same(name, os)),
    generation: properties.hyperVGeneration?.toUpperCase(),
    isArm: same(properties.architecture, "Arm64"),
    diskControllers: choicesOf(features, "DiskControllerTypes") ?? ["SCSI"],
    diskSizeGb: diskSizeGb ?? osDiskImage?.sizeInGb ?? osDisk?.diskSizeGB,
    isSpecialized: same(properties.osState ?? osDisk?.osState, "Specialized"),
    hasPlan: (properties.plan ?? properties.purchasePlan) !== undefined,
    securityType: featureOf(features, "SecurityType"),
    supportsAcceleration: acceleration === undefined ? undefined : same(acceleration, "True"),
    luns: dataDisks.map(({ lun }) => lun),
    state: properties.imageDeprecationStatus?.imageState,
  };
}

/** Azure lists versions as text, where 1.10.0 comes before 1.9.0. */
const highest = (versions: readonly Resource[]) =>
  [...versions].sort((one, other) => one.name.localeCompare(other.name, "en", { numeric: true })).at(-1);

const inRegion = ({ subscription, location }: Place) =>
  `${subscription}/providers/Microsoft.Compute/locations/${location}`;

async function inMarketplace(place: Place, { publisher = "", offer = "", sku = "", version = "latest" }: Image) {
  const path = `${inRegion(place)}/publishers/${publisher}/artifacttypes/vmimage/offers/${offer}/skus/${sku}/versions`;
  const name = same(version, "latest")
    ? highest(await place.arm.get<Resource[]>({ path, query: compute }))?.name
    : version;
  if (name === undefined) return undefined;
  return describe((await place.arm.get<Resource>({ path: `${path}/${name}`, query: compute })).properties);
}

async function asManagedImage({ arm, location }: Place, path: string) {
  const image = await arm.get<Resource>({ path, query: compute });
  return isRegion(image.location, location) ? describe(image.properties) : undefined;
}

/** A shared or community gallery is queried by region, so its answer has no list of regions. */
function standingOf({ properties: { excludeFromLatest, publishingProfile } = {} }: Resource, location: string) {
  const regions = publishingProfile?.targetRegions;
  const here = regions?.find(({ name }) => isRegion(name, location));
  return {
    isHere: regions === undefined || here !== undefined,
    isExcluded: here?.excludeFromLatest ?? publishingProfile?.excludeFromLatest ?? excludeFromLatest ?? false,
  };
}

async function inGallery(place: Place, id: string) {
  const { arm, location } = place;
  const [image = "", version = "latest"] = id.replace(/\/$/, "").split(/\/versions\/(?=[^/]+$)/i);
  const path = /^\/subscriptions\//i.test(image) ? image : inRegion(place) + image;
  const definition = await arm.get<Resource>({ path, query: gallery });
  const versions = same(version, "latest")
    ? (await arm.list<Resource>({ path: `${path}/versions`, query: gallery })).filter(
        (it) => !standingOf(it, location).isExcluded,
      )
    : [await arm.get<Resource>({ path: `${path}/versions/${version}`, query: gallery })];
  const chosen = highest(versions.filter((it) => standingOf(it, location).isHere));
  return chosen && describe(definition.properties, chosen.properties?.storageProfile);
}

/** Undefined if the region has no such image. */
export function findImage(place: Place, image: Image): Promise<FoundImage | undefined> {
  const { id } = image;
  if (id === undefined) return orNothing(inMarketplace(place, image));
  return orNothing(/\/Microsoft\.Compute\/images\//i.test(id) ? asManagedImage(place, id) : inGallery(place, id));
}
