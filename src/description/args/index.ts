// Arguments that are the same on every platform. Pulumi's component analyzer reads these types and the
// platforms', so they hold no unions, inline objects, utility types or readonly arrays.
import type { AddonsArgs, ClusterDnsArgs, KubeProxyArgs } from "./addons";
import type { AccessSettingsArgs } from "./control-plane";
import type { NodeSettingsArgs } from "./node";
import type { EtcdSnapshotsArgs } from "./snapshots";

export * from "./addons";
export * from "./control-plane";
export * from "./domain";
export * from "./egress";
export * from "./group";
export * from "./node";
export * from "./snapshots";

export interface ClusterArgs extends NodeSettingsArgs, AccessSettingsArgs {
  /** The cluster's name, which starts the names of its nodes: up to 32 lower-case letters, digits and hyphens. */
  name: string;
  /** Address ranges and the cluster's DNS domain. */
  network?: NetworkArgs;
  /** kube-proxy on Linux nodes. */
  kubeProxy?: KubeProxyArgs;
  /** The cluster's DNS server. */
  coreDns?: ClusterDnsArgs;
  /** Networking, the cloud controller and storage. */
  addons?: AddonsArgs;
  /** The snapshots of etcd, and the store that keeps them outside the cluster. */
  etcdSnapshots?: EtcdSnapshotsArgs;
  /**
   * Replaces every master, and restores the cluster from a snapshot. The restore runs once. Afterwards you may keep
   * this field or remove it.
   * @default none
   */
  restore?: RestoreArgs;
}

export interface NetworkArgs {
  /**
   * The range of the nodes' addresses. With your own subnet, that subnet's range.
   * @default "10.240.0.0/16"
   */
  nodeCidr?: string;
  /**
   * The range of the pods' addresses.
   * @default "10.244.0.0/16"
   */
  podCidr?: string;
  /**
   * The range of the Services' addresses.
   * @default "10.96.0.0/12"
   */
  serviceCidr?: string;
  /**
   * The address of the `kube-dns` Service.
   * @default the service range's base plus 10
   */
  dnsServiceIp?: string;
  /**
   * The DNS domain of Services and pods.
   * @default "cluster.local"
   */
  clusterDomain?: string;
}

export interface RestoreArgs {
  /** The name of a snapshot in the cluster's store, as `hybrid-k8s snapshots` lists it. */
  snapshot: string;
  /**
   * Raise it to restore the same snapshot once more.
   * @default 0
   */
  revision?: number;
}
