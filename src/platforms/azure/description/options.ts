// The machine options that a size, an image or another option rules out, as far as their names tell.
import type { Path, Report } from "../../../support/problems";
import { ApiAccess } from "./args";
import type { AzureClusterSpec, AzureGroupSpec } from "./schema";
import { lacksAcceleratedNetworking, lacksEphemeralOsDisk, lacksTrustedLaunch } from "./sizes";

interface Conflict {
  /** The option that is refused, when it is set. */
  readonly field: keyof AzureGroupSpec;
  readonly when: (group: AzureGroupSpec) => boolean | undefined;
  /** The other field that `when` reads. If that field has an error of its own, this conflict is not reported. */
  readonly reads: keyof AzureGroupSpec;
  readonly message: string | ((group: AzureGroupSpec) => string);
}

const sizeLacks = (field: Conflict["field"], lacks: (vmSize: string) => boolean, title: string): Conflict => ({
  field,
  reads: "vmSize",
  when: ({ vmSize }) => vmSize !== undefined && lacks(vmSize),
  message: ({ vmSize = "" }) => `${vmSize} does not support ${title}. Remove this, or choose another vmSize.`,
});

/** The most that Azure allows, whatever room the size has. */
const MAX_EPHEMERAL_GB = 2040;

const conflicts: readonly Conflict[] = [
  {
    field: "hybridBenefit",
    reads: "os",
    when: ({ os }) => os !== "windows",
    message: "This is for Windows Server licences, and the pool is Linux. Remove it.",
  },
  sizeLacks("trustedLaunch", lacksTrustedLaunch, "Trusted Launch"),
  {
    field: "trustedLaunch",
    reads: "image",
    when: ({ image }) => typeof image?.id === "string" && /\/Microsoft\.Compute\/images\//i.test(image.id),
    message: "A managed image cannot boot with Trusted Launch. Publish it in a gallery, marked TrustedLaunchSupported.",
  },
  sizeLacks("acceleratedNetworking", lacksAcceleratedNetworking, "accelerated networking"),
  {
    field: "ephemeralOsDisk",
    reads: "vmSize",
    when: ({ vmSize }) => vmSize === undefined || lacksEphemeralOsDisk(vmSize),
    message: ({ vmSize = "The default size" }) =>
      `${vmSize} has no local storage for a system disk. Set a vmSize with a "d", such as Standard_D4ds_v5.`,
  },
  {
    field: "ephemeralOsDisk",
    reads: "spot",
    when: ({ spot }) => spot,
    message:
      "An evicted spot machine is deallocated, which Azure cannot do with an ephemeral disk. Remove this or spot.",
  },
  {
    field: "ephemeralOsDisk",
    reads: "osDiskType",
    when: ({ osDiskType }) => osDiskType?.endsWith("_ZRS"),
    message: "An ephemeral disk is on one host, so it cannot be zone-redundant. Use an osDiskType that ends in _LRS.",
  },
  {
    field: "ephemeralOsDisk",
    reads: "osDiskSizeGb",
    when: ({ osDiskSizeGb = 0 }) => osDiskSizeGb > MAX_EPHEMERAL_GB,
    message: `An ephemeral disk has at most ${MAX_EPHEMERAL_GB} GB. Lower osDiskSizeGb.`,
  },
  {
    field: "autoscale",
    reads: "spot",
    when: ({ spot }) => spot,
    message:
      "A rollout must wake each sleeping node, and Azure may have no spot capacity for it. Nor would anything start an evicted node again. Remove this or spot.",
  },
  {
    field: "autoscale",
    reads: "ephemeralOsDisk",
    when: ({ ephemeralOsDisk }) => ephemeralOsDisk,
    message:
      "A sleeping machine is deallocated, which Azure cannot do with an ephemeral disk. Remove this or ephemeralOsDisk.",
  },
  {
    field: "capacityReservationGroupId",
    reads: "spot",
    when: ({ spot }) => spot,
    message: "Spot machines cannot use a capacity reservation. Remove this or spot.",
  },
  {
    field: "capacityReservationGroupId",
    reads: "zones",
    // Only the masters have no `os`.
    when: ({ os, zones }) => os === undefined && zones.length === 0,
    message: "Masters without zones share an availability set, which cannot use a capacity reservation. Set zones.",
  },
];

/** @param taken An identity that the machines have already. */
export function checkIdentities(
  { identityIds = [] }: AzureGroupSpec,
  path: Path,
  report: Report,
  taken?: unknown,
): void {
  // Azure ignores the case of an id. An unresolved Pulumi output equals only the same output.
  const comparable = (id: unknown) => (typeof id === "string" ? id.toLowerCase() : id);
  const all = [taken, ...identityIds].map(comparable);
  for (const [index, id] of identityIds.entries()) {
    if (all.indexOf(comparable(id)) <= index)
      report.error([...path, "identityIds", index], "The machines already have this identity. Remove it.");
  }
}

export function checkOptions(group: AzureGroupSpec, path: Path, report: Report): void {
  for (const { field, reads, when, message } of conflicts) {
    if (!group[field] || !report.trusts([...path, reads]) || !when(group)) continue;
    report.error([...path, field], typeof message === "string" ? message : message(group));
  }
  checkIdentities(group, path, report);
  if (group.ephemeralOsDisk && group.diskEncryptionSetId !== undefined) {
    report.warn(
      [...path, "diskEncryptionSetId"],
      "Azure cannot rotate the key of an ephemeral disk. Turn off the set's automatic rotation, and move to a new set for a new key.",
    );
  }
}

export function checkPoolSubnets({ azure, pools }: AzureClusterSpec, report: Report): void {
  for (const [name, { subnetName }] of Object.entries(pools)) {
    if (subnetName === undefined || !report.trusts(["azure", "subnetId"])) continue;
    const path = ["pools", name, "subnetName"];
    if (azure.subnetId === undefined) {
      report.error(
        path,
        "The virtual network that the package makes has one subnet. Set azure.subnetId, or remove this.",
      );
    } else if (azure.apiAccess === ApiAccess.Public && azure.apiAllowedCidrs !== undefined) {
      const fix = "Make sure that it is azure.outboundAddress, or in azure.apiAllowedCidrs.";
      report.warn(path, `These nodes reach the public API from this subnet's outbound address. ${fix}`);
    }
  }
}
