// The nodes that the service may act on, as one look at the cluster found them.
import type { Api } from "../kube/api";
import { holdersByPool } from "../kube/leases";
import { type KubeNode, NODES, whyNotReady } from "../kube/nodes";
import { isSettled, listRecords } from "../lifecycle/node-record";
import { IN_USE, listStates, type StandbyState } from "../lifecycle/standby-state";
import type { StandbyPolicy } from "../plan/standby";
import type { Power } from "./power";

/** What the service acts with. */
export interface Means {
  readonly api: Api;
  readonly power: Power;
  /** The longest that a node sleeps without being woken to renew its credentials. */
  readonly renewSeconds: number;
}

/** An agent whose record has a policy. No master's has. */
export interface Managed {
  readonly name: string;
  readonly vmId: string;
  readonly policy: StandbyPolicy;
  readonly live?: KubeNode;
  readonly state: StandbyState;
  readonly isPreemptible: boolean;
  /** Pulumi has claimed it, holds a Lease for it, or has not finished with it. */
  readonly isTaken: boolean;
}

export interface Overview {
  readonly managed: readonly Managed[];
  /** Every Node, the masters too. */
  readonly nodes: readonly KubeNode[];
  /** Those that hold a Lease, each with its pool. */
  readonly holders: ReadonlyMap<string, string | undefined>;
}

export async function readOverview(api: Api): Promise<Overview> {
  const [nodes, records, states, holders] = await Promise.all([
    api.list<KubeNode>(NODES),
    listRecords(api),
    listStates(api),
    holdersByPool(api),
  ]);
  const byName = new Map(nodes.map((node) => [node.metadata.name, node]));
  const managed = [...records].flatMap(([name, record]): Managed[] => {
    const { standby: policy, vmId, untracked, preemptible = false } = record;
    if (policy === undefined || vmId === undefined) return [];
    const state = states.get(name) ?? IN_USE;
    const isTaken = state.claim !== undefined || holders.has(name) || untracked === true || !isSettled(record);
    return [{ name, vmId, policy, live: byName.get(name), state, isPreemptible: preemptible, isTaken }];
  });
  return { managed, nodes, holders };
}

export const isReady = ({ live }: Pick<Managed, "live">): boolean => whyNotReady(live) === undefined;

/**
 * Neither Pulumi nor an administrator is working on it. A cordoned node counts as one that an administrator is working
 * on.
 */
export const isFree = ({ isTaken, live, state }: Managed): boolean =>
  !isTaken && (live ?? state.saved)?.spec?.unschedulable !== true;

export const isRetired = ({ state }: Managed): boolean => state.phase === "retiring" || state.phase === "retired";

export const nodeOf = ({ live, state }: Managed): KubeNode | undefined => live ?? state.saved;

/** It serves the load, or soon will. One whose Node was deleted will not, and the autoscaler would wait for it for ever. */
export const isInUse = (node: Managed): boolean =>
  node.state.idle !== true && !isRetired(node) && nodeOf(node) !== undefined;

const RETRY_MS = 300_000;

export const hasJustFailed = ({ state: { failure } }: Managed, now: number, pause = RETRY_MS): boolean =>
  failure !== undefined && now - failure.at < pause;

/** When the autoscaler gave the node one of its taints, whose value is that time in seconds. Infinity if it has not. */
export const taintedAt = ({ live }: Managed, key: string): number =>
  Number(live?.spec?.taints?.find((taint) => taint.key === key)?.value ?? Infinity) * 1000;
