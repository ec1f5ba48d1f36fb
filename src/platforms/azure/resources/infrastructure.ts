import type { UserAssignedIdentity } from "@pulumi/azure-native/managedidentity/userAssignedIdentity";
import type * as pulumi from "@pulumi/pulumi";
import { createAddons } from "../../../addons";
import type { Infrastructure } from "../../../cluster";
import { windowsPassword } from "../../../cluster/inputs";
import type { Checks } from "../../../cluster/checks";
import type { NodePlan } from "../../../plan/types";
import type { AzureClusterSpec } from "../description/schema";
import { createAzureAddons } from "./addons";
import { createIdentities, type Identities } from "./identity";
import { type ApiBalancer, createApiBalancer } from "./load-balancer";
import { type Attachments, machineBuilder, type Surroundings } from "./machines";
import { createNetwork, type Network, subnetNames } from "./network";
import { createScope } from "./scope";
import { createSecurity, type Security } from "./security";
import { createStandbyIdentity } from "./standby";
import { createIssuerStorage, type IssuerStorage } from "./workload-identity";

export { publishIssuer } from "./workload-identity";

interface ClusterSurroundings extends Omit<Surroundings, "attachmentsOf"> {
  readonly network: Network;
  readonly security: Security;
  readonly balancer: ApiBalancer;
  readonly identities: Identities;
  readonly standby: UserAssignedIdentity | undefined;
  readonly issuerStorage: IssuerStorage | undefined;
}

export function createSurroundings(
  name: string,
  spec: AzureClusterSpec,
  nodes: readonly NodePlan[],
  parent: pulumi.Resource,
  checks: Checks,
): ClusterSurroundings {
  const scope = createScope(name, spec, nodes, parent, checks);
  const network = createNetwork(scope, spec);
  return {
    scope,
    spec,
    network,
    security: createSecurity(scope, spec, network),
    balancer: createApiBalancer(scope, spec.azure.apiAccess, network),
    identities: createIdentities(scope, spec, network),
    standby: createStandbyIdentity(scope, spec),
    issuerStorage: createIssuerStorage(scope, spec),
    windowsPassword: windowsPassword(name, spec.admin, scope.early),
  };
}

export function infrastructureOf(nodes: readonly NodePlan[], around: ClusterSurroundings): Infrastructure {
  const { scope, spec, network, security, balancer, identities, standby, issuerStorage } = around;
  const context = { spec, nodes, apiHost: balancer.address };
  const cloud = {
    cloud: spec.azure.cloud,
    tenantId: scope.tenantId,
    subscriptionId: scope.subscriptionId,
    resourceGroup: scope.placed.resourceGroupName,
    location: scope.placed.location,
    ...subnetNames(network),
    securityGroupName: security.groups.agent.name,
    identityClientId: identities.controlPlane.clientId,
    standbyClientId: standby?.clientId,
  };
  // Masters wait for the issuer's storage account, so that none signs tokens for an account that Azure then refuses to
  // create. They also wait for their role on the snapshot container, which they may use as soon as they boot.
  const beforeMasters = [issuerStorage?.container, identities.storeGrant].filter((first) => first !== undefined);
  const attachmentsOf = ({ role }: NodePlan): Attachments => ({
    subnetId: network.subnetId,
    ipForwarding: !spec.addons.calico.enabled,
    applicationSecurityGroupId: security.nodesGroupId,
    networkSecurityGroupId: security.groups[role].id,
    rules: [...security.groups[role].rules, ...(role === "controlPlane" ? beforeMasters : [])],
    backendPoolId: role === "controlPlane" ? balancer.backendPoolId : undefined,
    identityId: identities[role].id,
    standbyIdentityId: role === "controlPlane" ? standby?.id : undefined,
  });
  return {
    ...machineBuilder(nodes, { ...around, attachmentsOf }),
    storeIdentity: identities.storeGrant && identities.controlPlane.id,
    apiHost: balancer.address,
    createAddons: (opts, ofStandby) => [
      ...createAddons(scope.name, context, opts),
      ...createAzureAddons(scope.name, context, cloud, { ...opts, dependsOn: identities.assignments }, ofStandby),
    ],
  };
}
