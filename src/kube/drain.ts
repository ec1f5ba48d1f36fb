import { type Api, ApiError, hasStatus } from "./api";
import { NAMESPACE } from "./namespace";
import { isSilent, type KubeNode, NODES } from "./nodes";
import { hasNotice } from "./preemption";
import { persist, type Wait, waitFor } from "./wait";

/** Marks a cordon as ours. We lift no other, so a node that an administrator cordoned stays cordoned. */
const CORDONED = "hybrid-k8s/cordoned";

/**
 * The annotation's value when a spot node has cordoned itself before its eviction. The node lifts only such a cordon.
 */
const BY_NODE = "eviction";

const BLOCKED = "A disruption budget";

interface Pod {
  readonly metadata: {
    readonly name: string;
    readonly namespace: string;
    readonly uid: string;
    readonly deletionTimestamp?: string;
    readonly ownerReferences?: readonly { kind: string }[];
  };
  readonly status?: { readonly phase?: string };
}

/**
 * The value that the Node's `CORDONED` annotation should have: null to uncordon, and undefined to leave the Node as it
 * is.
 */
function markOf(node: KubeNode, cordon: boolean): string | null | undefined {
  const mark = node.metadata.annotations?.[CORDONED];
  if (cordon) return node.spec?.unschedulable && mark !== BY_NODE ? undefined : "true";
  if (mark === undefined) return undefined;
  return hasNotice(node) ? BY_NODE : null;
}

async function setCordon(api: Api, name: string, cordon: boolean): Promise<void> {
  await persist(api, `${name} to be ${cordon ? "cordoned" : "uncordoned"}`, async () => {
    const node = await api.find<KubeNode>(`${NODES}/${name}`);
    const mark = node && markOf(node, cordon);
    if (mark === undefined) return;
    const patch = { metadata: { annotations: { [CORDONED]: mark } }, spec: { unschedulable: mark !== null } };
    await api.text("PATCH", `${NODES}/${name}`, patch);
  });
}

export const isCordonedByUs = (node: KubeNode | undefined): boolean => CORDONED in (node?.metadata.annotations ?? {});

export const uncordon = (api: Api, name: string): Promise<void> => setCordon(api, name, false);

/** As for `kubectl drain`, DaemonSet pods and static pods (whose owner is the Node) stay. So do our own tasks' pods. */
function mustMove({ metadata, status }: Pod): boolean {
  const staysPut = metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet" || kind === "Node");
  return !staysPut && metadata.namespace !== NAMESPACE && status?.phase !== "Succeeded" && status?.phase !== "Failed";
}

/** Asks for the pod's eviction, and says what the drain must now wait for. */
async function evict(api: Api, { metadata: { name, namespace, deletionTimestamp } }: Pod): Promise<string> {
  const ending = `The pod ${namespace}/${name} has not ended.`;
  if (deletionTimestamp !== undefined) return ending;
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace } };
  try {
    await api.text("POST", `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction);
    return ending;
  } catch (error) {
    if (!(error instanceof ApiError) || error.status === undefined) throw error;
    // Throttling has the status of a disruption budget. A namespace that is being deleted forbids evictions, but ends its pods.
    if (hasStatus(error, 429) && /disruption budget/i.test(error.message))
      return `${BLOCKED} does not let the pod ${namespace}/${name} go.`;
    if (hasStatus(error, 404) || error.message.includes("because it is being terminated")) return ending;
    const message = `The pod ${namespace}/${name} cannot be evicted: ${error.message}`;
    throw new ApiError(message, error.status, error.retryAfterSeconds);
  }
}

const NAMED_PODS = 5;

/** Pods that a budget blocks come first, since the others are about to end by themselves. */
function summaryOf(obstacles: readonly string[]): string {
  const sorted = obstacles.toSorted((a, b) => Number(b.startsWith(BLOCKED)) - Number(a.startsWith(BLOCKED)));
  const more = sorted.length > NAMED_PODS ? [`${sorted.length - NAMED_PODS} more are left.`] : [];
  return [...sorted.slice(0, NAMED_PODS), ...more].join(" ");
}

/** Moves a node's pods away within their budgets. With `detach`, it also waits for their volumes to follow. */
export async function drain(
  client: Api,
  name: string,
  seconds: number,
  { detach }: { detach: boolean },
): Promise<void> {
  const api = client.about(name);
  api.progress.step("Draining.");
  await setCordon(api, name, true);
  const advice = "The node keeps its pods. Fix that, or raise timeouts.drainSeconds, and run `pulumi up` again.";
  await evictAll(api, name, { status: "Draining", seconds, advice, detach });
}

/** A drain, for a node that a taint keeps new pods off. */
export async function evictAll(
  api: Api,
  name: string,
  { detach, ...wait }: Omit<Wait, "what"> & { detach: boolean },
): Promise<void> {
  const podsOnNode = async () =>
    (await api.list<Pod>("/api/v1/pods", { fieldSelector: `spec.nodeName=${name}` })).filter(mustMove);
  // A pod that tolerates the cordon may come straight back, and is not chased.
  const found = new Set((await persist(api, `the pods of ${name}`, podsOnNode)).map(({ metadata }) => metadata.uid));
  await waitFor(api, { what: `${name} to be drained`, ...wait }, async () => {
    const node = await api.find<KubeNode>(`${NODES}/${name}`);
    // Nothing on a dead node will ever say that its pods have ended.
    if (node === undefined || isSilent(node)) return undefined;
    const left = (await podsOnNode()).filter(({ metadata }) => found.has(metadata.uid));
    if (left.length > 0) return summaryOf(await Promise.all(left.map((pod) => evict(api, pod))));
    // A disk that is still attached could be deleted with the machine.
    const volume = detach ? node.status?.volumesAttached?.[0] : undefined;
    return volume && `The volume ${volume.name} is still attached.`;
  });
}
