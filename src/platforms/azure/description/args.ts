import type { Input } from "@pulumi/pulumi";
import type { ClusterArgs, ControlPlaneSettingsArgs, NodeGroupArgs, PoolArgs } from "../../../description/args";
import type { NodePoolArgs } from "../../../description/args/node-pool";
import type { AzureWorkloadIdentityArgs } from "./workload-identity-args";

export const ApiAccess = { Public: "public", Private: "private" } as const;
export type ApiAccess = (typeof ApiAccess)[keyof typeof ApiAccess];

export const AzureCloud = {
  Public: "AzurePublicCloud",
  UsGovernment: "AzureUSGovernmentCloud",
  China: "AzureChinaCloud",
} as const;
export type AzureCloud = (typeof AzureCloud)[keyof typeof AzureCloud];

export const AzureDiskType = {
  Standard: "Standard_LRS",
  StandardSsd: "StandardSSD_LRS",
  Premium: "Premium_LRS",
  StandardSsdZoned: "StandardSSD_ZRS",
  PremiumZoned: "Premium_ZRS",
} as const;
export type AzureDiskType = (typeof AzureDiskType)[keyof typeof AzureDiskType];

export interface AzureClusterArgs extends ClusterArgs {
  /** Where on Azure the cluster is, and who may reach it. */
  azure: AzureArgs;
  /** The Linux masters. */
  controlPlane?: AzureControlPlaneArgs;
  /** Agent pools, keyed by name: up to 24 lower-case letters, digits and hyphens. */
  pools?: Record<string, AzurePoolArgs>;
}

export interface AzureArgs {
  /** The region, such as `westeurope`. */
  location: string;
  /**
   * The cloud that the azure-native provider is set to.
   * @default "AzurePublicCloud"
   */
  cloud?: AzureCloud;
  /**
   * An existing resource group. The control plane gets rights over the networks and machines in it.
   * @default a new group
   */
  resourceGroupName?: Input<string>;
  /**
   * The id of an existing subnet, which needs its own outbound route to the internet or your mirror.
   * @default a new virtual network with a NAT gateway
   */
  subnetId?: Input<string>;
  /**
   * With `subnetId`, the public address that the subnet's outbound traffic comes from, such as its NAT gateway's.
   * Nodes reach a public API from it, so it is admitted beside `apiAllowedCidrs`.
   * @default none
   */
  outboundAddress?: Input<string>;
  /**
   * Whether the API's load balancer has a public address, or one in the nodes' subnet.
   * @default "public"
   */
  apiAccess?: ApiAccess;
  /**
   * Ranges that may reach the API, beside the nodes. Include the address that runs `pulumi up`.
   * @default the internet, with a warning, or the virtual network when the API is private
   */
  apiAllowedCidrs?: string[];
  /**
   * Private ranges that may reach SSH and remote desktop on the nodes, such as a bastion's subnet.
   * @default none
   */
  adminAllowedCidrs?: string[];
  /**
   * Resource ids of Azure container registries, each under a name of your choice. The nodes' identities get AcrPull on them.
   * @default none
   */
  containerRegistryIds?: Record<string, Input<string>>;
  /**
   * Lets the kubelets pull from Azure Container Registry with their machine's identity. It needs the digests of
   * `acr-credential-provider` in `checksums`.
   * @default true if there are `containerRegistryIds`
   */
  acrCredentialProvider?: boolean;
  /**
   * Lets pods sign in to Entra ID with their service accounts' tokens.
   * @default off
   */
  workloadIdentity?: AzureWorkloadIdentityArgs;
  /**
   * A Blob container of yours, to which the masters send etcd's snapshots, encrypted. Their identity gets a role on it.
   * @default none: without a store, snapshots stay on the masters
   */
  snapshotContainer?: AzureSnapshotContainerArgs;
  /**
   * The id of a custom role that the standby service gets on each VM with `autoscale` or `repair`. It must allow reading,
   * starting, restarting, deallocating and powering off a VM.
   * @default the built-in role Desktop Virtualization Power On Off Contributor
   */
  standbyRoleId?: Input<string>;
  /**
   * Asks Azure about sizes, images, quotas and the subnet before any machine is built or replaced, and refuses what would fail.
   * @default true
   */
  preflight?: boolean;
  /** Tags of every resource but the Run Commands. */
  tags?: Record<string, string>;
}

export interface AzureSnapshotContainerArgs {
  /** The resource id of the storage account. Keep it outside the cluster's stack and resource group. */
  storageAccountId: string;
  /** The name of a container that exists in it. */
  name: string;
}

/** Either `id`, or `publisher`, `offer` and `sku`. */
export interface AzureImageArgs {
  /** The id of a gallery image, a gallery image version or a managed image. Shared and community galleries work too. */
  id?: Input<string>;
  /** The marketplace publisher. */
  publisher?: string;
  /** The marketplace offer. */
  offer?: string;
  /** The marketplace SKU. */
  sku?: string;
  /**
   * The marketplace version.
   * @default "latest"
   */
  version?: string;
  /**
   * Set true for a marketplace image that has a purchase plan, whose terms you have accepted.
   * @default false
   */
  purchasePlan?: boolean;
}

export interface AzureMachineArgs {
  /**
   * The VM size. It must be x86-64.
   * @default "Standard_D2s_v5" on Linux, "Standard_D4s_v5" on Windows
   */
  vmSize?: string;
  /**
   * The image to boot.
   * @default Ubuntu 24.04, or Windows Server Core of the pool's `windowsVersion`
   */
  image?: AzureImageArgs;
  /**
   * The storage of the system disk, and of the disk for containerd.
   * @default "Premium_LRS" where the size supports it, otherwise "StandardSSD_LRS"; "Standard_LRS" under an ephemeral disk
   */
  osDiskType?: AzureDiskType;
  /**
   * Boots with Secure Boot and a virtual TPM. The size and the image must support it. A change replaces the nodes.
   * @default false
   */
  trustedLaunch?: boolean;
  /**
   * Encrypts temporary disks and disk caches too. The subscription needs the feature `EncryptionAtHost`. A change
   * replaces the nodes.
   * @default false
   */
  encryptionAtHost?: boolean;
  /**
   * The id of a disk encryption set, whose key encrypts the system disk and the disk for containerd. A change replaces
   * the nodes.
   * @default none, so Azure manages the keys
   */
  diskEncryptionSetId?: Input<string>;
  /**
   * Gives each machine direct access to its host's network card. A change replaces the nodes and their addresses.
   * @default false
   */
  acceleratedNetworking?: boolean;
  /**
   * Ids of user-assigned managed identities that the machines get beside the cluster's own. It changes in place.
   * @default none
   */
  identityIds?: Input<string>[];
  /**
   * The id of a capacity reservation group with a reservation for this size in each of the zones. A change replaces
   * the nodes.
   * @default none
   */
  capacityReservationGroupId?: Input<string>;
  /** Tags of these machines, merged over `azure.tags`. */
  tags?: Record<string, string>;
}

export interface AzureControlPlaneArgs extends NodeGroupArgs, ControlPlaneSettingsArgs, AzureMachineArgs {
  /**
   * The number of masters: 1, 3 or 5. With one, the API is down whenever that master is.
   * @default 1
   */
  count?: number;
}

export interface AzurePoolArgs extends PoolArgs, AzureMachineArgs {
  /**
   * Uses spot machines, which Azure may stop at 30 seconds' notice.
   * @default false
   */
  spot?: boolean;
  /**
   * The most to pay for a spot machine, in US dollars an hour.
   * @default the regular price
   */
  spotMaxPrice?: number;
  /**
   * Uses your own Windows Server licences, under Azure Hybrid Benefit. It changes in place. To stop, set it to false:
   * removing it leaves the machines as they are.
   * @default false for a new machine
   */
  hybridBenefit?: boolean;
  /**
   * Keeps the system disk on the host's local storage, which must hold `osDiskSizeGb`. A change replaces the nodes.
   * @default false
   */
  ephemeralOsDisk?: boolean;
  /**
   * The name of another subnet in the virtual network of `azure.subnetId`. It needs its own outbound route. A change
   * replaces the nodes.
   * @default the subnet of `azure.subnetId`
   */
  subnetName?: string;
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
   * The principal id of the cluster's standby service, which gets a role on each VM. Required with `autoscale` or `repair`.
   * @default none
   */
  standbyPrincipalId?: Input<string>;
  /**
   * The id of a custom role that the standby service gets on each VM with `autoscale` or `repair`. It must allow reading,
   * starting, restarting, deallocating and powering off a VM.
   * @default the built-in role Desktop Virtualization Power On Off Contributor
   */
  standbyRoleId?: Input<string>;
  /**
   * Lets the kubelets pull from Azure Container Registry as `agentIdentityId`, which must have AcrPull there. It needs
   * the digest of `acr-credential-provider` in `checksums`.
   * @default false
   */
  acrCredentialProvider?: boolean;
  /**
   * Turns on IP forwarding on the network interfaces, which a CNI without an overlay needs.
   * @default false
   */
  ipForwarding?: boolean;
  /**
   * Asks Azure about sizes, images, quotas and the subnet before any machine is built or replaced, and refuses what would fail.
   * @default true
   */
  preflight?: boolean;
  /** Tags of every resource but the Run Commands. */
  tags?: Record<string, string>;
}
