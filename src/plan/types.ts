import type { ResolvedKubelet } from "../kubelet";
import type { Hardening, TaintArgs, WindowsVersion } from "../description/args";
import type { Os } from "../support/node-paths";
import type { ControlPlanePlan } from "./control-plane";
import type { DomainPlan } from "./domain";
import type { ImagesPlan } from "./images";

export type Role = "controlPlane" | "agent";

export interface ServicePlan {
  readonly name: "containerd" | "kubelet" | "csiproxy";
  readonly dependsOn: readonly string[];
  /** A node adds the proxy's account to it, and the API's address where a plan cannot know that. */
  readonly environment: Readonly<Record<string, string>>;
}

export type DownloadName =
  | "containerd"
  | "runc"
  | "cni-plugins"
  | "kubelet"
  | "kubeadm"
  | "kubectl"
  | "kube-log-runner"
  | "csi-proxy"
  | "rclone"
  | "acr-credential-provider";

/** A program that a node needs. It has either `sha256` or `sha256Url`. */
export interface Download {
  readonly name: DownloadName;
  /** Without a leading "v". Absent when only the digest identifies the file. */
  readonly version?: string;
  /** Whether any copy that the image holds will do. Otherwise it must be this version, or come from this file. */
  readonly anyVersion: boolean;
  readonly url: string;
  readonly format: "binary" | "tar.gz" | "zip";
  readonly sha256?: string;
  /** A file that holds the digest alone, or lines of a digest and a file name. */
  readonly sha256Url?: string;
}

export interface Step {
  readonly name: string;
  readonly script: string;
  readonly timeoutSeconds: number;
}

export interface WindowsPlan {
  readonly version: WindowsVersion;
  /** The value of the `node.kubernetes.io/windows-build` label, such as 10.0.20348. */
  readonly build: string;
  readonly automaticUpdates: boolean;
  readonly openSsh: boolean;
  /** The range of NodePorts that the firewall opens, as FIRST-LAST. Absent for Kubernetes' default. */
  readonly nodePorts?: string;
}

/** What a node must set up for itself where no cloud does it. */
export interface GuestPlan {
  /** Of the node's static `address`. Absent with DHCP. */
  readonly prefixLength?: number;
  readonly gateway?: string;
  /** With DHCP, an empty list leaves the choice to it. */
  readonly dnsServers: readonly string[];
  readonly searchDomains?: readonly string[];
  /** On masters, which hold the API's address between them. */
  readonly kubeVipImage?: string;
}

/** Everything about one node that is known before any resource exists. Plain JSON, with no secret. */
export interface NodePlan {
  /** The name of the VM, the computer and the Node. */
  readonly name: string;
  /** Absent for a platform that tells its nodes by their other fields, in `recognises`. */
  readonly platform?: string;
  readonly pool: string;
  readonly index: number;
  readonly role: Role;
  readonly os: Os;
  readonly zone?: string;
  /** Present when the description decides it. */
  readonly address?: string;
  readonly kubernetesVersion: string;
  /** All of the user's labels, including those that a kubelet may not set. */
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly TaintArgs[];
  /** Its platform may take the machine away at any time. */
  readonly preemptible?: boolean;
  readonly kubelet: ResolvedKubelet;
  readonly services: readonly ServicePlan[];
  readonly downloads: readonly Download[];
  readonly pauseImage: string;
  /** The user's additions to containerd's configuration. */
  readonly containerd: Readonly<Record<string, unknown>>;
  /** The size of the disk that the node formats for containerd. */
  readonly containerdDiskSizeGb?: number;
  readonly admin: { readonly username: string; readonly sshPublicKeys: readonly string[] };
  /** On Linux, the least value of each of these kernel parameters. */
  readonly kernelMinimums?: Readonly<Record<string, number>>;
  /** On Linux, kernel parameters that must have just these values before the kubelet starts. */
  readonly kernelValues?: Readonly<Record<string, number>>;
  /** On Linux, the systemd slices that must exist by then. */
  readonly slices?: readonly string[];
  /** The kubelet and the control plane already hold their part of it. This is for the files of a Linux host. */
  readonly hardening?: Hardening;
  readonly images?: ImagesPlan;
  /** One PEM certificate each. */
  readonly trustedCertificates?: readonly string[];
  readonly steps?: { readonly beforeJoin: readonly Step[]; readonly afterJoin: readonly Step[] };
  readonly domain?: DomainPlan;
  readonly controlPlane?: ControlPlanePlan;
  readonly windows?: WindowsPlan;
  readonly guest?: GuestPlan;
}
