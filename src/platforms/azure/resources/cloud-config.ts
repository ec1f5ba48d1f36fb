import { Secret } from "@pulumi/kubernetes/core/v1";
import * as pulumi from "@pulumi/pulumi";

/** Where the cluster is in Azure, as its controllers need to know. */
export interface AzureCloudFacts {
  /** AzurePublicCloud, AzureUSGovernment or AzureChinaCloud. */
  readonly cloud: pulumi.Input<string>;
  readonly tenantId: pulumi.Input<string>;
  readonly subscriptionId: pulumi.Input<string>;
  readonly resourceGroup: pulumi.Input<string>;
  readonly location: pulumi.Input<string>;
  readonly vnetName: pulumi.Input<string>;
  readonly vnetResourceGroup: pulumi.Input<string>;
  readonly subnetName: pulumi.Input<string>;
  /** The agents' security group, in `resourceGroup`. The cloud controller adds rules for Services to it. */
  readonly securityGroupName: pulumi.Input<string>;
  /** The managed identity that only the masters hold. */
  readonly identityClientId: pulumi.Input<string>;
  /** The standby service's identity, if the cluster has that service. */
  readonly standbyClientId?: pulumi.Input<string>;
}

export const cloudConfigSecretName = "azure-cloud-provider";

/** The contents of azure.json. It holds no credential: tokens come from the VM's identity. */
export const cloudConfig = (facts: AzureCloudFacts) => ({
  cloud: facts.cloud,
  tenantId: facts.tenantId,
  subscriptionId: facts.subscriptionId,
  resourceGroup: facts.resourceGroup,
  location: facts.location,
  vnetName: facts.vnetName,
  vnetResourceGroup: facts.vnetResourceGroup,
  subnetName: facts.subnetName,
  securityGroupName: facts.securityGroupName,
  securityGroupResourceGroup: facts.resourceGroup,
  useManagedIdentityExtension: true,
  userAssignedIdentityID: facts.identityClientId,
  useInstanceMetadata: true,
  // The default is scale sets.
  vmType: "standard",
  loadBalancerSku: "standard",
  // By default the controller adds NICs to its backend pools by editing them. Pulumi's next update of a NIC would undo
  // that, and drop the node from every Service.
  loadBalancerBackendPoolConfigurationType: "nodeIP",
  // Outbound traffic leaves by the NAT gateway, whose address the API's allow-list admits.
  disableOutboundSNAT: true,
});

export function createCloudConfig(name: string, facts: AzureCloudFacts, opts: pulumi.CustomResourceOptions): Secret {
  return new Secret(
    `${name}-cloud-config`,
    {
      metadata: { name: cloudConfigSecretName, namespace: "kube-system" },
      stringData: { "cloud-config": pulumi.jsonStringify(cloudConfig(facts)) },
    },
    opts,
  );
}
