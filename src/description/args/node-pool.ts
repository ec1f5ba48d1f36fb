// Arguments of the components that add one pool to a cluster that exists.
import type { Input } from "@pulumi/pulumi";
import type { NetworkArgs, NodeSettingsArgs } from "./index";
import type { AzureCloud, AzurePoolArgs } from "../../platforms/azure/description/args";
import type { VCenterArgs, VSpherePoolArgs } from "../../platforms/vsphere/description/args";

export interface NodePoolArgs extends NodeSettingsArgs {
  /** The pool's name: up to 24 lower-case letters, digits and hyphens. It cannot change. */
  name: string;
  /** The cluster to join, which kubeadm must have built. */
  cluster: JoinedClusterArgs;
  /** The cluster's own ranges and DNS domain. A value that it does not have is refused. */
  network?: NetworkArgs;
}

export interface JoinedClusterArgs {
  /** The cluster's name, which starts the names of the pool's nodes. */
  name: string;
  /** The text of an administrator's kubeconfig, with a client certificate or a token. Nodes use its address too. Secret. */
  kubeconfig: Input<string>;
  /**
   * Whether the cluster runs an external cloud controller, for which new nodes then wait.
   * @default true
   */
  cloudController?: boolean;
  /**
   * Whether the cluster has a CNI for these nodes. Set false if you install it afterwards: `pulumi up` then does not
   * wait for the nodes' network.
   * @default true
   */
  hasCni?: boolean;
  /**
   * Whether something in the cluster approves the kubelets' serving certificates.
   * @default false
   */
  servingCertificateApprover?: boolean;
}

export interface AzureNodePoolArgs extends NodePoolArgs {
  /** Where on Azure the nodes are. An `AzureCluster` has outputs of the same names. */
  azure: AzureNodePoolPlaceArgs;
  /** The nodes. */
  pool: AzurePoolArgs;
}

export interface AzureNodePoolPlaceArgs {
  /** The subnet's region, such as `westeurope`. */
  location: string;
  /**
   * The cloud that the azure-native provider is set to.
   * @default "AzurePublicCloud"
   */
  cloud?: AzureCloud;
  /** The resource group in which the cluster's cloud controller looks for machines. */
  resourceGroupName: Input<string>;
  /** The id of a subnet that reaches the other nodes, the API, and the internet or your mirror. */
  subnetId: Input<string>;
  /**
   * The id of an application security group for the network interfaces. Required to join an `AzureCluster`.
   * @default none
   */
  applicationSecurityGroupId?: Input<string>;
  /**
   * The id of a network security group for the network interfaces.
   * @default none: only the subnet's applies
   */
  networkSecurityGroupId?: Input<string>;
  /**
   * The id of a user-assigned managed identity for the machines.
   * @default none
   */
  agentIdentityId?: Input<string>;
  /**
   * Lets the kubelets pull from Azure Container Registry as `agentIdentityId`, which must have AcrPull there. It needs
   * the digest of `acr-credential-provider` in `checksums`.
   * @default false
   */
  acrCredentialProvider?: boolean;
  /**
   * Lets the machines send and receive pods' packets unwrapped, which a CNI without an overlay needs.
   * @default false
   */
  ipForwarding?: boolean;
  /** Tags of every resource but the Run Commands. */
  tags?: Record<string, string>;
}

export interface VSphereNodePoolArgs extends NodePoolArgs {
  /** The vCenter, and where in it the nodes are. */
  vsphere: VCenterArgs;
  /** The nodes. */
  pool: VSpherePoolArgs;
}
