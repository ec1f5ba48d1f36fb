// A node whose setup fails says so in an Event, with its join token. No other channel works on every platform.
import type { Api } from "../kube/api";
import { ensureNamespace, NAMESPACE } from "../kube/namespace";
import { putRole } from "../kube/roles";

export const BOOTSTRAPPERS = "system:bootstrappers:kubeadm:default-node-token";

const EVENTS = `/api/v1/namespaces/${NAMESPACE}/events`;

interface Report {
  readonly metadata: { readonly name: string; readonly creationTimestamp: string };
  readonly message?: string;
}

const reportsOf = (api: Api, node: string, reason = "SetupFailed") =>
  api.list<Report>(EVENTS, { fieldSelector: `involvedObject.name=${node},reason=${reason}` });

/** Lets joining nodes report, and forgets what this one reported before. */
export async function openReports(api: Api, node: string): Promise<void> {
  await ensureNamespace(api);
  await putRole(
    api,
    "report-setup",
    { resources: ["events"], verbs: ["create"] },
    { kind: "Group", name: BOOTSTRAPPERS },
  );
  for (const { metadata: old } of await reportsOf(api, node)) await api.remove(`${EVENTS}/${old.name}`);
}

/** The messages of a node's failures, or of its Events of another reason. The oldest comes first. */
export async function readReports(api: Api, node: string, reason?: string): Promise<string[]> {
  const reports = await reportsOf(api, node, reason);
  reports.sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp));
  return reports.map(({ message = "" }) => message.replace(/\p{Cc}/gu, " "));
}
