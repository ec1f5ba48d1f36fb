// What the standby service and Pulumi tell each other of a node, in a ConfigMap. Each changes it only from the version
// that it has read, so a node is never put to sleep and claimed for a change at once.
import { type Api, hasStatus } from "../kube/api";
import { STANDBY_NAMESPACE } from "../kube/namespace";
import type { KubeNode } from "../kube/nodes";
import { persist } from "../kube/wait";

const CONFIG_MAPS = `/api/v1/namespaces/${STANDBY_NAMESPACE}/configmaps`;
const NODE = "hybrid-k8s/standby";

/** Keeps pods off a node that runs though the load does not need it. */
export const IDLE_TAINT = { key: "hybrid-k8s/standby", effect: "NoSchedule" } as const;

/** Has Kubernetes delete a stopped node's pods and detach their volumes at once. */
export const OUT_OF_SERVICE = {
  key: "node.kubernetes.io/out-of-service",
  value: "nodeshutdown",
  effect: "NoExecute",
} as const;

/** The cluster-autoscaler's taints, for a node that it drains and for one that it finds unneeded. */
export const [BEING_DRAINED, UNNEEDED] = ["ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler"];

/** A node that returns to service loses these. */
export const STANDBY_TAINTS = [IDLE_TAINT.key, OUT_OF_SERVICE.key, BEING_DRAINED, UNNEEDED];

/**
 * Sleep goes from `awake` through `stopping`, `asleep` and `starting`. Repair goes through `restarting` and `restarted`,
 * and then, if the node is still not Ready, through `retiring` to `retired`.
 */
export type Phase = "awake" | "stopping" | "asleep" | "starting" | "restarting" | "restarted" | "retiring" | "retired";

export interface StandbyState {
  readonly phase: Phase;
  /** When the service began this phase, in milliseconds since 1970. */
  readonly since?: number;
  /** The load does not need the node. */
  readonly idle?: boolean;
  /** Pulumi is working on it. For a change it is woken and kept awake. For its removal it is left alone. */
  readonly claim?: "change" | "removal";
  /** Its Node as it will be made again, from `stopping` until it is `awake`. */
  readonly saved?: KubeNode;
  /** While it is `starting`: the platform has started its VM. */
  readonly isPowered?: boolean;
  /** When it last ran. */
  readonly sleptAt?: number;
  /** It was woken only to renew its certificates and its domain password. */
  readonly renewing?: boolean;
  /** Why it could not be started or stopped the last time. */
  readonly failure?: { readonly at: number; readonly message: string };
}

/** The state of a node that has no ConfigMap. */
export const IN_USE: StandbyState = { phase: "awake" };

/** Its VM is off, or is on the way there or back. */
export const isDormant = ({ phase }: StandbyState): boolean => ["stopping", "asleep", "starting"].includes(phase);

/** It is not expected to be Ready. */
export const isResting = (state = IN_USE): boolean => state.idle === true || isDormant(state);

interface ConfigMap {
  readonly metadata: { readonly resourceVersion: string; readonly labels: Readonly<Record<typeof NODE, string>> };
  readonly data: { readonly state: string };
}

const stateIn = ({ data }: ConfigMap) => JSON.parse(data.state) as StandbyState;
const pathOf = (node: string) => `${CONFIG_MAPS}/node-${node}`;

export const readState = (api: Api, node: string): Promise<StandbyState | undefined> =>
  persist(api, `the standby state of ${node}`, async () => {
    const found = await api.find<ConfigMap>(pathOf(node));
    return found && stateIn(found);
  });

export async function listStates(api: Api): Promise<Map<string, StandbyState>> {
  const all = await api.list<ConfigMap>(CONFIG_MAPS, { labelSelector: NODE });
  return new Map(all.map((found) => [found.metadata.labels[NODE], stateIn(found)]));
}

/**
 * `next` returns undefined to change nothing. Returns whether a state was stored. Without the standby add-on, none is.
 */
export const amendState = (
  api: Api,
  node: string,
  next: (state: StandbyState) => StandbyState | undefined,
): Promise<boolean> =>
  persist(api, `the standby state of ${node} to be stored`, async () => {
    const found = await api.find<ConfigMap>(pathOf(node));
    const state = next(found ? stateIn(found) : IN_USE);
    if (state === undefined) return false;
    const { resourceVersion } = found?.metadata ?? {};
    const metadata = { name: `node-${node}`, labels: { [NODE]: node }, resourceVersion };
    const object = { metadata, data: { state: JSON.stringify(state) } };
    try {
      await (found ? api.text("PUT", pathOf(node), object) : api.text("POST", CONFIG_MAPS, object));
      return true;
    } catch (error) {
      if (hasStatus(error, 404)) return false;
      throw error;
    }
  });

export const removeState = (api: Api, node: string): Promise<void> =>
  persist(api, `the standby state of ${node} to be deleted`, () => api.remove(pathOf(node)));

/** The cluster's Nodes by name, with those that sleep as they were saved. */
export function withSleepers<Node extends KubeNode>(
  nodes: readonly Node[],
  states: ReadonlyMap<string, StandbyState>,
): Map<string, Node | KubeNode> {
  const saved = [...states.values()].flatMap((state) => state.saved ?? []);
  return new Map([...saved, ...nodes].map((node) => [node.metadata.name, node]));
}
