// Arguments of the components that add one pool to a cluster that exists.
import type { Input } from "@pulumi/pulumi";
import type { NetworkArgs, NodeSettingsArgs } from "./index";

export interface NodePoolArgs extends NodeSettingsArgs {
  /** The pool's name: up to 24 lower-case letters, digits and hyphens. It cannot change. */
  name: string;
  /** The cluster to join, which kubeadm must have built. */
  cluster: JoinedClusterArgs;
  /**
   * The ranges and DNS domain of the cluster that the pool joins. Values that differ from the cluster's are refused.
   */
  network?: NetworkArgs;
}

export interface JoinedClusterArgs {
  /** The cluster's name, which starts the names of the pool's nodes. */
  name: string;
  /** The text of an administrator's kubeconfig, with a client certificate or a token. Nodes use its address too. Secret. */
  kubeconfig: Input<string>;
  /**
   * Whether the cluster runs an external cloud controller. If so, a new node stays tainted until that has initialised
   * it.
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
   * Whether the cluster has `addons.metricsServer`. Without this, the pool's nodes and pods have no metrics.
   * @default false
   */
  metricsServer?: boolean;
  /**
   * Whether something in the cluster approves the kubelets' serving certificates.
   * @default false
   */
  servingCertificateApprover?: boolean;
  /**
   * The API server's `service-node-port-range`, which the firewall of Windows nodes then opens.
   * @default 30000-32767
   */
  nodePortRange?: string;
}
