// Tells the end of a whole cluster, which drains nothing, from the removal of some nodes. Pulumi does not say which it is.
import type { Access, Api } from "../kube/api";
import { NAMESPACE } from "../kube/namespace";
import { type Context, probeOf } from "./context";

/** The environment variable with which a user says that a node pool's cluster no longer exists. */
export const CLUSTER_IS_GONE = "HYBRID_K8S_CLUSTER_IS_GONE";

const CONFIG_MAPS = `/api/v1/namespaces/${NAMESPACE}/configmaps`;

/** This ConfigMap exists from the first `up` that succeeded until a destroy begins. */
const COMPLETED = "completed";

export const markCompleted = (api: Api): Promise<void> => api.put(CONFIG_MAPS, { metadata: { name: COMPLETED } });

/** Called when Readiness is deleted, which is a destroy's first step. */
export async function beginTeardown(context: Context, access: Access): Promise<void> {
  context.memory.of(access).tearingDown = true;
  // Tells a later run, should this one be cut short. A failure is ignored, because the cluster may be dead.
  await probeOf(context, access)
    .remove(`${CONFIG_MAPS}/${COMPLETED}`)
    .catch(() => undefined);
}

export async function isTeardown(context: Context, access: Access): Promise<boolean> {
  const { memory, environment } = context;
  // A node pool cannot tell a cluster that has gone from one that it cannot reach, and has to be told.
  if (access.nodePool !== undefined)
    return environment[CLUSTER_IS_GONE] === "true" || memory.ofHost(access).tearingDown === true;
  const { tearingDown = false, updating = false } = memory.of(access);
  if (tearingDown || updating) return tearingDown;
  // A destroy that deleted no Readiness: the cluster was never completed, or an earlier destroy was cut short.
  const completed = await probeOf(context, access)
    .find(`${CONFIG_MAPS}/${COMPLETED}`)
    .catch(() => undefined);
  return completed === undefined;
}
