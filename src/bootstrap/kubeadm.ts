import type { ControlPlanePlan } from "../plan/control-plane";
import type { NodePlan } from "../plan/types";
import { programs } from "../support/control-plane";
import { nodePaths } from "../support/node-paths";
import { programConfiguration, programFiles } from "./control-plane-programs";
import { toYaml } from "./encoding";
import { apiUrl, API_PORT, type ClusterFacts } from "./types";

const apiVersion = "kubeadm.k8s.io/v1beta4";

/** The kubelet registers its taints itself. An empty list keeps kubeadm from adding its own. */
const nodeRegistration = ({ name, os }: NodePlan) => ({ name, criSocket: nodePaths[os].runtimeEndpoint, taints: [] });

const localAPIEndpoint = ({ address }: NodePlan) => ({ advertiseAddress: address, bindPort: API_PORT });

export function initConfiguration(node: NodePlan, cluster: ControlPlanePlan, facts: ClusterFacts): string {
  const init = {
    apiVersion,
    kind: "InitConfiguration",
    // kubeadm insists on making a token. Nodes use their own, so this one expires at once.
    bootstrapTokens: [{ ttl: "1s" }],
    nodeRegistration: nodeRegistration(node),
    localAPIEndpoint: localAPIEndpoint(node),
  };
  const kubeProxy = {
    ...cluster.kubeProxy,
    apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
    kind: "KubeProxyConfiguration",
  };
  return toYaml(init, clusterConfiguration(node.kubernetesVersion, cluster, facts), kubeProxy);
}

/** The settings files that only masters get, each as its name and its content. */
export function masterFiles(node: NodePlan, facts: ClusterFacts): [string, string][] {
  const { controlPlane } = node;
  if (controlPlane === undefined) return [];
  const named = new Map(programs.flatMap((program) => programFiles(controlPlane[program])));
  return [["kubeadm-init.yaml", initConfiguration(node, controlPlane, facts)], ...named];
}

export function clusterConfiguration(version: string, cluster: ControlPlanePlan, facts: ClusterFacts) {
  return {
    apiVersion,
    kind: "ClusterConfiguration",
    clusterName: cluster.clusterName,
    kubernetesVersion: `v${version}`,
    controlPlaneEndpoint: `${facts.apiHost}:${API_PORT}`,
    networking: { podSubnet: cluster.podCidr, serviceSubnet: cluster.serviceCidr, dnsDomain: cluster.clusterDomain },
    dns: { disabled: true },
    etcd: { local: { imageTag: cluster.etcdImageTag } },
    apiServer: { ...programConfiguration(cluster.apiServer), certSANs: cluster.certificateNames },
    controllerManager: programConfiguration(cluster.controllerManager),
    scheduler: programConfiguration(cluster.scheduler),
  };
}

/**
 * secretbox is authenticated encryption, unlike aescbc. Unlike aesgcm, its key need not be rotated after many writes.
 */
export const encryptionConfiguration = (base64Key: string): string =>
  toYaml({
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "EncryptionConfiguration",
    resources: [
      { resources: ["secrets"], providers: [{ secretbox: { keys: [{ name: "key1", secret: base64Key }] } }] },
    ],
  });

/** kubeadm would take a drive letter for a URL's scheme. Setup runs it on drive C, so the path needs none. */
const discoveryPath = ({ os }: NodePlan) => nodePaths[os].discovery.replace(/^C:/, "");

export function joinConfiguration(node: NodePlan): string {
  return toYaml({
    apiVersion,
    kind: "JoinConfiguration",
    caCertPath: nodePaths[node.os].caCertificate,
    discovery: { file: { kubeConfigPath: discoveryPath(node) } },
    nodeRegistration: nodeRegistration(node),
    ...(node.role === "controlPlane" ? { controlPlane: { localAPIEndpoint: localAPIEndpoint(node) } } : {}),
  });
}

/** Tells `kubeadm join` where the API is and whom to trust. It names the token's file, and so holds no secret. */
export function discoveryKubeconfig(node: NodePlan, facts: ClusterFacts, caFile: string): string {
  const cluster = { server: apiUrl(facts.apiHost, facts.apiPort), "certificate-authority": caFile };
  return toYaml({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "cluster", cluster }],
    users: [{ name: "joining", user: { tokenFile: nodePaths[node.os].joinToken } }],
    contexts: [{ name: "join", context: { cluster: "cluster", user: "joining" } }],
    "current-context": "join",
  });
}
