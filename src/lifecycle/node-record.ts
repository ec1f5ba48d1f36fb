// What the cluster remembers of each node, in a ConfigMap. This, and not Pulumi's state, says what a node needs: Pulumi
// stores nothing of a step that failed or was killed. A Node's annotations would not do, since they go with the Node,
// and its kubelet may write them.
import type { TaintArgs } from "../description/args";
import { type Api, hasStatus } from "../kube/api";
import { CONFIG_MAPS, ensureNamespace } from "../kube/namespace";
import { persist } from "../kube/wait";
import { allocationOf } from "../kubelet/host";
import { runtimeOf } from "../plan/changes";
import { verifiesKubelets } from "../plan/hardening";
import { withoutSources } from "../plan/member-plan";
import type { StandbyPolicy } from "../plan/standby";
import { digestOf } from "../support/digest";
import type { Candidate } from "./member";

const NODE = "hybrid-k8s/node";

/** `settings` covers all but the password. A change to one of the last four needs a step of its own as well. */
export type Aspect = "settings" | "password" | "runtime" | "etcd" | "kubeProxy" | "allocation";

export interface NodeRecord {
  /** The id of the machine that this is about. */
  readonly machine: string;
  /** That machine's generation. */
  readonly generation?: string;
  /** Its static address. */
  readonly address?: string;
  /** Which cluster or node pool built it. */
  readonly owner?: string;
  /** The public parts of the node's `token`, and of its machine's `joinToken`. */
  readonly tokenId?: string;
  readonly joinTokenId?: string;
  /** The names and addresses for which the masters approve its serving certificate. approver.sh reads this and `departure`. */
  readonly certificateNames?: readonly string[];
  /** A hardened master, whose API server refuses a kubelet that signs its own certificate. */
  readonly verifiesKubelets?: boolean;
  /** A digest of each thing that the node is known to run. It is taken out before a change, and put in once the node is Ready. */
  readonly applied: Readonly<Partial<Record<Aspect, string>>>;
  /** The keys of the labels, and the taints, that we may have put on its Node. */
  readonly labels: readonly string[];
  readonly taints: readonly Pick<TaintArgs, "key" | "effect">[];
  /** It was waiting for an add-on when its change began, and so cannot be expected to be Ready after it. */
  readonly beforeAddons?: boolean;
  /** Its join has begun, and Pulumi may have no Member for it. Its machine would then be deleted without a drain. */
  readonly untracked?: boolean;
  /** The machine has joined, and its platform may take it away. */
  readonly preemptible?: boolean;
  /** What the standby service may do with the machine, and the platform's id for it. */
  readonly standby?: StandbyPolicy;
  readonly vmId?: string;
  /** The machine has begun or finished leaving the cluster, and cannot join again. */
  readonly departure?: "leaving" | "left";
  /** When a restore brought this record back, in milliseconds since 1970. Such a record may be outdated. */
  readonly restoredAt?: number;
}

interface ConfigMap {
  readonly metadata: { readonly labels: Readonly<Record<typeof NODE, string>> };
  readonly data: { readonly record: string };
}

const recordIn = ({ data }: ConfigMap) => JSON.parse(data.record) as NodeRecord;

export const tokenIdOf = (token: string): string => token.split(".")[0] ?? "";

export const joinTokenOf = ({ joinToken, token }: Candidate): string => joinToken ?? token;

/** The record of a node that runs these settings. The token is mixed in, so that no digest helps to guess a password. */
export function recordOf({
  node,
  machineId,
  token,
  joinToken,
  owner,
  generation,
  accounts,
  windowsPassword,
  certificateNames,
  standby,
  vmId,
}: Candidate): NodeRecord {
  const allocation = allocationOf(node);
  return {
    machine: machineId,
    generation,
    address: node.address,
    owner,
    tokenId: tokenIdOf(token),
    joinTokenId: joinToken && tokenIdOf(joinToken),
    certificateNames,
    applied: {
      settings: digestOf([token, withoutSources(node), accounts]),
      password: digestOf([token, windowsPassword]),
      runtime: runtimeOf(node) ?? "any",
      etcd: node.controlPlane?.etcdImageTag ?? "",
      kubeProxy: digestOf([node.controlPlane?.kubeProxy]),
      ...(allocation === undefined ? {} : { allocation }),
    },
    labels: Object.keys(node.labels).sort(),
    taints: node.taints.map(({ key, effect }) => ({ key, effect })),
    ...(node.preemptible ? { preemptible: true } : {}),
    ...(verifiesKubelets(node) ? { verifiesKubelets: true } : {}),
    ...(standby ? { standby, vmId } : {}),
  };
}

/** For a node that may run anything, since it was set up or changed by a run that did not finish. It may not have joined. */
export const withUnknownSettings = (record: NodeRecord): NodeRecord => ({
  ...record,
  preemptible: undefined,
  applied: { ...record.applied, settings: undefined, password: undefined },
});

/** The node has finished every change that it has begun. */
export const isSettled = ({ applied, departure }: NodeRecord): boolean =>
  applied.settings !== undefined && applied.password !== undefined && departure === undefined;

export const readRecord = (api: Api, node: string): Promise<NodeRecord | undefined> =>
  persist(api, `the record of ${node}`, async () => {
    const found = await api.find<ConfigMap>(`${CONFIG_MAPS}/node-${node}`);
    return found && recordIn(found);
  });

export const writeRecord = (api: Api, node: string, record: NodeRecord): Promise<void> =>
  persist(api, `the record of ${node} to be stored`, async () => {
    const metadata = { name: `node-${node}`, labels: { [NODE]: node } };
    const object = { metadata, data: { record: JSON.stringify(record) } };
    await api.text("PUT", `${CONFIG_MAPS}/${metadata.name}`, object).catch(async (error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
      await ensureNamespace(api);
      await api.put(CONFIG_MAPS, object);
    });
  });

export const removeRecord = (api: Api, node: string): Promise<void> =>
  persist(api, `the record of ${node} to be deleted`, () => api.remove(`${CONFIG_MAPS}/node-${node}`));

export async function listRecords(api: Api): Promise<Map<string, NodeRecord>> {
  const all = await api.list<ConfigMap>(CONFIG_MAPS, { labelSelector: NODE });
  return new Map(all.map((found) => [found.metadata.labels[NODE], recordIn(found)]));
}
