// What a joining agent's loader fetches. Only that node's token may read it.
import { setupSecretOf } from "../bootstrap/types";
import type { Api } from "../kube/api";
import { NAMESPACE } from "../kube/namespace";
import { putRole, ROLE_BINDINGS, ROLES } from "../kube/roles";
import { tokenIdOf } from "./node-record";

const userOf = (token: string) => `system:bootstrap:${tokenIdOf(token)}`;

/** Whether this token was offered the node's setup in an earlier run. */
export async function wasOffered(api: Api, node: string, token: string): Promise<boolean> {
  const binding = await api.find<{ subjects?: { name: string }[] }>(`${ROLE_BINDINGS}/${setupSecretOf(node).name}`);
  return binding?.subjects?.[0]?.name === userOf(token);
}

/** `data` has its values in base64. */
export async function offerSetup(api: Api, node: string, token: string, data: Record<string, string>): Promise<void> {
  const metadata = { name: setupSecretOf(node).name };
  const rule = { resources: ["secrets"], resourceNames: [metadata.name], verbs: ["get"] };
  await putRole(api, metadata.name, rule, { kind: "User", name: userOf(token) });
  await api.put(`/api/v1/namespaces/${NAMESPACE}/secrets`, { metadata, data });
}

/** Deletes the Secret. Its RoleBinding stays, so that `wasOffered` can tell a later run of this attempt. */
export const withdrawSetup = (api: Api, node: string): Promise<void> => api.remove(setupSecretOf(node).path);

export async function forgetSetup(api: Api, node: string): Promise<void> {
  await withdrawSetup(api, node);
  for (const collection of [ROLES, ROLE_BINDINGS]) await api.remove(`${collection}/${setupSecretOf(node).name}`);
}
