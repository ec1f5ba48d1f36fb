// What the Ledger of a cluster and that of a node pool have in common. A Ledger's outputs decide what other resources
// may do, so they must be known during a preview. They are therefore worked out in `check`, whose result a preview
// passes on as the outputs.
import type { dynamic } from "@pulumi/pulumi";
import type { NodeOutline, Outline } from "../plan/changes";
import { dotted, type Problem } from "../support/problems";
import { mapValues } from "../support/values";
import { type Access, Api } from "../kube/api";
import { type KubeadmRecord, readKubeadmRecord } from "./control-plane";
import { uncordon } from "../kube/drain";
import { type Founding, readFounding } from "./founding";
import { leaseHolders, releaseLeases } from "../kube/leases";
import { hasJoined, type KubeNode, NODES, whyNotReady } from "../kube/nodes";
import { type Pace, runOf } from "./run";
import { differ, isKnown } from "../cluster/provider/unknown";

export interface LedgerNode extends NodeOutline {
  /** Changes when a node that has not joined must be booted anew. Without it, that is on every run. */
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
  /** The nodes that were in the cluster before its latest change, and so must take turns. */
  readonly roster: readonly string[];
  /** The nodes that the description no longer has, and the cluster may still. */
  readonly leaving: readonly string[];
}

export interface Live extends KubeadmRecord {
  readonly nodes: ReadonlyMap<string, KubeNode>;
  readonly founding?: Founding;
}

export const PROBE_SECONDS = 8;

export async function readLive(api: Api): Promise<Live> {
  const [nodes, kubeadm, founding] = await Promise.all([
    api.list<KubeNode>(NODES),
    readKubeadmRecord(api),
    readFounding(api),
  ]);
  return { ...kubeadm, nodes: new Map(nodes.map((node) => [node.metadata.name, node])), founding };
}

/** The new outline, with the old value for an id that a preview cannot know yet. The update checks it, led by the Ledger. */
export const knownOutline = (old: Outline, news: Outline): Outline => ({
  kubernetesVersion: news.kubernetesVersion,
  fixed: Object.fromEntries(Object.entries(news.fixed).filter(([, value]) => isKnown(value))),
  nodes: mapValues(news.nodes, (node, name) =>
    isKnown(node.generation) ? node : { ...node, generation: old.nodes[name]?.generation ?? node.generation },
  ),
});

const ownNames = (old: LedgerRecord | undefined) => [...Object.keys(old?.nodes ?? {}), ...(old?.leaving ?? [])];

/** A Member would take such a Node for its machine's predecessor, and drain and delete it. */
export function takenNames(old: LedgerRecord | undefined, news: Outline, live: Live | undefined): Problem[] {
  const own = new Set(ownNames(old));
  const taken = Object.entries(news.nodes).find(([name]) => live?.nodes.has(name) && !own.has(name));
  if (taken === undefined) return [];
  const [name, { pool, isMaster }] = taken;
  const message = `The cluster already has a node named ${name}, which this component did not build. Set another namePrefix.`;
  return [{ path: [...(isMaster ? [] : ["pools"]), pool, "namePrefix"], message }];
}

export function record(old: LedgerRecord | undefined, news: LedgerInputs, live: Live | undefined): LedgerRecord {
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

/** Tells the Members' deletes what the description says now. `access` names the cluster that they are in. */
export function announce(access: Access, news: LedgerInputs): void {
  const { kubernetesVersion, pace, poolLimits } = news;
  const current = { kubernetesVersion, pace, poolLimits, nodes: new Set(Object.keys(news.nodes)) };
  Object.assign(runOf(access), { updating: true, access: news.access, current });
}

export const asFailures = (problems: readonly Problem[]): dynamic.CheckFailure[] =>
  problems.map(({ path, message }) => ({ property: "", reason: `${dotted(path)}: ${message}` }));

/** A killed run leaves its nodes out of service. If the description has changed since, no Member may come back to them. */
async function recoverNodes(olds: LedgerRecord, news: LedgerRecord): Promise<void> {
  const api = new Api(news.access, PROBE_SECONDS);
  const holders = news.founded ? await leaseHolders(api).catch(() => []) : [];
  for (const name of [...holders].filter((holder) => holder in olds.nodes)) {
    const live = await api.find<KubeNode>(`${NODES}/${name}`);
    if (name in news.nodes && whyNotReady(live) !== undefined) continue;
    await uncordon(api, name);
    await releaseLeases(api, name);
  }
}

export const ledgerChanges = {
  // The engine stores checked inputs even without a change, so what only `check` reads need not count as one. Nor does
  // the roster, which matters only when something else changes.
  diff: (_id: string, olds: LedgerRecord, news: LedgerRecord) =>
    Promise.resolve({ changes: differ(olds, news, ["foundingRun", "boots", "nodes", "settings"]) }),
  async update(_id: string, olds: LedgerRecord, news: LedgerRecord) {
    await recoverNodes(olds, news);
    return { outs: news };
  },
};
