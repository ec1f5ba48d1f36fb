// A Ledger is what a component remembers between runs. Each run, it refuses unsafe changes, and says which nodes have
// joined. This is what the Ledgers of a cluster and of a node pool have in common.
import type { Access } from "../kube/api";
import { leaseHolders } from "../kube/leases";
import { hasJoined, type KubeNode, NODES, whyNotReady } from "../kube/nodes";
import type { NodeOutline, Outline } from "../plan/changes";
import { differ } from "../support/differ";
import type { Problem } from "../support/problems";
import { mapValues } from "../support/values";
import { type Context, probeOf } from "./context";
import type { Live } from "./live";
import { putBack } from "./rollout";
import type { Pace } from "./run";

export interface LedgerNode extends NodeOutline {
  /** A digest of the boot data. A node that has not joined is set up again when it changes, or on every run without it. */
  readonly boot?: string;
}

export interface LedgerInputs extends Outline {
  readonly access: Access;
  /** Differs on every run of the program. */
  readonly run: string;
  readonly nodes: Readonly<Record<string, LedgerNode>>;
  /** Changes with any node's settings. */
  readonly settings: string;
  readonly pace: Pace;
  readonly poolLimits: Readonly<Record<string, number>>;
}

export interface LedgerRecord extends Outline, Pick<LedgerInputs, "access" | "settings" | "pace" | "poolLimits"> {
  /** Whether the API has ever answered. From then on, no master may run `kubeadm init`. */
  readonly founded: boolean;
  /** The last run that began before the API had answered. Only that run may found the cluster. */
  readonly foundingRun: string;
  /** Each node's `boot`, frozen once it has joined. */
  readonly boots: Readonly<Record<string, string>>;
  /** The nodes that had joined before this run. They are changed a few at a time, while new ones are built all at once. */
  readonly roster: readonly string[];
  /** The nodes that are no longer described, but may still be in the cluster. */
  readonly leaving: readonly string[];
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

/** Takes whatever is pending to be unchanged. The update checks it again, once it is known. */
export const knownOutline = (old: Outline, news: Outline, pending: Pending): Outline => ({
  kubernetesVersion: news.kubernetesVersion,
  fixed: Object.fromEntries(Object.entries(news.fixed).filter(([path]) => !pending.fixed?.has(path))),
  nodes: mapValues(news.nodes, (node, name) =>
    pending.generations?.has(name) ? { ...node, generation: old.nodes[name]?.generation ?? node.generation } : node,
  ),
});

const ownNames = (old: LedgerRecord | undefined) => [...Object.keys(old?.nodes ?? {}), ...(old?.leaving ?? [])];

/** Refuses the name of somebody else's Node, which a Member could mistake for its machine's predecessor, and delete. */
export function takenNames(old: LedgerRecord | undefined, news: Outline, live: Live | undefined): Problem[] {
  const own = new Set(ownNames(old));
  const taken = Object.entries(news.nodes).find(([name]) => live?.nodes.has(name) && !own.has(name));
  if (taken === undefined) return [];
  const [name, { pool, isMaster }] = taken;
  const message = `The cluster already has a node named ${name}, which this component did not build. Set another namePrefix.`;
  return [{ path: [...(isMaster ? [] : ["pools"]), pool, "namePrefix"], message }];
}

export function nextRecord(old: LedgerRecord | undefined, news: LedgerInputs, live: Live | undefined): LedgerRecord {
  const { access, run, kubernetesVersion, fixed, settings, pace, poolLimits } = news;
  const founded = old?.founded === true || live !== undefined;
  const isIn = (name: string, { isMaster }: LedgerNode) =>
    live ? hasJoined(live.nodes.get(name), isMaster) : founded && old?.nodes[name] !== undefined;
  const entries = Object.entries(news.nodes);
  return {
    access,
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
    founded,
    foundingRun: founded ? (old?.foundingRun ?? "") : run,
    boots: mapValues(news.nodes, (node, name) => (isIn(name, node) ? old?.boots[name] : undefined) ?? node.boot ?? run),
    roster: entries.filter(([name, node]) => isIn(name, node)).map(([name]) => name),
    leaving: [...new Set(ownNames(old))].filter((name) => !(name in news.nodes) && (live?.nodes.has(name) ?? true)),
  };
}

/** Notes what the description says now, for the Members' deletes. `access` names the cluster that they are in. */
export function announce({ memory }: Context, access: Access, news: LedgerInputs): void {
  const { kubernetesVersion, pace, poolLimits } = news;
  const current = { kubernetesVersion, pace, poolLimits, nodes: new Set(Object.keys(news.nodes)) };
  Object.assign(memory.of(access), { updating: true, access: news.access, current });
}

/**
 * Pulumi stores checked inputs even without a change, so fields that only the next check reads need not count as one. Nor
 * need the roster, which matters only when something else changes.
 */
export const hasLedgerChanged = (old: LedgerRecord, news: LedgerRecord): boolean =>
  differ(old, news, ["foundingRun", "boots", "nodes", "settings"]);

/**
 * Puts back the nodes that a killed run left out of service, if they are Ready or no longer described. After a revert,
 * their Members would see no change, and so would never release their Leases.
 */
export async function recoverNodes(context: Context, old: LedgerRecord, news: LedgerRecord): Promise<void> {
  const api = probeOf(context, news.access);
  const holders = news.founded ? await leaseHolders(api).catch(() => []) : [];
  for (const name of [...holders].filter((holder) => holder in old.nodes)) {
    const live = await api.find<KubeNode>(`${NODES}/${name}`);
    if (name in news.nodes && whyNotReady(live) !== undefined) continue;
    await putBack(api, name);
  }
}
