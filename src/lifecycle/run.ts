// What this process has learnt in the current run of the engine. A delete is told only what state held before the run,
// and not even whether the run is an update or a destroy.
import type { Access } from "../kube/api";

/** How fast nodes may be changed. */
export interface Pace {
  /** Across all pools and stacks. */
  readonly maxUnavailable: number;
  readonly timeBudgetSeconds?: number;
  readonly joinSeconds: number;
  readonly readySeconds: number;
  readonly drainSeconds: number;
  readonly changeSeconds: number;
}

interface Run {
  /** Pulumi has checked or compared a resource of this cluster, which it never does in a destroy. */
  updating?: boolean;
  /** The whole cluster is being deleted. */
  tearingDown?: boolean;
  /** A node has been taken out of service. */
  disrupted?: boolean;
  /** Newer than a Member's, which is stored only when its node changes. */
  access?: Access;
  /** From the Ledger, and so from the current description. */
  current?: {
    readonly kubernetesVersion: string;
    readonly pace: Pace;
    readonly nodes: ReadonlySet<string>;
    readonly poolLimits: Readonly<Record<string, number>>;
  };
}

const runs = new Map<string, Run>();

/** Two private clusters may share an address, but never an authority. Each node pool has a run of its own. */
export function runOf({ caCertificate, nodePool }: Pick<Access, "caCertificate" | "nodePool">): Run {
  const key = JSON.stringify([caCertificate, nodePool]);
  const run = runs.get(key) ?? {};
  runs.set(key, run);
  return run;
}

/** The run of the cluster that a node pool joins. It stays empty unless both are in one program. */
export const hostRunOf = ({ caCertificate }: Access): Run => runOf({ caCertificate });
