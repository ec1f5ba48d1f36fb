// A cluster is founded once `kubeadm init` has finished. The Ledger runs before any machine exists, so it learns of that
// only in the next run. If the API does not answer then, the Ledger wrongly concludes that there is no cluster yet, and
// stores a description that nothing has checked. Two things limit the harm: a node that has joined refuses every change
// in such a run, and the true outline is saved in the cluster, from where a later run restores it.
import type { Access, Api } from "../kube/api";
import { CONFIG_MAPS, ensureNamespace, NAMESPACE } from "../kube/namespace";
import type { Founding, RunMemory } from "./run";

const NAME = "founded-as";

/** `kubeadm init` makes kube-proxy's ConfigMap last. Some CNIs have users delete it, but by then our namespace exists. */
export async function isFounded(api: Api): Promise<boolean> {
  const found =
    (await api.find(`/api/v1/namespaces/${NAMESPACE}`)) ??
    (await api.find("/api/v1/namespaces/kube-system/configmaps/kube-proxy"));
  return found !== undefined;
}

/** Notes that the Ledger sees no cluster in this run, and what it would build. */
export function beginFounding(memory: RunMemory, access: Access, founding: Founding): void {
  memory.of(access).founding = founding;
}

function configMapOf({ kubernetesVersion, fixed, nodes, boots, rebuilds, foundingRun }: Founding) {
  const outline = JSON.stringify({ kubernetesVersion, fixed, nodes, boots, rebuilds, foundingRun });
  return { metadata: { name: NAME }, data: { outline } };
}

/** Saves the outline with which this run builds the cluster, unless the cluster has one already. */
export async function recordFounding(api: Api, founding: Founding | undefined): Promise<void> {
  if (founding !== undefined) await api.create(CONFIG_MAPS, configMapOf(founding));
}

/** Saves an outline that was checked against the cluster. */
export async function saveOutline(api: Api, outline: Founding): Promise<void> {
  await ensureNamespace(api);
  await api.put(CONFIG_MAPS, configMapOf(outline));
}

export async function readFounding(api: Api): Promise<Founding | undefined> {
  const found = await api.find<{ data: { outline: string } }>(`${CONFIG_MAPS}/${NAME}`);
  return found && (JSON.parse(found.data.outline) as Founding);
}

/**
 * Refuses to change a joined node in a run that found no cluster. Such a run has checked no change, and would change
 * all nodes at once.
 */
export function refuseWhileFounding(memory: RunMemory, access: Access, node: string): void {
  if (memory.of(access).founding === undefined) return;
  throw new Error(
    `${node} is left as it is, because ${access.server} did not answer when this run began. Run \`pulumi up\` again once it does.`,
  );
}
