// Which etcd and Calico a cluster really has, and which issuers sign its tokens. A stored description cannot tell: its
// update may have failed, and the state of an earlier release holds neither version.
import type { Api } from "../kube/api";
import { isMasterNode, versionOf } from "../kube/nodes";
import { ACCEPTED_ISSUERS, ISSUERS } from "../plan/issuers";
import { CALICO, CALICO_WITH_DEFINITIONS, defaultEtcdTag, ETCD, type RunningVersions } from "../plan/stateful-versions";
import { compareVersions } from "../support/versions";
import type { Survey } from "./survey";

/** The mirror of one of kubeadm's static pods. */
interface Pod {
  readonly metadata: { readonly labels: { readonly component?: string } };
  readonly spec: { readonly containers: readonly { readonly image: string; readonly command?: readonly string[] }[] };
  readonly status?: { readonly phase?: string };
}

/** Skips a pod whose image was never pulled, since it has not touched the data. */
const containersOf = (pods: readonly Pod[], component: string) =>
  pods
    .filter(({ metadata, status }) => metadata.labels.component === component && status?.phase !== "Pending")
    .flatMap(({ spec }) => spec.containers.slice(0, 1));

const etcdInPods = (pods: readonly Pod[]): string[] =>
  containersOf(pods, "etcd").flatMap(({ image }) => /:([\w.-]+)$/.exec(image.split("@")[0] ?? "")?.[1] ?? []);

/** The issuers on each API server's command line. The first signs. */
const issuersIn = (pods: readonly Pod[]): string[][] =>
  containersOf(pods, "kube-apiserver")
    .map(({ command = [] }) =>
      command.flatMap((word) => /^--service.account.issuer=(.*)/.exec(word)?.[1]?.replaceAll("$$", "$") ?? []),
    )
    .filter(({ length }) => length > 0);

/** An admission policy may refuse mirror pods. A record has the pin with which its master last became Ready, or "". */
function etcdInRecords({ nodes, records }: Survey): string[] {
  return [...nodes.values()].filter(isMasterNode).flatMap((master) => {
    const pin = records.get(master.metadata.name)?.applied.etcd;
    return pin === "" ? defaultEtcdTag(versionOf(master)) : (pin ?? []);
  });
}

const firstWithAny = (...lists: string[][]) => lists.find(({ length }) => length > 0);

/** Helm keeps up to a megabyte for each revision of a release, so one is asked for. */
async function hasRelease(api: Api, name: string): Promise<boolean> {
  const query = new URLSearchParams({ labelSelector: `owner=helm,name=${name}`, limit: "1" }).toString();
  const path = `/api/v1/namespaces/tigera-operator/secrets?${query}`;
  return (await api.send<{ items: unknown[] }>("GET", path)).items.length > 0;
}

/** calico-node writes its version there when it starts. Before 3.32, the object outlives Calico's removal. */
const CLUSTER_INFORMATION = "/apis/crd.projectcalico.org/v1/clusterinformations/default";

async function readCalico(api: Api, wanted: string | undefined): Promise<string[] | undefined> {
  if (wanted === undefined) return [];
  // Calico's CRDs are installed first, so a downgrade could damage them before any node has run their version.
  if (compareVersions(wanted, CALICO_WITH_DEFINITIONS) < 0 && (await hasRelease(api, "calico-crds")))
    return [CALICO_WITH_DEFINITIONS];
  const started = (await api.find<{ spec?: { calicoVersion?: string } }>(CLUSTER_INFORMATION))?.spec?.calicoVersion;
  if (started !== undefined) return [started];
  return (await hasRelease(api, "calico")) ? undefined : [];
}

/** `wanted` holds the description's versions by path. One that the cluster does not tell is undefined. */
export async function readRunningVersions(
  api: Api,
  survey: Survey,
  wanted: Readonly<Record<string, string>>,
): Promise<RunningVersions> {
  const [pods, calico] = await Promise.all([
    api.list<Pod>("/api/v1/namespaces/kube-system/pods", { labelSelector: "tier=control-plane" }),
    readCalico(api, wanted[CALICO]),
  ]);
  const issuers = issuersIn(pods);
  return {
    [ETCD]: firstWithAny(etcdInPods(pods), etcdInRecords(survey)),
    [CALICO]: calico,
    [ISSUERS]: firstWithAny(issuers.flatMap((list) => list.slice(0, 1))),
    [ACCEPTED_ISSUERS]: issuers[0]?.filter((issuer) => issuers.every((list) => list.includes(issuer))),
  };
}
