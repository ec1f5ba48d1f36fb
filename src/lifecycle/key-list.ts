// Which keys the masters are to encrypt Secrets with. A master that joins reads this list, in keys.sh. It holds no key,
// only their revisions.
import type { Api } from "../kube/api";
import { CONFIG_MAPS, ensureNamespace } from "../kube/namespace";
import { putRole } from "../kube/roles";
import { BOOTSTRAPPERS } from "./setup-reports";

const metadata = { name: "encryption-keys" };

export interface KeyList {
  /** The first one encrypts. `plain` stands for no encryption. */
  readonly keys: readonly string[];
  /** The list that every master is known to have. */
  readonly applied?: readonly string[];
}

const configMapOf = ({ keys, applied }: KeyList) => ({
  metadata,
  data: { keys: keys.join(" "), ...(applied ? { applied: applied.join(" ") } : {}) },
});

export async function readKeyList(api: Api): Promise<KeyList | undefined> {
  const found = await api.find<{ data: { keys: string; applied?: string } }>(`${CONFIG_MAPS}/${metadata.name}`);
  return found && { keys: found.data.keys.split(" "), applied: found.data.applied?.split(" ") };
}

export const writeKeyList = (api: Api, list: KeyList): Promise<void> => api.put(CONFIG_MAPS, configMapOf(list));

/** Writes the first list, unless there is one, and lets joining masters read it. */
export async function openKeyList(api: Api, isEncrypted: boolean): Promise<void> {
  const keys = [isEncrypted ? "0" : "plain"];
  await ensureNamespace(api);
  await api.create(CONFIG_MAPS, configMapOf({ keys, applied: keys }));
  const rule = { resources: ["configmaps"], resourceNames: [metadata.name], verbs: ["get"] };
  await putRole(api, metadata.name, rule, { kind: "Group", name: BOOTSTRAPPERS });
}
