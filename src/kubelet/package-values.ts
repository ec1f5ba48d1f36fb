// The values that the package gives a kubelet: defaults, which a user may change, and those that it owns.
import { CREDENTIAL_PROVIDERS_FILE, nodePaths, type Os, settingsPath, within } from "../support/node-paths";
import { type JsonObject, sortedEntries } from "../support/values";
import { kubeletMaySetLabel } from "./labels";
import type { KubeletContext } from "./types";

/**
 * `evictionHard` repeats the kubelet's own defaults, because a file that names one signal turns the others off. Windows
 * cannot limit its own processes, so `systemReserved` keeps pods from taking the whole machine.
 */
export const defaults: Record<Os, JsonObject> = {
  linux: {
    resolvConf: nodePaths.linux.resolvConf,
    evictionHard: {
      "memory.available": "100Mi",
      "nodefs.available": "10%",
      "nodefs.inodesFree": "5%",
      "imagefs.available": "15%",
      "imagefs.inodesFree": "5%",
    },
  },
  windows: {
    evictionHard: { "memory.available": "500Mi", "nodefs.available": "10%" },
    systemReserved: { cpu: "500m", memory: "2Gi" },
    // At normal priority, busy pods starve the kubelet until its node is marked NotReady.
    "--windows-priorityclass": "ABOVE_NORMAL_PRIORITY_CLASS",
  },
};

const requiredOn: Record<Os, JsonObject> = {
  linux: { cgroupDriver: "systemd" },
  // Windows has no cgroups. Turning off only the first of these stops the kubelet from starting.
  windows: { cgroupsPerQOS: false, enforceNodeAllocatable: [], resolvConf: "", "--windows-service": "true" },
};

const credentialProviderFlags = (os: Os) => ({
  "--image-credential-provider-bin-dir": nodePaths[os].programs,
  "--image-credential-provider-config": settingsPath(os, CREDENTIAL_PROVIDERS_FILE),
});

/** Always written, since the files that kubeadm leaves for the kubelet are not read. */
export function requiredValues(context: KubeletContext): JsonObject {
  const paths = nodePaths[context.os];
  const labels = sortedEntries(context.labels).filter(([key]) => kubeletMaySetLabel(key));
  const taints = context.taints.map(({ key, value, effect }) => ({ key, ...(value ? { value } : {}), effect }));
  return {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    authentication: {
      anonymous: { enabled: false },
      webhook: { enabled: true },
      x509: { clientCAFile: paths.caCertificate },
    },
    authorization: { mode: "Webhook" },
    rotateCertificates: true,
    staticPodPath: paths.staticPods,
    healthzBindAddress: "127.0.0.1",
    healthzPort: 10248,
    clusterDNS: [context.clusterDns],
    clusterDomain: context.clusterDomain,
    containerRuntimeEndpoint: paths.runtimeEndpoint,
    ...(taints.length > 0 ? { registerWithTaints: taints } : {}),
    "--config": paths.kubeletConfig,
    "--kubeconfig": paths.kubeconfig,
    "--bootstrap-kubeconfig": paths.bootstrapKubeconfig,
    "--cert-dir": paths.kubeletCertificates,
    ...(context.externalCloudProvider ? { "--cloud-provider": "external" } : {}),
    ...(labels.length > 0 ? { "--node-labels": labels.map((label) => label.join("=")).join(",") } : {}),
    ...(context.credentialProvider ? credentialProviderFlags(context.os) : {}),
    ...requiredOn[context.os],
  };
}

/** Owned values that need no writing, since the kubelet has them by default. */
export const impliedValues = (os: Os): JsonObject => ({
  port: 10250,
  enableServer: true,
  registerNode: true,
  runOnce: false,
  registerWithTaints: [],
  providerID: "",
  podCIDR: "",
  // The kubelet generates this certificate and key itself, but only if neither field is set.
  tlsCertFile: within(os, nodePaths[os].kubeletCertificates, "kubelet.crt"),
  tlsPrivateKeyFile: within(os, nodePaths[os].kubeletCertificates, "kubelet.key"),
  "--root-dir": nodePaths[os].kubeletRoot,
  "--cloud-provider": "",
  "--node-labels": "",
});

const because = (reason: string, ...names: string[]) => names.map((name) => [name, reason] as const);

/** Why each owned value is not the user's to set, and what to do instead. */
const reasons = new Map([
  ...because("Set the pool's labels instead.", "--node-labels"),
  ...because("Set the pool's taints instead.", "registerWithTaints"),
  ...because("Set network.dnsServiceIp instead.", "clusterDNS"),
  ...because("Set network.clusterDomain instead.", "clusterDomain"),
  ...because("Set network.podCidr instead.", "podCIDR"),
  ...because("Set the pool's namePrefix instead.", "--hostname-override"),
  ...because("Set addons.cloudController instead.", "--cloud-provider"),
  ...because("It differs from node to node. Remove it.", "--node-ip", "providerID"),
  ...because("The file is a KubeletConfiguration of kubelet.config.k8s.io/v1beta1. Remove it.", "apiVersion", "kind"),
  ...because("Put the settings under kubelet.config instead.", "--config", "--config-dir"),
  ...because(
    "Without it, others on the network could run commands in pods, or the API server could not. Remove it.",
    ...["authentication.anonymous.enabled", "authentication.webhook.enabled", "authorization.mode"],
  ),
  ...because(
    "Node setup relies on this path. Remove it.",
    ...["authentication.x509.clientCAFile", "staticPodPath", "containerRuntimeEndpoint"],
    ...["--kubeconfig", "--bootstrap-kubeconfig", "--cert-dir", "--root-dir"],
  ),
  ...because("Without rotation, the node drops out when its certificate expires. Remove it.", "rotateCertificates"),
  ...because("kubeadm waits for the kubelet at 127.0.0.1:10248. Remove it.", "healthzBindAddress", "healthzPort"),
  ...because("Firewalls admit the API server on port 10250, for logs and exec. Remove it.", "port", "enableServer"),
  ...because("It must be systemd, to match containerd. Remove it.", "cgroupDriver"),
  ...because("The kubelet runs as a service on Windows. Remove it.", "--windows-service"),
  ...because("With it, the node would never join. Remove it.", "registerNode", "runOnce", "--version", "--help"),
]);

/** Why a dotted field or a `--flag` is not the user's to change, if it is not. */
export function explainOwned(name: string, { credentialProvider, os }: KubeletContext): string | undefined {
  const reason =
    credentialProvider && name in credentialProviderFlags(os)
      ? `Remove it, or set ${credentialProvider.argument} to false and install your own providers.`
      : reasons.get(name);
  return reason && `This package manages ${name}. ${reason}`;
}
