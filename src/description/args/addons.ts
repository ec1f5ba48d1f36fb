// Arguments of what runs in the cluster.
import type { Input } from "@pulumi/pulumi";
import type { TaintEffect } from "./group";
import type { FreeForm } from "./node";

export const TolerationOperator = { Equal: "Equal", Exists: "Exists" } as const;
export type TolerationOperator = (typeof TolerationOperator)[keyof typeof TolerationOperator];

export interface TolerationArgs {
  /** The taint's key. Without one, `Exists` tolerates every taint. */
  key?: string;
  /**
   * How the value is compared.
   * @default "Equal"
   */
  operator?: TolerationOperator;
  /** The taint's value. */
  value?: string;
  /**
   * The effect to tolerate.
   * @default all
   */
  effect?: TaintEffect;
  /**
   * How long the pod stays on a node with a `NoExecute` taint.
   * @default for ever
   */
  tolerationSeconds?: number;
}

export interface ClusterDnsArgs {
  /**
   * How many CoreDNS pods run.
   * @default 2
   */
  replicas?: number;
  /** Labels that its nodes must have, beside `kubernetes.io/os: linux`. */
  nodeSelector?: Record<string, string>;
  /** Taints to tolerate, beside the control plane's and `CriticalAddonsOnly`. */
  tolerations?: TolerationArgs[];
  /**
   * DNS servers for names outside the cluster, each `ADDRESS` or `ADDRESS:PORT`.
   * @default the node's own
   */
  forwarders?: string[];
  /** DNS servers for particular domains, keyed by domain. */
  stubDomains?: Record<string, string[]>;
  /**
   * The container image.
   * @default the release that kubeadm pairs with the Kubernetes version
   */
  image?: string;
}

/** Arguments of a `CoreDns` on a cluster of your own. */
export interface CoreDnsArgs extends ClusterDnsArgs {
  /** The address of the `kube-dns` Service: the kubelets' `clusterDNS`. */
  serviceIp: Input<string>;
  /**
   * The cluster's DNS domain.
   * @default "cluster.local"
   */
  clusterDomain?: string;
}

export interface KubeProxyArgs {
  /** Fields of KubeProxyConfiguration (kubeproxy.config.k8s.io/v1alpha1), for the Linux nodes. */
  config?: FreeForm;
}

export interface ChartAddonArgs {
  /**
   * Set false to leave this add-on out, or to install your own.
   * @default true
   */
  enabled?: boolean;
  /**
   * The chart's version. For vSphere's disk driver, which has no chart, the driver's.
   * @default fixed for each Kubernetes minor
   */
  version?: string;
  /** Helm values, merged over the package's key by key. vSphere's disk driver takes none. */
  values?: FreeForm;
}

export interface StandbyArgs {
  /**
   * Installs the service. Set true if the only pools with `autoscale` or `repair` are separate node pool components.
   * @default true if a pool of the cluster has `autoscale` or `repair`
   */
  enabled?: boolean;
  /**
   * An image with Node.js 20 or later on its `PATH`, in which the service runs.
   * @default a fixed release of Docker's official image
   */
  image?: string;
  /**
   * The cluster-autoscaler's image.
   * @default a fixed release for each Kubernetes minor
   */
  autoscalerImage?: string;
  /**
   * Flags of the cluster-autoscaler, such as `scale-down-unneeded-time: 30m`. Dashes are optional. A list repeats its
   * flag.
   */
  autoscalerFlags?: FreeForm;
}

export interface MetricsServerArgs {
  /**
   * Installs metrics-server, and gives each kubelet a serving certificate that it can verify. Turning this on or off
   * restarts every kubelet in turn, with no drain.
   * @default false
   */
  enabled?: boolean;
  /**
   * The chart's version: 3.13.0 or later.
   * @default fixed for each Kubernetes minor
   */
  version?: string;
  /** Helm values, merged over the package's key by key. */
  values?: FreeForm;
}

export interface WindowsKubeProxyArgs {
  /**
   * Runs kube-proxy on Windows nodes. The default image works with Calico only.
   * @default on when Calico is
   */
  enabled?: boolean;
  /**
   * The HostProcess image.
   * @default SIG Windows' image for the Kubernetes version
   */
  image?: string;
}

export interface OsPoliciesArgs {
  /**
   * Refuses a pod, or a workload's template, whose `spec.os` contradicts its node selector.
   * @default true
   */
  refuseMismatch?: boolean;
  /**
   * Gives a pod that has `spec.os` the node selector of that system, and on Windows the toleration of the default taint.
   * @default on from Kubernetes 1.36
   */
  deriveSelector?: boolean;
}

export interface GmsaArgs {
  /**
   * Installs the GMSACredentialSpec definition and its admission webhook.
   * @default false
   */
  enabled?: boolean;
  /**
   * The webhook's image.
   * @default SIG Windows' release 0.13.0
   */
  image?: string;
  /** Credential specs, keyed by the name that a pod gives as `gmsaCredentialSpecName`. */
  credentialSpecs?: Record<string, CredentialSpecArgs>;
}

export interface CredentialSpecArgs {
  /** The name of the group managed service account, without its `$`. */
  account: string;
  /** The domain's DNS name: `DNSRoot` of `Get-ADDomain`. */
  domain: string;
  /**
   * The DNS name of the domain's forest.
   * @default the domain's
   */
  forest?: string;
  /** The domain's `NetBIOSName`. */
  netbiosName: string;
  /** The domain's `ObjectGUID`. */
  guid: string;
  /** The domain's `DomainSID`. */
  sid: string;
  /** The service accounts whose pods may use it, each as `NAMESPACE/NAME`. They need not exist yet. */
  serviceAccounts?: string[];
}

export interface AddonsArgs {
  /** Calico with VXLAN, on Linux and Windows. Without it, nodes are not Ready until you install a CNI. */
  calico?: ChartAddonArgs;
  /** kube-proxy for Windows nodes. */
  windowsKubeProxy?: WindowsKubeProxyArgs;
  /** The platform's cloud controller, which gives nodes their addresses and zones. */
  cloudController?: ChartAddonArgs;
  /** The platform's disk CSI driver, with a default StorageClass. */
  diskCsi?: ChartAddonArgs;
  /** Admission policies that keep pods on nodes of their own system. */
  osPolicies?: OsPoliciesArgs;
  /** Group managed service accounts for Windows pods. */
  gmsa?: GmsaArgs;
  /** metrics-server, for `kubectl top` and the HorizontalPodAutoscaler. */
  metricsServer?: MetricsServerArgs;
  /** The cluster-autoscaler, and the service that starts and stops VMs for it and for repair. */
  standby?: StandbyArgs;
  /**
   * Set true if you run your own approver of kubelet serving certificates, as `serverTLSBootstrap` needs. The masters
   * then stop approving them for `metricsServer`.
   * @default false
   */
  servingCertificateApprover?: boolean;
}
