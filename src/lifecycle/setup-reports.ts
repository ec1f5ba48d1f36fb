// A node whose setup fails says so in an Event, with its join token. No other channel works on every platform.
import type { Api } from "../kube/api";
import { ensureNamespace, NAMESPACE } from "../kube/namespace";

export const BOOTSTRAPPERS = "system:bootstrappers:kubeadm:default-node-token";

const EVENTS = `/api/v1/namespaces/${NAMESPACE}/events`;
const RBAC = "rbac.authorization.k8s.io";

interface Report {
  readonly metadata: { readonly name: string; readonly creationTimestamp: string };
  readonly message?: string;
}

const reportsOf = (api: Api, node: string, reason = "SetupFailed") =>
  api.list<Report>(EVENTS, { fieldSelector: `involvedObject.name=${node},reason=${reason}` });

/** Lets joining nodes report, and forgets what this one reported before. */
export async function openReports(api: Api, node: string): Promise<void> {
  const metadata = { name: "report-setup" };
  const base = `/apis/${RBAC}/v1/namespaces/${NAMESPACE}`;
  await ensureNamespace(api);
  await api.put(`${base}/roles`, { metadata, rules: [{ apiGroups: [""], resources: ["events"], verbs: ["create"] }] });
  await api.put(`${base}/rolebindings`, {
    metadata,
    roleRef: { apiGroup: RBAC, kind: "Role", ...metadata },
    subjects: [{ apiGroup: RBAC, kind: "Group", name: BOOTSTRAPPERS }],
  });
  for (const { metadata: old } of await reportsOf(api, node)) await api.remove(`${EVENTS}/${old.name}`);
}

/** The messages of a node's failures, or of its Events of another reason. The oldest comes first. */
export async function readReports(api: Api, node: string, reason?: string): Promise<string[]> {
  const reports = await reportsOf(api, node, reason);
  reports.sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp));
  return reports.map(({ message = "" }) => message.replace(/\p{Cc}/gu, " "));
}
