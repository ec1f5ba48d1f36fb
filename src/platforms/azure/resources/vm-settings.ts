// What changes on a running VM: its tags, licence and identities.
//
// Azure detaches every disk that an update's list of data disks leaves out. A VM with a disk for containerd needs that
// list when it is created, and Pulumi would send it again with each update, without the disk driver's volumes. So such a
// VM is never updated. A template deployment changes its settings instead, and names no disks.
//
// The same goes for a VM that may sleep. Azure leaves the system disk's size and type out of a deallocated VM, which a refresh
// would take for a change. Ignoring only those two would build a replacement without them.
import type { VirtualMachine, VirtualMachineArgs } from "@pulumi/azure-native/compute/virtualMachine";
import { Deployment } from "@pulumi/azure-native/resources/deployment";
import type * as pulumi from "@pulumi/pulumi";
import type { AzureGroupSpec } from "../description/schema";
import type { Scope } from "./scope";

interface Settings {
  readonly licenseType?: string;
  readonly identity?: {
    readonly type: "UserAssigned" | "None";
    readonly userAssignedIdentities?: pulumi.Input<string>[];
  };
}

function identityOf(own: readonly (pulumi.Input<string> | undefined)[], more: AzureGroupSpec["identityIds"]): Settings {
  const ids = [...own.filter((id) => id !== undefined), ...(more ?? [])];
  if (ids.length === 0) return more === undefined ? {} : { identity: { type: "None" } };
  return { identity: { type: "UserAssigned", userAssignedIdentities: ids } };
}

/** Azure keeps what an update leaves out, so only "None" takes a licence or the last identity away. */
export function settingsOf(
  { os, hybridBenefit, identityIds }: AzureGroupSpec,
  ...ownIdentities: (pulumi.Input<string> | undefined)[]
): Settings {
  const isLicensed = os === "windows" && hybridBenefit !== undefined;
  return {
    ...(isLicensed ? { licenseType: hybridBenefit ? "Windows_Server" : "None" } : {}),
    ...identityOf(ownIdentities, identityIds),
  };
}

/** The options of a VM that Pulumi only creates and deletes. Its `replacementTrigger` must follow its generation. */
export function neverUpdated(args: VirtualMachineArgs): pulumi.CustomResourceOptions {
  return {
    // "*" also covers properties that a refresh adds. The names are listed as well, because `hybrid-k8s diff` reads
    // them.
    ignoreChanges: ["*", ...Object.keys(args)],
    // Despite `ignoreChanges`, Pulumi would update a VM whose creation failed, or whose provider has moved to another
    // API version. These two cases replace it instead. With "*" here, replacing an identity would first delete all of
    // its VMs.
    replaceOnChanges: ["#initerror", "azureApiVersion"],
  };
}

/** Values go in a parameter. In the template itself, Azure would take a tag in square brackets for an expression. */
const given = (member: string) => `[parameters('vm').${member}]`;

/** An ARM template takes identities as a map, where the SDK takes a list. */
function inTemplate({ type, userAssignedIdentities: ids }: NonNullable<Settings["identity"]>) {
  const entries = ids?.map((_, index) => [given(`identityIds[${index}]`), {}] as const);
  return { type, userAssignedIdentities: entries && Object.fromEntries(entries) };
}

/** Azure's built-in policies give a VM an identity in the same way. Deleting a deployment changes no resource. */
export function createSettingsDeployment(
  { name, placed, opts }: Scope,
  vm: VirtualMachine,
  vmName: string,
  { tags, identity, licenseType, plan }: Settings & Pick<VirtualMachineArgs, "tags" | "plan">,
): Deployment {
  const value = { tags, licenseType, identityIds: identity?.userAssignedIdentities };
  const resource = {
    type: "Microsoft.Compute/virtualMachines",
    apiVersion: "2024-11-01",
    name: vmName,
    location: placed.location,
    plan,
    tags: given("tags"),
    identity: identity && inTemplate(identity),
    properties: licenseType === undefined ? {} : { licenseType: given("licenseType") },
  };
  const template = {
    $schema: "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
    contentVersion: "1.0.0.0",
    parameters: { vm: { type: "object" } },
    resources: [resource],
  };
  return new Deployment(
    `${name}-${vmName}.settings`,
    {
      resourceGroupName: placed.resourceGroupName,
      deploymentName: vmName,
      properties: { mode: "Incremental", template, parameters: { vm: { value } } },
    },
    { ...opts, dependsOn: vm },
  );
}
