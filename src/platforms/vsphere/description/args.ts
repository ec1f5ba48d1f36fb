import type { Input } from "@pulumi/pulumi";
import type { ClusterArgs, ControlPlaneSettingsArgs, NodeGroupArgs, PoolArgs } from "../../../description/args";
import type { NodePoolArgs } from "../../../description/args/node-pool";

export const VSphereFirmware = { Bios: "bios", Efi: "efi" } as const;
export type VSphereFirmware = (typeof VSphereFirmware)[keyof typeof VSphereFirmware];

export const VSphereScsiType = { Paravirtual: "pvscsi", LsiLogic: "lsilogic", LsiLogicSas: "lsilogic-sas" } as const;
export type VSphereScsiType = (typeof VSphereScsiType)[keyof typeof VSphereScsiType];

export interface VSphereClusterArgs extends ClusterArgs {
  /** The vCenter, and where in it the cluster is. */
  vsphere: VSphereArgs;
  /** The Linux masters, which need `addresses`. */
  controlPlane: VSphereControlPlaneArgs;
  /** Agent pools, keyed by name: up to 24 lower-case letters, digits and hyphens. */
  pools?: Record<string, VSpherePoolArgs>;
}

export interface VSphereAccountArgs {
  /** The account, as `user@domain` or `domain\user`. */
  username: Input<string>;
  /** Its password. Secret. */
  password: Input<string>;
}

export interface VCenterArgs extends VSphereAccountArgs {
  /** vCenter's host name or IPv4 address. */
  server: string;
  /**
   * vCenter's HTTPS port.
   * @default 443
   */
  port?: number;
  /**
   * Stops Pulumi, the drivers and the standby service from verifying vCenter's certificate.
   * @default false
   */
  insecure?: boolean;
  /** The datacenter's name. */
  datacenter: string;
  /** The compute cluster of nodes that have no zone. */
  computeCluster: string;
  /** The datastore of the system disks. */
  datastore: string;
  /** The port group of the nodes. */
  network: string;
  /**
   * An existing resource pool, as a path below the compute cluster.
   * @default the compute cluster's root pool
   */
  resourcePool?: string;
  /**
   * An existing VM folder, as a path below the datacenter.
   * @default the datacenter's root folder
   */
  folder?: string;
  /** What nodes are cloned from, unless their pool has its own `template`. */
  templates?: VSphereTemplatesArgs;
  /**
   * The library whose items the templates name.
   * @default none: templates are in the inventory
   */
  contentLibrary?: VSphereContentLibraryArgs;
  /** The default gateway of nodes with static addresses. */
  gateway: string;
  /** The nodes' DNS servers. Linux pods get only the first three. */
  dnsServers: string[];
  /**
   * Up to six DNS domains that nodes try for a short name. Ubuntu resolves a name under `.local`, such as a mirror's or
   * a proxy's, only if its domain is here. A change replaces every VM.
   * @default none, or what DHCP gives
   */
  searchDomains?: string[];
  /** The name of the datacenter's tag in `regionCategory`, for the `nodes` output. */
  region?: string;
  /** Zones that pools can be spread over, keyed by the name of their tag in `zoneCategory`. */
  zones?: Record<string, VSphereZoneArgs>;
}

export interface VSphereArgs extends VCenterArgs {
  /** A free address in the masters' subnet, at which the API answers. */
  controlPlaneVip: string;
  /**
   * The account of the cloud provider and the CSI driver, which is stored in the cluster.
   * @default the account that creates the VMs
   */
  driverAccount?: VSphereAccountArgs;
  /**
   * The account with which autoscaling and repair start and stop VMs, which is stored in the cluster.
   * @default the drivers' account, with a warning
   */
  standbyAccount?: VSphereAccountArgs;
  /**
   * The authority, in PEM, by which the drivers and the standby service verify vCenter. Pulumi itself uses its host's trust store.
   * @default the public authorities
   */
  caCertificate?: string;
  /** The SHA-1 or SHA-256 thumbprint of vCenter's certificate, in place of `caCertificate`. */
  thumbprint?: string;
  /**
   * Free addresses for LoadBalancer Services, each single or a range `a-b`.
   * @default none: such Services stay pending
   */
  loadBalancerAddresses?: string[];
  /**
   * The image of kube-vip, which holds the addresses of the API and of Services.
   * @default a fixed 1.x release
   */
  kubeVipImage?: string;
  /** The tag category that gives nodes their region label. Comes with `zoneCategory`. */
  regionCategory?: string;
  /** The tag category that gives nodes their zone label. Comes with `regionCategory`. */
  zoneCategory?: string;
}

export interface VSphereTemplatesArgs {
  /** The name or inventory path of the template for masters and Linux agents. */
  linux?: string;
  /** The same, for Windows agents. */
  windows?: string;
}

/** vCenter does not tell an item's hardware before it is deployed, so it is stated here. Items have one disk. */
export interface VSphereContentLibraryArgs {
  /** The library's name. */
  name: string;
  /**
   * The firmware that the items were installed with.
   * @default "efi"
   */
  firmware?: VSphereFirmware;
  /**
   * The items' disk controller.
   * @default "pvscsi"
   */
  scsiType?: VSphereScsiType;
}

/** A pool's value wins over its zone's, and that over the `vsphere` block's. */
export interface VSpherePlacementArgs {
  /** The datastore of the system disks. */
  datastore?: string;
  /** The port group. */
  network?: string;
  /** An existing resource pool, as a path below the compute cluster. */
  resourcePool?: string;
  /**
   * The port group's range, inside `network.nodeCidr`. Comes with `gateway`.
   * @default network.nodeCidr
   */
  subnet?: string;
  /** The default gateway of static addresses here. */
  gateway?: string;
}

export interface VSphereZoneArgs extends VSpherePlacementArgs {
  /** The compute cluster that carries the zone's tag. */
  computeCluster: string;
}

export interface VSphereMachineArgs extends VSpherePlacementArgs {
  /**
   * Virtual CPUs.
   * @default 2 on Linux, 4 on Windows
   */
  cpus?: number;
  /**
   * Memory.
   * @default 8192 on Linux, 16384 on Windows
   */
  memoryMb?: number;
  /**
   * Static addresses, each single or a range `a-b`. Nodes take them in order, so add new ones at the end.
   * @default DHCP, which masters cannot use
   */
  addresses?: string[];
  /**
   * An existing VM folder.
   * @default vsphere.folder
   */
  folder?: string;
  /**
   * What these nodes are cloned from.
   * @default the template in `vsphere.templates` for their operating system
   */
  template?: string;
  /**
   * The library that holds these nodes' template.
   * @default vsphere.contentLibrary
   */
  contentLibrary?: VSphereContentLibraryArgs;
  /**
   * The CPU time that each VM is guaranteed, over all its CPUs. It changes in place.
   * @default 0
   */
  cpuReservationMhz?: number;
  /**
   * The memory that each VM is guaranteed, up to `memoryMb`. It changes in place.
   * @default 0
   */
  memoryReservationMb?: number;
  /**
   * How many of the `cpus` share a socket. A change replaces the nodes.
   * @default 1
   */
  coresPerSocket?: number;
  /**
   * The name of an existing VM storage policy, for each VM and its own disks. A change replaces the nodes.
   * @default the template's, or the datastore's
   */
  storagePolicy?: string;
  /**
   * UEFI secure boot, which needs a template with EFI. A change replaces the nodes.
   * @default the template's setting; off for a library's item
   */
  secureBoot?: boolean;
  /**
   * The names of existing tags, keyed by their category. They change in place, and other tags on these VMs may be
   * removed.
   * @default none, and Pulumi leaves the VMs' tags alone
   */
  tags?: Record<string, string[]>;
  /** Advanced settings of each VM. They show in plans, so they must hold no secret. A change replaces the nodes. */
  extraConfig?: Record<string, string>;
}

export interface VSphereControlPlaneArgs extends NodeGroupArgs, ControlPlaneSettingsArgs, VSphereMachineArgs {
  /**
   * The number of masters: 1, 3 or 5. With one, the API is down whenever that master is.
   * @default 1
   */
  count?: number;
}

export interface VSpherePoolArgs extends PoolArgs, VSphereMachineArgs {
  /**
   * Has DRS keep these nodes on different hosts. It changes in place. The masters always have such a rule.
   * @default false
   */
  antiAffinity?: boolean;
}

export interface VSphereNodePoolArgs extends NodePoolArgs {
  /** The vCenter, and where in it the nodes are. */
  vsphere: VCenterArgs;
  /** The nodes. */
  pool: VSpherePoolArgs;
}
