// The defaults here decide whether a VM is replaced, so they never change.
import type { Input } from "@pulumi/pulumi";
import type { WindowsVersion } from "../../../description/args";
import type { AzureClusterSpec, AzureGroupSpec } from "../description/schema";
import { isEarlySize, supportsPremiumDisks } from "../description/sizes";
import { AzureDiskType } from "../description/args";
import { type DomainPlan, membershipOf } from "../../../plan/domain";
import { revisionOf } from "../../../plan/groups";
import type { NodePlan } from "../../../plan/types";
import { digestOf } from "../../../support/digest";

export interface AzureImage {
  readonly id?: Input<string>;
  readonly publisher?: string;
  readonly offer?: string;
  readonly sku?: string;
  readonly version?: string;
  readonly purchasePlan?: boolean;
}

/** What can be changed only by building the VM anew. */
export interface AzureMachinePlan {
  readonly vmSize: string;
  readonly osDiskSizeGb: number;
  readonly osDiskType: AzureDiskType;
  /** Absent for the default image. */
  readonly image?: AzureImage;
  readonly windowsVersion?: WindowsVersion;
  readonly zone?: string;
  readonly inAvailabilitySet: boolean;
  /** Present for a spot machine. -1 stands for the regular price. */
  readonly spotMaxPrice?: number;
  readonly username: string;
  readonly revision?: string;
  readonly domain?: Pick<DomainPlan, "name">;
  // Azure changes the rest only while a VM is deallocated, or by restarting it, or not at all.
  readonly trustedLaunch?: boolean;
  readonly encryptionAtHost?: boolean;
  readonly diskEncryptionSetId?: Input<string>;
  readonly ephemeralOsDisk?: boolean;
  readonly acceleratedNetworking?: boolean;
  readonly subnetName?: string;
  readonly capacityReservationGroupId?: Input<string>;
  /** Nodes format this disk only during their setup. */
  readonly containerdDiskSizeGb?: number;
  readonly containerdDiskType?: AzureDiskType;
}

/**
 * Accelerated networking and the subnet cannot change under a running VM. So the interface's name depends on them: a
 * change creates a second interface for the replacement VM, and Pulumi deletes the old one at the end of the update.
 */
export function interfaceName(nodeName: string, machine: Pick<AzureMachinePlan, InterfaceSetting>): string {
  const { acceleratedNetworking, subnetName } = machine;
  if (!acceleratedNetworking && subnetName === undefined) return nodeName;
  return `${nodeName}.${digestOf({ acceleratedNetworking, subnetName }).slice(0, 6)}`;
}

type InterfaceSetting = "acceleratedNetworking" | "subnetName";

/**
 * Every update of a VM sends its image again, and Azure refuses a different one. So this must always give the same
 * image for the same plan. A new default needs a new field in the plan, which existing machines lack.
 */
export function defaultImage({ windowsVersion, vmSize }: AzureMachinePlan): AzureImage {
  const old = isEarlySize(vmSize);
  if (windowsVersion === undefined)
    return { publisher: "Canonical", offer: "ubuntu-24_04-lts", sku: old ? "server-gen1" : "server" };
  return {
    publisher: "MicrosoftWindowsServer",
    offer: windowsVersion === "2022" ? "windowsserver2022" : "WindowsServer",
    sku: `${windowsVersion}-datacenter-core-smalldisk${old ? "" : "-g2"}`,
  };
}

export const azureGroupOf = (spec: AzureClusterSpec, node: Pick<NodePlan, "role" | "pool">): AzureGroupSpec =>
  (node.role === "agent" ? spec.pools[node.pool] : undefined) ?? spec.controlPlane;

export function sizeOf(spec: AzureClusterSpec, node: Pick<NodePlan, "role" | "pool" | "os">) {
  const { vmSize, osDiskSizeGb } = azureGroupOf(spec, node);
  const isWindows = node.os === "windows";
  return {
    vmSize: vmSize ?? (isWindows ? "Standard_D4s_v5" : "Standard_D2s_v5"),
    osDiskSizeGb: osDiskSizeGb ?? (isWindows ? 128 : 64),
  };
}

/** Each is absent until it is set, so that a machine without it keeps its generation. */
function optionsOf(group: AzureGroupSpec, diskType: AzureDiskType): Partial<AzureMachinePlan> {
  const { trustedLaunch, encryptionAtHost, ephemeralOsDisk, acceleratedNetworking, containerdDiskSizeGb } = group;
  const options = {
    trustedLaunch,
    encryptionAtHost,
    diskEncryptionSetId: group.diskEncryptionSetId,
    ephemeralOsDisk,
    acceleratedNetworking,
    // Azure ignores the case of names.
    subnetName: group.subnetName?.toLowerCase(),
    capacityReservationGroupId: group.capacityReservationGroupId,
    containerdDiskSizeGb,
    containerdDiskType: containerdDiskSizeGb === undefined ? undefined : diskType,
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => Boolean(value)));
}

export function planAzureMachine(spec: AzureClusterSpec, node: NodePlan): AzureMachinePlan {
  const group = azureGroupOf(spec, node);
  const { vmSize, osDiskSizeGb } = sizeOf(spec, node);
  const diskType =
    group.osDiskType ?? (supportsPremiumDisks(vmSize) ? AzureDiskType.Premium : AzureDiskType.StandardSsd);
  return {
    vmSize,
    osDiskSizeGb,
    // With an ephemeral disk, this storage type is used only for the base image, so the cheapest is the default.
    osDiskType: group.ephemeralOsDisk ? (group.osDiskType ?? AzureDiskType.Standard) : diskType,
    image: group.image,
    windowsVersion: node.windows?.version,
    zone: node.zone,
    inAvailabilitySet: node.role === "controlPlane" && node.zone === undefined,
    spotMaxPrice: group.spot ? (group.spotMaxPrice ?? -1) : undefined,
    username: spec.admin.username,
    revision: revisionOf(group, node.index),
    ...membershipOf(node),
    ...optionsOf(group, diskType),
  };
}

const lowerCased = (id: Input<string>) => (typeof id === "string" ? id.toLowerCase() : id);

/**
 * Azure varies the case of ids, and a difference in case must not replace a VM. The image's id keeps its case, because
 * lower-casing it would change the generation of existing VMs.
 */
export function comparable(machine: AzureMachinePlan): AzureMachinePlan {
  const { diskEncryptionSetId: set, capacityReservationGroupId: group } = machine;
  return {
    ...machine,
    ...(set === undefined ? {} : { diskEncryptionSetId: lowerCased(set) }),
    ...(group === undefined ? {} : { capacityReservationGroupId: lowerCased(group) }),
  };
}
