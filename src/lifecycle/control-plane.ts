// What a change must do for the control plane as a whole.
import { isDeepStrictEqual } from "node:util";
import { parse } from "yaml";
import { toYaml } from "../bootstrap/encoding";
import { clusterConfiguration } from "../bootstrap/kubeadm";
import type { ChangeTask } from "../bootstrap/tasks";
import type { ClusterFacts } from "../bootstrap/types";
import { compareVersions } from "../support/versions";
import type { ControlPlanePlan } from "../plan/control-plane";
import type { NodePlan } from "../plan/types";
import { type Api, persist, waitFor } from "../kube/api";
import { runTask } from "../kube/jobs";
import { isMasterNode, type KubeNode, NODES, versionOf, whyNotReady } from "../kube/nodes";

const KUBEADM_CONFIG = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config";

/** What kubeadm last brought the cluster to. */
export interface KubeadmRecord {
  /** Without a leading "v". */
  readonly version: string;
  readonly controlPlaneEndpoint?: string;
  readonly networking?: { readonly podSubnet?: string; readonly serviceSubnet?: string; readonly dnsDomain?: string };
}

export async function readKubeadmRecord(api: Api): Promise<KubeadmRecord> {
  const { data } = await api.send<{ data: { ClusterConfiguration: string } }>("GET", KUBEADM_CONFIG);
  const { kubernetesVersion, networking, controlPlaneEndpoint } = parse(data.ClusterConfiguration) as Omit<
    KubeadmRecord,
    "version"
  > & {
    kubernetesVersion: string;
  };
  return { version: kubernetesVersion.replace(/^v/, ""), networking, controlPlaneEndpoint };
}

const otherMasters = async (api: Api, name: string) =>
  (await api.list<KubeNode>(NODES)).filter((node) => isMasterNode(node) && node.metadata.name !== name);

/** Long enough for a master that has just restarted. */
const SETTLE_SECONDS = 90;

/** Waits for every other master to be up, and gives their names. */
function healthyPeers(api: Api, name: string): Promise<string[]> {
  const advice = `Mend or replace that master first: the cluster cannot spare ${name} as well.`;
  return waitFor({ what: "the other masters", seconds: SETTLE_SECONDS, advice }, async () => {
    const peers = await otherMasters(api, name);
    for (const peer of peers) {
      const reason = whyNotReady(peer, { withoutCni: true });
      if (reason !== undefined) return `${peer.metadata.name} is not Ready: ${reason}.`;
    }
    return peers.map(({ metadata }) => metadata.name);
  });
}

/** Has another master ask etcd itself. Gives false when there is no other. */
export async function askPeer(api: Api, node: NodePlan, kind: "check-etcd" | "remove-etcd-member", seconds: number) {
  const [peer] = await healthyPeers(api, node.name);
  if (peer !== undefined) await runTask(api, { ...node, name: peer }, { kind, member: node.name }, seconds);
  return peer !== undefined;
}

/** Puts a master's settings where `kubeadm join` and `kubeadm upgrade` read them. */
export function storeSettings(api: Api, controlPlane: ControlPlanePlan, facts: ClusterFacts): Promise<void> {
  return persist("kubeadm's configuration", async () => {
    const { version } = await readKubeadmRecord(api);
    const ClusterConfiguration = toYaml(clusterConfiguration(version, controlPlane, facts));
    await api.text("PATCH", KUBEADM_CONFIG, { data: { ClusterConfiguration } });
  });
}

/** A master joins with its own files but the cluster's flags, which an update may have yet to change. */
export async function prepareJoin(api: Api, { controlPlane }: NodePlan, facts: ClusterFacts): Promise<void> {
  if (controlPlane === undefined) return;
  const isFounded = await persist("kubeadm's configuration", () => api.find(KUBEADM_CONFIG));
  if (isFounded) await storeSettings(api, controlPlane, facts);
}

/** Says what kubeadm must do on this master. The master itself changes its programs' settings. */
export async function prepareControlPlane(
  api: Api,
  node: NodePlan,
  before: NodePlan | undefined,
  facts: ClusterFacts,
  upgrading: boolean,
): Promise<Pick<ChangeTask, "controlPlaneStep" | "updateKubeProxy">> {
  const { controlPlane, kubernetesVersion } = node;
  if (controlPlane === undefined) return { controlPlaneStep: "none", updateKubeProxy: false };
  const earlier = before?.controlPlane ?? controlPlane;
  const { version: running } = await persist("kubeadm's configuration", () => readKubeadmRecord(api));
  const ownStep = upgrading || earlier.etcdImageTag !== controlPlane.etcdImageTag ? "node" : "none";
  const controlPlaneStep = compareVersions(running, kubernetesVersion) < 0 ? "apply" : ownStep;
  if (controlPlaneStep !== "none") await storeSettings(api, controlPlane, facts);
  // It also sets kube-proxy's version, which must not be ahead of any API server's.
  const peers = await persist("the other masters", () => otherMasters(api, node.name));
  const isLast = peers.every((peer) => compareVersions(versionOf(peer), kubernetesVersion) >= 0);
  return { controlPlaneStep, updateKubeProxy: isLast && !isDeepStrictEqual(earlier.kubeProxy, controlPlane.kubeProxy) };
}
