// How far a restore has come, as a ConfigMap in the cluster. Pulumi writes `begun` into the old cluster. The first new
// master writes `restoring` and then `restored`, in restore.sh. Pulumi writes `tidy` once it has corrected the node
// records that came back with the snapshot.
import type { Api } from "../kube/api";
import { CONFIG_MAPS, ensureNamespace } from "../kube/namespace";

export type RestorePhase = "begun" | "restoring" | "restored" | "tidy";

const markerOf = (id: string, phase: RestorePhase) => ({ metadata: { name: `restore-${id}` }, data: { phase } });

export const readPhase = async (api: Api, id: string): Promise<RestorePhase | undefined> =>
  (await api.find<{ data?: { phase?: RestorePhase } }>(`${CONFIG_MAPS}/restore-${id}`))?.data?.phase;

/** Never overwrites a later phase. */
export async function markBegun(api: Api, id: string): Promise<void> {
  await ensureNamespace(api);
  await api.create(CONFIG_MAPS, markerOf(id, "begun"));
}

export const markTidy = (api: Api, id: string): Promise<void> => api.put(CONFIG_MAPS, markerOf(id, "tidy"));
