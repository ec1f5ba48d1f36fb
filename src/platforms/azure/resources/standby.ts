// The standby service's identity, and its role on each VM that it may start and stop.
import path from "node:path";
import { RoleAssignment } from "@pulumi/azure-native/authorization/roleAssignment";
import { UserAssignedIdentity } from "@pulumi/azure-native/managedidentity/userAssignedIdentity";
import * as pulumi from "@pulumi/pulumi";
import type { StandbyPart } from "../../../addons/standby";
import { hasStandby } from "../../../description/addons/standby";
import type { AzureClusterSpec } from "../description/schema";
import type { AzureSettings } from "../standby/settings";
import { type Principal, principalOptions } from "./identity";
import type { Scope } from "./scope";

/** Desktop Virtualization Power On Off Contributor. On a VM, it allows no more than to read, start, restart and stop it. */
const POWER_ROLE = "40c5ff49-9181-41f8-ae61-143b0e78555e";

export const createStandbyIdentity = ({ name, cluster, placed, opts }: Scope, spec: AzureClusterSpec) =>
  hasStandby(spec)
    ? new UserAssignedIdentity(`${name}-standby`, { ...placed, resourceName: `${cluster}-standby` }, opts)
    : undefined;

export const standbyPart = ({ azure: { cloud } }: AzureClusterSpec, clientId: pulumi.Input<string>): StandbyPart => ({
  // The bundle exists only in dist/. This path reaches it from src/ too.
  program: path.join(__dirname, "../../../../dist/platforms/azure/standby/program.bundle.js"),
  settings: pulumi.output(clientId).apply((known): AzureSettings => ({ cloud, clientId: known })),
});

/**
 * The scope is the VM's own output, so Pulumi deletes the assignment before it replaces the VM, and makes it again. That
 * is right whether or not Azure has dropped it with the VM.
 */
export function grantPower(
  { name, subscriptionId, opts }: Scope,
  { azure }: AzureClusterSpec,
  principal: Principal,
  vm: { readonly name: string; readonly id: pulumi.Output<string> },
): RoleAssignment {
  // Azure reports a role under the subscription of the scope, wherever it was defined.
  const role = pulumi.output(azure.standbyRoleId ?? POWER_ROLE).apply((id) => path.posix.basename(id).toLowerCase());
  const roleDefinitionId = pulumi.interpolate`/subscriptions/${subscriptionId}/providers/Microsoft.Authorization/roleDefinitions/${role}`;
  return new RoleAssignment(
    `${name}-${vm.name}.standby`,
    { principalId: principal.principalId, principalType: "ServicePrincipal", roleDefinitionId, scope: vm.id },
    // Azure refuses to change an assignment's role.
    { ...opts, ...principalOptions(principal), replaceOnChanges: ["roleDefinitionId"] },
  );
}
