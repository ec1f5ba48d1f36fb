// Arguments that say what runs on a node, and how it is changed.
import type { Input, Inputs } from "@pulumi/pulumi";
import type { MirrorArgs, ProxyArgs, RegistryArgs } from "./egress";

/** Another program's settings. Pulumi's analyzer refuses `unknown`, so this is Pulumi's own untyped map. */
export type FreeForm = Inputs;

export const Hardening = { None: "none", Cis: "cis" } as const;
export type Hardening = (typeof Hardening)[keyof typeof Hardening];

/** The settings that concern nodes only. A node pool in another program takes them too. */
export interface NodeSettingsArgs {
  /** A release from 1.33 to 1.37, such as 1.34.3. Required, so that a package update never upgrades a cluster. */
  kubernetesVersion: string;
  /** The administrator's account on every node. */
  admin: AdminArgs;
  /**
   * Applies settings of the CIS Kubernetes Benchmark to every node, in place. Your own settings override them. Set it
   * on the cluster before you set it on its node pool components.
   * @default "none"
   */
  hardening?: Hardening;
  /** Kubelet settings for every node. A pool's own settings win, key by key. */
  kubelet?: KubeletArgs;
  /** containerd settings for every node of each system. */
  containerd?: ContainerdArgs;
  /** Settings for every Windows node. */
  windows?: WindowsArgs;
  /** The csi-proxy service on Windows nodes. */
  csiProxy?: CsiProxyArgs;
  /** Versions of the programs and images that are not part of Kubernetes. */
  versions?: VersionsArgs;
  /**
   * SHA-256 digests of downloads, keyed by `OS/NAME`, such as `windows/kubelet`. For a pool with its own
   * `kubernetesVersion`, the kubelet's key includes that version, as in `windows/kubelet@1.33.4`.
   * @default the digest that the publisher serves beside each file
   */
  checksums?: Record<string, string>;
  /** Where nodes download from, in place of the internet. */
  mirror?: MirrorArgs;
  /** The HTTP proxy that node setup, containerd and the kubelet use. */
  proxy?: ProxyArgs;
  /** Certificate authorities, in PEM, that every node trusts beside its system's own. */
  trustedCertificates?: string[];
  /** Accounts with which every node pulls images, keyed by the registry's host, with its port if it has one. */
  registries?: Record<string, RegistryArgs>;
  /** How long `pulumi up` waits. */
  timeouts?: TimeoutsArgs;
  /** How fast a change moves through the cluster. */
  rollout?: RolloutArgs;
}

export interface AdminArgs {
  /**
   * The account's name, on Linux and Windows.
   * @default "k8sadmin"
   */
  username?: string;
  /** OpenSSH public keys that may sign in. At least one. The package itself never uses SSH. */
  sshPublicKeys: string[];
  /**
   * The account's password on Windows. Secret.
   * @default a generated one, given in the `windowsPassword` output
   */
  windowsPassword?: Input<string>;
}

export interface KubeletArgs {
  /** Fields of KubeletConfiguration (kubelet.config.k8s.io/v1beta1). */
  config?: FreeForm;
  /**
   * Command-line flags, with or without their dashes. A flag that has an equivalent in `config` is written there
   * instead.
   */
  flags?: Record<string, string>;
  /** Names of fields, flags and feature gates to pass on unchecked, because they are newer than this package. */
  allowUnknown?: string[];
}

export interface ContainerdArgs {
  /** Fields of containerd's configuration, version 2. They are checked, and merged over the package's key by key. */
  linux?: FreeForm;
  /** The same, for Windows nodes. */
  windows?: FreeForm;
}

export interface WindowsArgs {
  /**
   * Lets Windows install updates and restart by itself, without draining the node.
   * @default false
   */
  automaticUpdates?: boolean;
  /**
   * Installs the OpenSSH server, with `admin.sshPublicKeys`.
   * @default false
   */
  openSsh?: boolean;
}

export interface CsiProxyArgs {
  /**
   * Runs csi-proxy as the service `csiproxy`, which the kubelet then depends on.
   * @default false
   */
  enabled?: boolean;
  /**
   * A .tar.gz or .zip archive that holds csi-proxy.exe, or the bare .exe.
   * @default the copy in the image, or else Microsoft's build of v1.1.3
   */
  url?: string;
  /** The SHA-256 digest of the file at `url`. Required with `url`. */
  sha256?: string;
}

export interface VersionsArgs {
  /**
   * The containerd release.
   * @default the copy in the image, or else one fixed for each Kubernetes minor
   */
  containerd?: string;
  /**
   * The runc release, on Linux.
   * @default the copy in the image, or else a fixed one
   */
  runc?: string;
  /**
   * The release of the standard CNI plugins, on Linux.
   * @default the copy in the image, or else a fixed one
   */
  cniPlugins?: string;
  /**
   * The release of cloud-provider-azure that gives acr-credential-provider.
   * @default "1.36.0"
   */
  acrCredentialProvider?: string;
  /**
   * The tag of the pause image.
   * @default fixed for each Kubernetes minor
   */
  pause?: string;
  /**
   * The tag of the etcd image.
   * @default kubeadm's
   */
  etcd?: string;
}

export interface TimeoutsArgs {
  /**
   * How long a node may take to join, once its machine exists. Also bounds the wait for the API server.
   * @default 1800
   */
  joinSeconds?: number;
  /**
   * How long nodes may take to become Ready, once they have joined.
   * @default 1800
   */
  readySeconds?: number;
  /**
   * How long a node's pods may take to move away.
   * @default 600
   */
  drainSeconds?: number;
  /**
   * How long a node may take to be reconfigured or upgraded.
   * @default 1800
   */
  changeSeconds?: number;
}

export interface RolloutArgs {
  /**
   * Nodes that may be out of service at once, across all pools and stacks.
   * @default 5
   */
  maxUnavailable?: number;
  /**
   * After this long, `pulumi up` finishes the nodes that it has begun, and fails. The next `up` continues with the
   * rest.
   * @default no limit
   */
  timeBudgetSeconds?: number;
}
