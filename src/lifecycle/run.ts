// What the resources of one run tell each other, about that run. What the cluster holds is never taken from here alone.
// A delete needs this most, since Pulumi gives it only the state from before the run.
import type { Account } from "../bootstrap/types";
import type { Access } from "../kube/api";
import type { Outline } from "../plan/changes";
import type { Reach } from "../plan/standby";
import type { StoreAccess } from "../snapshots/store";
import type { Survey } from "./survey";

/** The description's `rollout` and `timeouts`. */
export interface Pace {
  /** Across all pools and stacks. */
  readonly maxUnavailable: number;
  readonly timeBudgetSeconds?: number;
  readonly joinSeconds: number;
  readonly readySeconds: number;
  readonly drainSeconds: number;
  readonly changeSeconds: number;
}

/** What the cluster keeps of its Ledger. */
export interface Founding extends Outline {
  readonly boots: Readonly<Record<string, string>>;
  readonly rebuilds?: Readonly<Record<string, string>>;
  /**
   * When a later run reads this back, the Ledger differs from its state. Pulumi then updates it, and passes on its new
   * list of joined nodes.
   */
  readonly foundingRun: string;
}

/**
 * A restore is `due` until the first master has the snapshot's data, and then `restored` until Pulumi has tidied up. It is
 * `unconfirmed` when it is probably over, but the cluster does not answer.
 */
export type RestoreStage = "due" | "restored" | "unconfirmed";

/** What this run knows of one component: a cluster, or a node pool. */
export interface ComponentMemory {
  /** The run's first look at the cluster. It gives undefined when the cluster did not answer. */
  survey?: Promise<Survey | undefined>;
  /** The nodes whose machines are being replaced. */
  replacing?: Set<string>;
  /** The machine of each Member that the program has declared so far. */
  machines?: Map<string, string>;
  /** The program has declared its Readiness, which Pulumi never passes on in a destroy. */
  hasReadiness?: boolean;
  /**
   * Pulumi is about to delete or replace something that the cluster cannot do without, such as its keys or its address.
   */
  isUndermined?: boolean;
  /** A node has been taken out of service. */
  disrupted?: boolean;
  /** Set when the Ledger has never seen the cluster's API answer, and so takes this run to be building the cluster. */
  founding?: Founding;
  /** The restore that was under way when this run began, or that it begins. */
  restoring?: { readonly id: string; readonly stage: RestoreStage };
  /** The Ledger knows of a restore, so the state may hold Members of masters that went with an earlier cluster. */
  hasRestores?: boolean;
  /** The latest credentials. Those in a Member's state are as old as its node's last change, and may have expired. */
  access?: Access;
  /** What the Ledger's check found for its update, and no record may keep: the store's keys, and whether the cluster answered. */
  dueRestore?: { readonly store?: StoreAccess; readonly wasAlive: boolean };
  /** The component's name in Pulumi. The Ledger sets it. */
  component?: string;
  /** What the description says now. The Ledger sets it. */
  current?: {
    readonly kubernetesVersion: string;
    readonly pace: Pace;
    /** The pool of each node. */
    readonly nodes: ReadonlyMap<string, string>;
    readonly successors: readonly string[];
    readonly standby?: Reach;
    readonly poolLimits: Readonly<Record<string, number>>;
  };
}

/** What this run knows of one domain account with one password. */
export interface AccountTrial {
  /** The offer whose node is trying the password. */
  holder?: object;
  accepted?: boolean;
  refusal?: string;
}

function entryOf<Entry>(entries: Map<string, Partial<Entry>>, ...parts: unknown[]): Partial<Entry> {
  const key = JSON.stringify(parts);
  const entry = entries.get(key) ?? {};
  entries.set(key, entry);
  return entry;
}

export class RunMemory {
  /** Set when the run has a program. A destroy has none. */
  program?: { readonly isPreview: boolean };
  /** The outline about which each component's Guard is asking its Ledger. */
  readonly questions = new Map<string, Outline>();
  /** The URN of each component's Run, by the component's name. */
  readonly runUrns = new Map<string, string>();
  readonly #components = new Map<string, ComponentMemory>();
  readonly #trials = new Map<string, AccountTrial>();

  /** A cluster is known by its certificate authority, since two private clusters may share an address. */
  of({ caCertificate, nodePool }: Pick<Access, "caCertificate" | "nodePool">): ComponentMemory {
    return entryOf(this.#components, caCertificate, nodePool);
  }

  /** Of the cluster that a node pool joins. It stays empty unless both are in one program. */
  ofHost({ caCertificate }: Access): ComponentMemory {
    return this.of({ caCertificate });
  }

  trialOf(domain: string, { username, password }: Account): AccountTrial {
    return entryOf(this.#trials, domain, username, password);
  }
}
