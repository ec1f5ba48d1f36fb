// One look at all that the lifecycle needs to know of a cluster. It takes a few requests, however many nodes there are.
import { type Access, type Api, ApiError } from "../kube/api";
import { listTasks } from "../kube/jobs";
import { leaseHolders } from "../kube/leases";
import { type KubeNode, NODES, versionOf, whyNotReady } from "../kube/nodes";
import { isExcused } from "../kube/preemption";
import { persist } from "../kube/wait";
import type { RunningVersions } from "../plan/stateful-versions";
import { messageOf } from "../support/text";
import { type Context, probeOf } from "./context";
import { type KubeadmRecord, readKubeadmRecord } from "./control-plane";
import { readFounding } from "./founding";
import { listRecords, type NodeRecord } from "./node-record";
import type { Founding } from "./run";
import { listStates, type StandbyState, withSleepers } from "./standby-state";

export interface Survey extends KubeadmRecord {
  /** With those that sleep, as they were saved. */
  readonly nodes: ReadonlyMap<string, KubeNode>;
  readonly states: ReadonlyMap<string, StandbyState>;
  readonly records: ReadonlyMap<string, NodeRecord>;
  /** The nodes that hold a Lease. */
  readonly holders: ReadonlySet<string>;
  /** The names of our Jobs and Secrets. */
  readonly tasks: ReadonlySet<string>;
  readonly founding?: Founding;
  /** Only a cluster's Ledger asks for these. */
  readonly stateful?: RunningVersions;
}

export async function readSurvey(api: Api): Promise<Survey> {
  const [nodes, kubeadm, founding, records, holders, tasks, states] = await Promise.all([
    api.list<KubeNode>(NODES),
    readKubeadmRecord(api),
    readFounding(api),
    listRecords(api),
    leaseHolders(api),
    listTasks(api),
    listStates(api),
  ]);
  return { ...kubeadm, nodes: withSleepers(nodes, states), states, founding, records, holders, tasks };
}

const BUSY_SECONDS = 15;

/** A quick look. It waits a little for a server that is busy, and not at all for one that gives no answer. */
export async function glance<T>(context: Context, access: Access, look: (api: Api) => Promise<T>): Promise<T> {
  const api = probeOf(context, access);
  const once = () =>
    look(api).catch((error: unknown) => {
      throw error instanceof ApiError && error.status === undefined ? new Error(messageOf(error)) : error;
    });
  return persist(api, "the API server", once, BUSY_SECONDS);
}

/**
 * The cluster as this run first saw it, or undefined if it did not answer. It decides only which resources need a step.
 * Each step reads the cluster again.
 */
export function firstSurvey(context: Context, access: Access): Promise<Survey | undefined> {
  return (context.memory.of(access).survey ??= glance(context, access, readSurvey).catch(() => undefined));
}

/** No node at all was Ready when the run began, so the add-ons that make them so have yet to be installed. */
export async function lacksAddons(context: Context, access: Access): Promise<boolean> {
  const nodes = [...((await firstSurvey(context, access))?.nodes.values() ?? [])];
  return nodes.length > 0 && nodes.every((node) => whyNotReady(node) !== undefined);
}

/** The kubelet versions of those of these nodes that are in the cluster. One that was evicted holds up no upgrade. */
export const versionsOf = ({ nodes, records }: Survey, names: readonly string[]): string[] =>
  names
    .flatMap((name) => nodes.get(name) ?? [])
    .filter((node) => !(records.get(node.metadata.name)?.preemptible && isExcused(node)))
    .map(versionOf)
    .filter(Boolean);
