// A Ledger is what a component remembers between runs. Each run, it refuses unsafe changes, and says in which order the
// nodes go. This is what the Ledgers of a cluster and of a node pool have in common.
import type { Access } from "../kube/api";
import type { NodeOutline, Outline } from "../plan/changes";
import { placeOf } from "../plan/names";
import type { Headroom } from "../plan/places";
import type { StandbyUse } from "../plan/standby";
import type { Standing } from "../plan/turns";
import { differ } from "../support/differ";
import { digestOf } from "../support/digest";
import type { Problem } from "../support/problems";
import { mapValues } from "../support/values";
import type { Context } from "./context";
import { leftoversOf } from "./leftovers";
import type { Places } from "./places";
import { straysIn } from "./restore-tidy";
import type { Pace } from "./run";
import { standingOf } from "./standing";
import type { Survey } from "./survey";

export interface LedgerNode extends NodeOutline {
  /** A digest of the boot data. A node that has not joined is set up again when it changes, or on every run without it. */
  readonly boot?: string;
  readonly zone?: string;
}

export interface LedgerInputs extends Outline {
  readonly access: Access;
  /** The Guard's `component`. Absent in the state of the first release. */
  readonly guard?: string;
  /** The same as `owner` in the records of its nodes. */
  readonly owner?: string;
  /** Differs on every run of the program. */
  readonly run: string;
  readonly nodes: Readonly<Record<string, LedgerNode>>;
  /** Changes with any node's settings. */
  readonly settings: string;
  readonly pace: Pace;
  readonly poolLimits: Readonly<Record<string, number>>;
  readonly headrooms?: Readonly<Record<string, Headroom>>;
  readonly standby?: StandbyUse;
}

/** A restore that has begun, and that no later run has seen to be over. */
export interface Restoring {
  readonly id: string;
  readonly snapshot: string;
  /** In ISO 8601. Empty in a preview that could not read the store. */
  readonly takenAt: string;
  /** The old cluster answered in this run or in an earlier one, and so a snapshot of it is taken first. */
  readonly isSaved: boolean;
  readonly pauseImage: string;
  /** The values to put back if the restore is cancelled. */
  readonly earlier: Pick<LedgerRecord, "boots" | "rebuilds">;
}

export interface LedgerRecord
  extends
    Outline,
    Standing,
    Places,
    Pick<LedgerInputs, "access" | "guard" | "owner" | "settings" | "pace" | "poolLimits" | "standby"> {
  /** Whether the API has ever answered. From then on, no master may run `kubeadm init`. */
  readonly founded: boolean;
  /** The last run that began before the API had answered. Only that run may found the cluster. */
  readonly foundingRun: string;
  /** Each node's `boot`, frozen once it has joined. */
  readonly boots: Readonly<Record<string, string>>;
  /** For each node, a digest of the last machine that left the cluster and may still exist. A change replaces the machine. */
  readonly rebuilds?: Readonly<Record<string, string>>;
  /**
   * For each node that has ever autoscaled, a digest of the generation that its machine had then. Any other generation is
   * part of the machine's `replacementTrigger`, so a platform may ignore all its inputs, and beginning to do so replaces nothing.
   */
  readonly baselines?: Readonly<Record<string, string>>;
  /** The nodes that are no longer described, but may still be in the cluster. */
  readonly leaving: readonly string[];
  /**
   * There is something to clean up: a leaving node holds a Lease or has left a Job or a Secret, or a restore has
   * brought back a node that is gone.
   */
  readonly isUntidy?: boolean;
  /** The ids of the restores that are over. */
  readonly restores?: readonly string[];
  readonly restoring?: Restoring;
  /** The last run in which a restore was due. Only that run may found the cluster on the snapshot. */
  readonly restoreRun?: string;
}

/** The inputs that a preview cannot know yet. They hold placeholders, which may be copied but not compared. */
export interface Pending {
  readonly access?: boolean;
  /** Keys of `fixed`. */
  readonly fixed?: ReadonlySet<string>;
  /** The names of the nodes whose generation is pending. */
  readonly generations?: ReadonlySet<string>;
}

export interface Verdict<Stored extends LedgerRecord> {
  /** What to remember. */
  readonly record: Stored;
  /** The reasons why the run must not go on. */
  readonly problems: readonly Problem[];
}

/** Treats each value that a preview does not know as unchanged. The update checks it again, once it is known. */
export const knownOutline = (old: Outline, news: Outline, pending: Pending): Outline => ({
  kubernetesVersion: news.kubernetesVersion,
  ...(news.restore === undefined ? {} : { restore: news.restore }),
  fixed: Object.fromEntries(Object.entries(news.fixed).filter(([path]) => !pending.fixed?.has(path))),
  nodes: mapValues(news.nodes, (node, name) =>
    pending.generations?.has(placeOf(name))
      ? { ...node, generation: old.nodes[name]?.generation ?? node.generation }
      : node,
  ),
});

export const ownNames = (old: LedgerRecord | undefined): string[] => [
  ...new Set([...Object.keys(old?.nodes ?? {}), ...(old?.leaving ?? [])]),
];

export const groupPathIn = ({ pool, isMaster }: NodeOutline): string[] => [...(isMaster ? [] : ["pools"]), pool];

/** Whether a node has a Node, while Pulumi may have no Member for it. */
export const isUntracked = (survey: Survey | undefined, name: string): boolean =>
  survey?.records.get(name)?.untracked === true && survey.nodes.has(name);

function firstBaseline(old: LedgerRecord | undefined, news: LedgerInputs, survey: Survey | undefined, name: string) {
  const node = news.nodes[name];
  if (node === undefined || !news.standby?.autoscaled.includes(node.pool)) return undefined;
  const record = survey?.records.get(name);
  // A targeted update that turned autoscaling on has recorded the described generation, and has replaced no machine.
  const recorded = record?.standby?.minCount === undefined ? record?.generation : undefined;
  return digestOf(recorded ?? old?.nodes[name]?.generation ?? node.generation);
}

/** `survey` is absent when the cluster did not answer. */
export function nextRecord(
  old: LedgerRecord | undefined,
  news: LedgerInputs & Places,
  survey: Survey | undefined,
): LedgerRecord {
  const { access, guard, owner, run, kubernetesVersion, fixed, settings, pace, poolLimits, moved, successors } = news;
  const founded = old?.founded === true || survey !== undefined;
  const standing = standingOf(old?.founded ? old : undefined, news, survey);
  const roster = new Set(standing.roster);
  const isUntidy = (name: string) =>
    survey !== undefined && (survey.holders.has(name) || leftoversOf(survey, name).length > 0);
  const leaving = ownNames(old).filter(
    (name) => !(name in news.nodes) && ((survey?.nodes.has(name) ?? true) || isUntidy(name)),
  );
  // A node that is leaving keeps its values, in case the edit is reverted before its machine has gone.
  const byNode = (valueOf: (name: string) => string | undefined) =>
    Object.fromEntries(
      [...Object.keys(news.nodes), ...leaving].flatMap((name) => {
        const value = valueOf(name);
        return value === undefined ? [] : [[name, value] as const];
      }),
    );
  const baselines = byNode((name) => old?.baselines?.[name] ?? firstBaseline(old, news, survey, name));
  return {
    access,
    ...(guard === undefined ? {} : { guard }),
    ...(owner === undefined ? {} : { owner }),
    kubernetesVersion,
    fixed,
    settings,
    pace,
    poolLimits,
    nodes: mapValues(news.nodes, ({ pool, isMaster, generation, address }) => ({
      pool,
      isMaster,
      generation,
      ...(address ? { address } : {}),
    })),
    ...(moved ? { moved } : {}),
    ...(news.standby ? { standby: news.standby } : {}),
    ...(successors ? { successors } : {}),
    founded,
    foundingRun: founded ? (old?.foundingRun ?? "") : run,
    boots: byNode((name) => {
      const node = news.nodes[name];
      const isFrozen = node === undefined || roster.has(name) || isUntracked(survey, name);
      return (isFrozen ? old?.boots[name] : undefined) ?? (node && (node.boot ?? run));
    }),
    rebuilds: byNode((name) => {
      const record = survey?.records.get(name);
      return record?.departure ? digestOf(record.machine) : old?.rebuilds?.[name];
    }),
    ...(Object.keys(baselines).length > 0 ? { baselines } : {}),
    ...standing,
    leaving,
    isUntidy: leaving.some(isUntidy) || (survey !== undefined && straysIn(survey, owner, news.nodes).length > 0),
  };
}

/** Notes what the description says now, for the Members' deletes. `access` names the cluster that they are in. */
export function announce({ memory }: Context, access: Access, news: LedgerInputs & Places): void {
  const { kubernetesVersion, pace, poolLimits, successors = [] } = news;
  const nodes = new Map(Object.entries(news.nodes).map(([name, { pool }]) => [name, pool]));
  const current = { kubernetesVersion, pace, poolLimits, nodes, successors, standby: news.standby };
  Object.assign(memory.of(access), { access: news.access, current, component: news.guard });
}

/**
 * Pulumi stores checked inputs even when nothing has changed, so a field that only the next check reads is not a
 * change. The order of the nodes counts as a change only while a node is out of service.
 */
export function hasLedgerChanged(old: LedgerRecord, news: LedgerRecord): boolean {
  const names = Object.keys(news.nodes);
  return (
    differ(old, news, ["foundingRun", "restoreRun", "nodes", "settings", "guard", "fixed", "access", "standby"]) ||
    differ(old.boots, news.boots, names) ||
    differ(old.rebuilds ?? {}, news.rebuilds ?? {}, names) ||
    news.isUntidy === true ||
    (news.successors !== undefined && differ(old, news, ["successors"])) ||
    (news.mending.length > 0 && differ(old, news, ["mending", "roster", "upgrading"]))
  );
}
