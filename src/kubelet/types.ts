import type { Os } from "../support/node-paths";
import type { Path, Report } from "../support/problems";
import type { Json, JsonObject } from "../support/values";

/** What a user writes for a cluster or a pool. */
export interface KubeletSettings {
  config?: Record<string, unknown>;
  /** Values are text, or bare numbers and booleans as a file gives them. */
  flags?: Record<string, unknown>;
  allowUnknown?: string[];
}

export interface KubeletLayer {
  /** Where the settings are in the description, such as ["pools", "win", "kubelet"]. */
  path: Path;
  settings: KubeletSettings;
}

/** What the rest of the description decides about one pool's kubelets. */
export interface KubeletContext {
  kubernetesVersion: string;
  os: Os;
  clusterDns: string;
  clusterDomain: string;
  externalCloudProvider: boolean;
  servingCertificateApprover: boolean;
  /** Whether metrics-server verifies these kubelets. Something then approves their serving certificates. */
  metricsServer?: boolean;
  /** With `hardening`, under which something approves their serving certificates too. */
  isHardened?: boolean;
  /** Present when the package gives the kubelet an image credential provider, with the argument that turns it on. */
  credentialProvider?: { argument: string };
  labels: Record<string, string>;
  taints: readonly { key: string; value?: string; effect: string }[];
  isMaster?: boolean;
  /** Whether a step of the user's runs before the kubelet starts, and so may have prepared the host. */
  hasSteps?: boolean;
  /** Whether the user has turned off containerd's systemd driver, which the kubelet then follows. */
  usesCgroupfs?: boolean;
  /** Absent for a pool with no nodes. */
  machines?: Machines;
}

/** What a description tells of the size of a pool's machines. */
export interface Capacity {
  readonly cpus?: number;
  readonly memoryMb?: number;
  readonly osDiskSizeGb?: number;
  /** The argument that sets both CPUs and memory, such as `vmSize`, on a platform without separate ones. */
  readonly sizeField?: string;
}

export interface Machines extends Capacity {
  readonly count: number;
  /** The pool's place in the description. */
  readonly path: Path;
}

export type KubeletSource = "default" | "hardening" | "cluster" | "pool" | "required";

export interface ResolvedKubelet {
  /** The whole configuration file. */
  config: JsonObject;
  /** The whole command line after the program's name: sorted `--name=value` strings. */
  flags: readonly string[];
  /** The origin of each field, of each entry within one (as a dotted key), and of each `--flag`. */
  sources: Record<string, KubeletSource>;
}

/** The unit of merging: a flag, or one scalar or list somewhere in the configuration. */
export interface Setting {
  /** ["--root-dir"], ["maxPods"] or ["evictionHard", "memory.available"]. */
  readonly keys: readonly string[];
  readonly value: Json;
  readonly source: KubeletSource;
  /** Where the user wrote it. Empty for the package's own values. */
  readonly path: Path;
}

/** The context for reading one layer of settings: the cluster's or a pool's. */
export interface Reading {
  readonly version: string;
  readonly source: KubeletSource;
  readonly allowUnknown: ReadonlySet<string>;
  readonly report: Report;
}

export const nameOf = (setting: Setting): string => setting.keys.join(".");
