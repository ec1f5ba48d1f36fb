// Whether this subscription can use a VM size in the region and zone, with the pool's options.
import type { Report } from "../../../support/problems";
import { either, nearest } from "../../../support/text";
import { isRegion, same } from "./arm";
import { featureOf, type Features } from "./features";
import { checkLocalRoom } from "./local-room";
import type { Place, Wanted } from "./types";

/** A size of VM or a type of disk, from Resource SKUs - List. */
export interface Sku {
  readonly resourceType: string;
  readonly name: string;
  readonly family?: string;
  readonly locations?: readonly string[];
  readonly locationInfo?: readonly { readonly zones?: readonly string[] }[];
  readonly capabilities?: Features;
  readonly restrictions?: readonly {
    readonly type: string;
    readonly reasonCode?: string;
    readonly restrictionInfo?: { readonly zones?: readonly string[] };
  }[];
}

export interface Catalogue {
  readonly location: string;
  readonly sizes: readonly Sku[];
  readonly disks: readonly Sku[];
}

export const skuNamed = (skus: readonly Sku[] | undefined, name: string): Sku | undefined =>
  skus?.find((sku) => same(sku.name, name));

export async function readCatalogue({ arm, subscription, location }: Place): Promise<Catalogue> {
  const all = await arm.list<Sku>({
    path: `${subscription}/providers/Microsoft.Compute/skus`,
    query: { "api-version": "2021-07-01", $filter: `location eq '${location}'` },
    seconds: 90,
  });
  const here = all.filter(({ locations }) => locations?.some((name) => isRegion(name, location)));
  const ofType = (type: string) => here.filter(({ resourceType }) => same(resourceType, type));
  const sizes = ofType("virtualMachines");
  if (sizes.length === 0) throw new Error(`it lists no size at all in ${location}`);
  return { location, sizes, disks: ofType("disks") };
}

interface Need {
  readonly capability: string;
  readonly isAsked: (machine: Wanted) => boolean;
  /** A size that does not list the capability passes. */
  readonly isMet: (value: string) => boolean;
  /** The field that asks for it, and what to say after the size's name. */
  readonly field: string;
  readonly otherwise: string;
}

const isTrue = (value: string) => same(value, "True");

const option = (field: keyof Wanted, capability: string, title: string, isMet = isTrue): Need => ({
  capability,
  isAsked: (machine) => Boolean(machine[field]),
  isMet,
  field,
  otherwise: `does not support ${title}. Remove this, or choose another vmSize.`,
});

/** A pool option that only some sizes support gets a row here. */
const needs: readonly Need[] = [
  {
    capability: "CpuArchitectureType",
    isAsked: () => true,
    isMet: (value) => same(value, "x64"),
    field: "vmSize",
    otherwise: "has an Arm processor, and nodes are x86-64. Choose another size.",
  },
  {
    capability: "vCPUsAvailable",
    isAsked: ({ isMaster }) => isMaster,
    isMet: (value) => Number(value) >= 2,
    field: "vmSize",
    otherwise: "has one CPU, and kubeadm needs two on a master. Use a size such as Standard_D2s_v5.",
  },
  {
    capability: "PremiumIO",
    isAsked: ({ osDiskType }) => osDiskType.startsWith("Premium"),
    isMet: isTrue,
    field: "osDiskType",
    otherwise: "cannot use premium disks. Use StandardSSD_LRS, or another vmSize.",
  },
  {
    capability: "LowPriorityCapable",
    isAsked: ({ spotMaxPrice }) => spotMaxPrice !== undefined,
    isMet: isTrue,
    field: "spot",
    otherwise: "is not offered as a spot machine. Remove this, or choose another vmSize.",
  },
  option("trustedLaunch", "TrustedLaunchDisabled", "Trusted Launch", (value) => !isTrue(value)),
  option("trustedLaunch", "HyperVGenerations", "Trusted Launch", (value) => /V2/i.test(value)),
  option("encryptionAtHost", "EncryptionAtHostSupported", "encryption at host"),
  option("ephemeralOsDisk", "EphemeralOSDiskSupported", "ephemeral system disks"),
  option("acceleratedNetworking", "AcceleratedNetworkingEnabled", "accelerated networking"),
  option("capacityReservationGroupId", "CapacityReservationSupported", "capacity reservations"),
  option("containerdDiskSizeGb", "MaxDataDiskCount", "data disks", (value) => Number(value) > 0),
];

function checkZone({ zone, path }: Wanted, size: Sku, location: string, report: Report): void {
  const barred = size.restrictions?.flatMap(({ restrictionInfo }) => restrictionInfo?.zones ?? []) ?? [];
  const offered = size.locationInfo?.flatMap(({ zones = [] }) => zones) ?? [];
  const open = offered.filter((it) => !barred.includes(it)).sort();
  if (zone === undefined || open.includes(zone)) return;
  const [where, fix] =
    open.length === 0 ? ["in no zone", "Remove this"] : [`only in zone ${either(open)}`, "Use those"];
  const message = `This subscription can have ${size.name} ${where} of ${location}. ${fix}, or choose another vmSize.`;
  report.error([...path, "zones"], message);
}

export function checkSize(machine: Wanted, { location, sizes, disks }: Catalogue, report: Report): void {
  const { vmSize, osDiskType, path } = machine;
  const size = skuNamed(sizes, vmSize);
  const listing = `\`az vm list-skus --location ${location}\` lists those that you can have.`;
  if (size === undefined) {
    const near = nearest(
      vmSize,
      sizes.map(({ name }) => name),
    );
    const hint = near === undefined ? "" : ` The nearest name is ${near}.`;
    report.error([...path, "vmSize"], `Azure has no size ${vmSize} in ${location}.${hint} ${listing}`);
    return;
  }
  const bar = size.restrictions?.find(({ type }) => same(type, "Location"));
  if (bar) {
    const cause = `This subscription cannot have ${vmSize} in ${location} (${bar.reasonCode ?? "restricted"}).`;
    report.error([...path, "vmSize"], `${cause} Ask Azure's support for it, or choose another size. ${listing}`);
    return;
  }
  checkZone(machine, size, location, report);
  for (const { capability, isAsked, isMet, field, otherwise } of needs) {
    const value = featureOf(size.capabilities, capability);
    if (isAsked(machine) && value !== undefined && !isMet(value))
      report.error([...path, field], `${vmSize} ${otherwise}`);
  }
  if (machine.ephemeralOsDisk) checkLocalRoom(machine, size.capabilities, report);
  if (disks.length > 0 && skuNamed(disks, osDiskType) === undefined)
    report.error([...path, "osDiskType"], `Azure has no ${osDiskType} disks in ${location}. Choose another type.`);
}
