import { RoleAssignment } from "@pulumi/azure-native/authorization/roleAssignment";
import { UserAssignedIdentity } from "@pulumi/azure-native/managedidentity/userAssignedIdentity";
import * as pulumi from "@pulumi/pulumi";
import { checkLater } from "../../../cluster/inputs";
import { digestOf } from "../../../support/digest";
import type { AzureClusterSpec } from "../description/schema";
import type { Network } from "./network";
import type { Scope } from "./scope";

const builtInRoles = {
  acrPull: "7f951dda-4ed3-4680-a7ca-43fe172d538d",
  diskSnapshotContributor: "7efff54f-a5b4-42b5-a1c5-5411624893ce",
  reader: "acdd72a7-3385-48ef-bd42-f606fba81ae7",
  networkContributor: "4d97b98b-1d4f-4787-a291-c67834d212e7",
  storageBlobDataContributor: "ba92f5b4-2d11-453d-a403-e96b0029c9fe",
  virtualMachineContributor: "9980e02c-c2be-4d73-94e8-173b1dc7cf3c",
};

export interface Identities {
  readonly controlPlane: UserAssignedIdentity;
  /** May only pull from the description's registries. Users grant it what else their nodes need. */
  readonly agent: UserAssignedIdentity;
  readonly assignments: pulumi.Resource[];
  /** The masters' role on the container of etcd's snapshots. */
  readonly storeGrant?: pulumi.Resource;
}

interface Grant {
  readonly role: string;
  readonly on: pulumi.Input<string>;
  /** Any id in the same subscription as `on`. A preview may know it before it knows `on`. */
  readonly within?: pulumi.Input<string>;
}

/** Who gets a role. `id` is the managed identity's resource id, if this component created the identity. */
export interface Principal {
  readonly principalId: pulumi.Input<string>;
  readonly id?: pulumi.Output<string>;
}

/**
 * Keeps a preview from showing role assignments as replaced. When an identity's tags change, the preview does not know
 * its `principalId`, although that stays the same. Only a new identity has a new principal, so replacement follows the
 * identity's `id` instead.
 */
export function principalOptions({ principalId, id }: Principal): pulumi.CustomResourceOptions {
  const mayBeUnknown = pulumi.runtime.isDryRun() && typeof principalId !== "string";
  return {
    ...(mayBeUnknown ? { ignoreChanges: ["principalId"] } : {}),
    ...(id ? { replacementTrigger: id.apply((known) => known.toLowerCase()) } : {}),
  };
}

function assign(name: string, identity: UserAssignedIdentity, grant: Grant, opts: pulumi.ResourceOptions) {
  const { role, on, within = on } = grant;
  // Azure reports a role under the subscription of its scope, which may be another than the cluster's.
  const roleDefinitionId = pulumi
    .output(within)
    .apply((id) => `${id.split("/", 3).join("/")}/providers/Microsoft.Authorization/roleDefinitions/${role}`);
  // Naming the type spares Azure a lookup in Entra ID, which fails until a new identity has replicated.
  const principal = { principalId: identity.principalId, principalType: "ServicePrincipal" };
  const options = { ...opts, ...principalOptions(identity) };
  return new RoleAssignment(name, { ...principal, roleDefinitionId, scope: on }, options);
}

/**
 * The disk driver attaches a volume by rewriting the VM's whole list of disks, so Azure requires it to have read access
 * to their encryption set. Azure refuses a duplicate role assignment, so each set gets one. Its key is a digest of the
 * set's id or, if the id is a Pulumi output, the name of the first pool that uses it.
 */
function encryptionSetGrants({ controlPlane, pools }: AzureClusterSpec): Map<string, pulumi.Input<string>> {
  const grants = new Map<string, pulumi.Input<string>>();
  for (const [group, { diskEncryptionSetId: id }] of Object.entries({ controlPlane, ...pools })) {
    if (id === undefined || [...grants.values()].includes(id)) continue;
    const key = typeof id === "string" ? digestOf(id.toLowerCase()) : group;
    if (!grants.has(key)) grants.set(key, id);
  }
  return grants;
}

/** A resource group that the package made is deleted with all that is in it, so the snapshots must be elsewhere. */
function containerGrant({ name }: Scope, { azure }: AzureClusterSpec, group: pulumi.Output<string>): Grant | undefined {
  if (azure.snapshotContainer === undefined) return undefined;
  const { storageAccountId: account, name: container } = azure.snapshotContainer;
  const explain = (id: string) =>
    azure.resourceGroupName === undefined && account.toLowerCase().startsWith(`${id.toLowerCase()}/`)
      ? "This account is in the cluster's own resource group, so `pulumi destroy` would delete the snapshots. Use an account in another group."
      : undefined;
  const checked = checkLater(name, ["azure", "snapshotContainer", "storageAccountId"], group, explain);
  const on = checked.apply(() => `${account}/blobServices/default/containers/${container}`);
  return { role: builtInRoles.storageBlobDataContributor, on, within: account };
}

/** The masters get only the roles that the add-ons in use need, and only on what the cluster uses. */
export function createIdentities(scope: Scope, spec: AzureClusterSpec, { subnetId }: Network): Identities {
  const { addons, azure } = spec;
  const { name, cluster, placed, subscriptionId, early, opts } = scope;
  const create = (purpose: string) =>
    new UserAssignedIdentity(`${name}-${purpose}`, { ...placed, resourceName: `${cluster}-${purpose}` }, early);
  const [controlPlane, agent] = [create("masters"), create("agents")];

  const within = pulumi.interpolate`/subscriptions/${subscriptionId}`;
  const group = pulumi.interpolate`${within}/resourceGroups/${placed.resourceGroupName}`;
  // A balancer's pool of node addresses refers to the whole virtual network, so a role on the subnet is not enough.
  const virtualNetwork = subnetId.apply((id) => id.replace(/\/subnets\/[^/]+$/i, ""));
  const balancing = addons.cloudController.enabled;
  const grants = [
    { purpose: "read", needed: balancing, role: builtInRoles.reader, on: group },
    { purpose: "network", needed: balancing, role: builtInRoles.networkContributor, on: group },
    {
      purpose: "virtual-network",
      needed: balancing && azure.subnetId !== undefined,
      role: builtInRoles.networkContributor,
      on: virtualNetwork,
    },
    { purpose: "disks", needed: addons.diskCsi.enabled, role: builtInRoles.virtualMachineContributor, on: group },
    { purpose: "snapshots", needed: addons.diskCsi.enabled, role: builtInRoles.diskSnapshotContributor, on: group },
  ];
  const ofMasters = grants
    .filter(({ needed }) => needed)
    .map((grant) => assign(`${name}-masters-${grant.purpose}`, controlPlane, { ...grant, within }, opts));
  const pulls = Object.entries(azure.containerRegistryIds).flatMap(([key, on]) =>
    Object.entries({ masters: controlPlane, agents: agent }).map(([holder, identity]) =>
      assign(`${name}-${holder}-pull-${key}`, identity, { role: builtInRoles.acrPull, on }, opts),
    ),
  );
  const reads = [...(addons.diskCsi.enabled ? encryptionSetGrants(spec) : [])].map(([key, on]) =>
    assign(`${name}-masters-encryption-${key}`, controlPlane, { role: builtInRoles.reader, on }, opts),
  );
  const store = containerGrant(scope, spec, group);
  const storeGrant = store && assign(`${name}-masters-store`, controlPlane, store, opts);
  return { controlPlane, agent, assignments: [...ofMasters, ...pulls, ...reads], storeGrant };
}
