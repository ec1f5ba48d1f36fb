// What can be asked of a node that has joined. A Job carries each task there, together with the scripts that do it.
import type { NodePlan } from "../plan/types";
import type { ClusterFacts, NodeAccounts, NodeFile } from "./types";

export interface ChangeTask {
  readonly kind: "change";
  readonly node: NodePlan;
  readonly facts: ClusterFacts;
  readonly accounts?: NodeAccounts;
  /** On a master: `apply` upgrades the cluster, and `node` brings this master into line with it. */
  readonly controlPlaneStep: "apply" | "node" | "none";
  readonly updateKubeProxy: boolean;
  /** Whether the kubelet must forget which CPUs and memory it has given out. The node has been drained. */
  readonly clearCheckpoints?: boolean;
  /** On Windows. Secret. */
  readonly windowsPassword?: string;
}

/** Runs those of the node's `afterJoin` steps that it has not run yet. */
export interface StepsTask {
  readonly kind: "after-join";
}

export interface LogsTask {
  readonly kind: "logs";
  readonly lines: number;
}

/** Runs on a master other than `member`. */
export interface EtcdTask {
  readonly kind: "check-etcd" | "remove-etcd-member";
  readonly member: string;
}

/** `export-snapshot` prints the SHA-256 digest of a snapshot that it leaves at `EXPORTED_SNAPSHOT`, under /var/log. */
export interface ExportTask {
  readonly kind: "export-snapshot" | "drop-export";
}

export const EXPORTED_SNAPSHOT = "hybrid-k8s-export/snapshot.db";

/** Has a master take a snapshot and send it to the store. The last line of its output is the snapshot's name. */
export interface StoreTask {
  readonly kind: "store-snapshot";
  readonly reason: "before-restore" | "on-request";
}

/**
 * Sets a master's keys for encrypting Secrets. The task ends once its API server encrypts with the first key and can
 * decrypt with all. Each key is a revision, or `plain`. Keys that are not listed are removed only when the list has a
 * single key.
 */
export interface KeysTask {
  readonly kind: "set-keys";
  readonly keys: readonly string[];
}

export type NodeTask = ChangeTask | StepsTask | LogsTask | EtcdTask | ExportTask | StoreTask | KeysTask;

/** The files that a task installs on its node. Only a change has any. */
export interface Delivery {
  readonly scripts: readonly NodeFile[];
  readonly settings: readonly NodeFile[];
}

/** The command ends with the task's exit code, and its last line names the cause of a failure. */
export interface PackedTask {
  readonly command: readonly string[];
  /** Goes in a Secret. Linux gets it as environment variables, Windows as files in `WINDOWS_TASK_FOLDER`. */
  readonly data: Readonly<Record<string, string>>;
}

export const WINDOWS_TASK_FOLDER = "/task";

/** On both systems, how the last line of a failed change ends when its rollback worked. */
export const ROLLED_BACK = "The node has its earlier settings again.";
