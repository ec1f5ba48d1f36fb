// A pool on Azure for a cluster that exists. args.ts documents the fields.
import type { z } from "zod";
import { usesStandby } from "../../../description/addons/standby";
import { nodePoolFields, type NodePoolSpec } from "../../../description/node-pool";
import { deferrable, flag, matching, section } from "../../../description/shape/fields";
import type { PlatformNodePool } from "../../../platform";
import { checkIdentities } from "./options";
import { checkAzureAgents } from "./rules";
import { type AzureClusterSpec, azurePool, GUID, placeFields, resourceId } from "./schema";

export const azureNodePoolSchema = section({
  ...nodePoolFields,
  azure: section({
    ...placeFields,
    applicationSecurityGroupId: resourceId("applicationSecurityGroups").optional(),
    networkSecurityGroupId: resourceId("networkSecurityGroups").optional(),
    agentIdentityId: resourceId("userAssignedIdentities").optional(),
    standbyPrincipalId: deferrable(
      matching(new RegExp(`^${GUID}$`, "i"), "a principal id, which is a GUID"),
    ).optional(),
    ipForwarding: flag.default(false),
  }),
  pool: azurePool,
});

export type AzureNodePoolSpec = NodePoolSpec & AzureClusterSpec & Pick<z.output<typeof azureNodePoolSchema>, "azure">;

export const nodePool: PlatformNodePool<AzureNodePoolSpec> = {
  schema: azureNodePoolSchema,
  placeholder: {
    location: "westeurope",
    resourceGroupName: "-",
    subnetId: "/subscriptions/-/resourceGroups/-/providers/Microsoft.Network/virtualNetworks/-/subnets/-",
  },

  check(spec, report) {
    checkAzureAgents(spec, report);
    for (const [name, pool] of Object.entries(spec.pools))
      checkIdentities(pool, ["pools", name], report, spec.azure.agentIdentityId);
    if (spec.azure.acrCredentialProvider && spec.azure.agentIdentityId === undefined) {
      const fix = "Give one that has AcrPull on your registries, such as an AzureCluster's agentIdentityId.";
      report.error(["azure", "agentIdentityId"], `acrCredentialProvider needs an identity. ${fix}`);
    }
    if (Object.values(spec.pools).some(usesStandby) && spec.azure.standbyPrincipalId === undefined) {
      const fix = "Set addons.standby.enabled: true on the cluster, and pass its standbyPrincipalId output here.";
      report.error(
        ["azure", "standbyPrincipalId"],
        `With autoscale or repair, the standby service needs a role on these VMs. ${fix}`,
      );
    }
  },

  fixedValues: ({ azure }) => ({
    "azure.location": azure.location,
    "azure.resourceGroupName": azure.resourceGroupName,
    "azure.subnetId": azure.subnetId,
  }),

  assumptions: ({ azure }) => ({ outsideSecurityGroup: azure.applicationSecurityGroupId === undefined }),

  checkFit({ outsideSecurityGroup }: { outsideSecurityGroup?: boolean }, fixed) {
    const isAzureCluster = "azure.location" in fixed;
    if (!outsideSecurityGroup || !isAzureCluster) return [];
    const message =
      "The cluster's nodes admit only the members of its application security group. Pass the cluster's applicationSecurityGroupId output here.";
    return [{ path: ["azure", "applicationSecurityGroupId"], message }];
  },
};
