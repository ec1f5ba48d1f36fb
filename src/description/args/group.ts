// Arguments of the control plane and of agent pools.
import type { DomainArgs } from "./domain";
import type { KubeletArgs } from "./node";

export const OperatingSystem = { Linux: "linux", Windows: "windows" } as const;
export type OperatingSystem = (typeof OperatingSystem)[keyof typeof OperatingSystem];

export const WindowsVersion = { Server2019: "2019", Server2022: "2022", Server2025: "2025" } as const;
export type WindowsVersion = (typeof WindowsVersion)[keyof typeof WindowsVersion];

export const TaintEffect = {
  NoSchedule: "NoSchedule",
  PreferNoSchedule: "PreferNoSchedule",
  NoExecute: "NoExecute",
} as const;
export type TaintEffect = (typeof TaintEffect)[keyof typeof TaintEffect];

export const Replacement = { DeleteFirst: "deleteFirst", AddFirst: "addFirst" } as const;
export type Replacement = (typeof Replacement)[keyof typeof Replacement];

export interface TaintArgs {
  /** The taint's key. */
  key: string;
  /** The taint's value. */
  value?: string;
  /** What happens to pods that do not tolerate it. */
  effect: TaintEffect;
}

export interface NodeArgs {
  /**
   * Raise it to rebuild this node from the current image.
   * @default 0
   */
  revision?: number;
  /**
   * Drains and deletes this agent. It still counts towards `count`, so the others keep their names.
   * @default false
   */
  removed?: boolean;
}

/** What the control plane and the agent pools have in common. */
export interface NodeGroupArgs {
  /**
   * The number of nodes in the pool.
   * @default 1
   */
  count?: number;
  /**
   * Nodes are named `PREFIX-INDEX`. At most 10 characters on Windows.
   * @default `CLUSTER-POOL`, shortened with a hash where Windows needs it
   */
  namePrefix?: string;
  /**
   * Raise it to rebuild every node, in turn, from the current image.
   * @default 0
   */
  revision?: number;
  /** Settings for individual nodes, keyed by the number at the end of the node's name. */
  nodes?: Record<string, NodeArgs>;
  /** Labels of each Node. */
  labels?: Record<string, string>;
  /**
   * Taints of each Node. An empty list removes the default.
   * @default the control-plane taint on masters, `os=windows:NoSchedule` on Windows, none on Linux agents
   */
  taints?: TaintArgs[];
  /** Zones to spread the nodes over, in turn by index. */
  zones?: string[];
  /**
   * The size of the system disk.
   * @default 64 on Linux, 128 on Windows
   */
  osDiskSizeGb?: number;
  /**
   * The size of a second disk, for containerd's images and the containers' writable layers. A change replaces the nodes.
   * @default none, so containerd uses the system disk
   */
  containerdDiskSizeGb?: number;
  /** Kubelet settings that win over the cluster's, key by key. */
  kubelet?: KubeletArgs;
  /** Scripts of your own, which run as root or SYSTEM. */
  steps?: StepsArgs;
}

/** A step runs once on each machine, and again when its script changes. */
export interface StepsArgs {
  /** Run in order, once the node's programs are installed and before it joins a domain or the cluster. */
  beforeJoin?: StepArgs[];
  /** Run in order, once the node is in the cluster. */
  afterJoin?: StepArgs[];
}

export interface StepArgs {
  /** Names the step in logs and errors: up to 32 lower-case letters, digits and hyphens. */
  name: string;
  /** Bash on Linux, PowerShell on Windows. It shows in plans and state, so it must hold no secret. */
  script: string;
  /**
   * How long it may run.
   * @default 900
   */
  timeoutSeconds?: number;
}

export interface PoolArgs extends NodeGroupArgs {
  /** The nodes' operating system. */
  os: OperatingSystem;
  /**
   * Keeps this pool's kubelets on an older release than the masters, by up to three minor versions. It cannot be
   * lowered, or skip a minor version.
   * @default the `kubernetesVersion` of the cluster
   */
  kubernetesVersion?: string;
  /**
   * Nodes of this pool that may be out of service at once during a change.
   * @default 1
   */
  maxUnavailable?: number;
  /**
   * How nodes are replaced. With `addFirst`, a new node is Ready before each old one is cordoned, so the pool keeps its
   * capacity. Both exist for a while, so names alternate: `win-0b` replaces `win-0`, and the other way round.
   * @default "deleteFirst"
   */
  replacement?: Replacement;
  /**
   * With `addFirst`, the most machines that the pool has beyond its `count` during a replacement.
   * @default 1
   */
  maxSurge?: number;
  /**
   * Stops the VMs of nodes that are not needed, and starts them again for pending pods. `count` is then the maximum.
   * @default all nodes stay awake
   */
  autoscale?: AutoscaleArgs;
  /** Restarts a node that stays NotReady, and stops it if that does not help. */
  repair?: RepairArgs;
  /**
   * The release of Windows Server. With your own image, the release that it holds.
   * @default "2022"
   */
  windowsVersion?: WindowsVersion;
  /** An Active Directory domain, which these Windows nodes join before the cluster. */
  domain?: DomainArgs;
}

export interface AutoscaleArgs {
  /** The fewest nodes that stay awake: from 0 up to the pool's `count`. */
  minCount: number;
}

export interface RepairArgs {
  /**
   * Turns repair on.
   * @default false
   */
  enabled?: boolean;
  /**
   * How long a node may be NotReady before it is restarted.
   * @default 600
   */
  notReadySeconds?: number;
  /**
   * How long it then has to become Ready, before it is stopped.
   * @default 900
   */
  restartSeconds?: number;
}
