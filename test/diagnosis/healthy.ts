// A cluster as its API would show it, when all is well. It fits azureCluster().
import { patched } from "../helpers/clusters";

const configz = {
  authentication: {
    x509: { clientCAFile: "/etc/kubernetes/pki/ca.crt" },
    webhook: { enabled: true, cacheTTL: "2m0s" },
    anonymous: { enabled: false },
  },
  authorization: { mode: "Webhook", webhook: { cacheAuthorizedTTL: "5m0s" } },
  rotateCertificates: true,
  staticPodPath: "/etc/kubernetes/manifests",
  healthzPort: 10248,
  healthzBindAddress: "127.0.0.1",
  syncFrequency: "1m0s",
  maxPods: 110,
  cgroupDriver: "systemd",
  resolvConf: "/etc/kubernetes/resolv.conf",
  containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
  evictionHard: {
    "imagefs.available": "15%",
    "imagefs.inodesFree": "5%",
    "memory.available": "100Mi",
    "nodefs.available": "10%",
    "nodefs.inodesFree": "5%",
  },
};

const windowsConfigz = patched(configz, {
  authentication: { x509: { clientCAFile: "C:\\etc\\kubernetes\\pki\\ca.crt" } },
  staticPodPath: "C:\\etc\\kubernetes\\manifests",
  cgroupsPerQOS: false,
  resolvConf: "",
  containerRuntimeEndpoint: "npipe:////./pipe/containerd-containerd",
  evictionHard: { "memory.available": "500Mi" },
  systemReserved: { cpu: "500m", memory: "2Gi" },
});

export const configzOf = ({ os, kubelet }) => ({
  ...(os === "windows" ? windowsConfigz : configz),
  clusterDNS: kubelet.config.clusterDNS,
  clusterDomain: "cluster.local",
});

export function healthyNode({ name, os, role, taints }) {
  const isMaster = role === "controlPlane";
  return {
    metadata: {
      name,
      labels: { "kubernetes.io/os": os, ...(isMaster ? { "node-role.kubernetes.io/control-plane": "" } : {}) },
      annotations: isMaster ? { "hybrid-k8s/certificates-expire": "2099-01-01T00:00:00Z" } : {},
    },
    spec: {
      taints,
      providerID: `azure:///subscriptions/0/resourceGroups/demo/providers/Microsoft.Compute/virtualMachines/${name}`,
    },
    status: {
      conditions: [{ type: "Ready", status: "True" }],
      images: [{ names: ["registry.k8s.io/pause@sha256:0", "registry.k8s.io/pause:3.9"] }, { names: null }],
      nodeInfo: {
        kubeletVersion: "v1.34.3",
        operatingSystem: os,
        kernelVersion: os === "windows" ? "10.0.20348.4052" : "6.8.0-1021-azure",
      },
    },
  };
}

export const silent = { status: { conditions: [{ type: "Ready", status: "Unknown", message: "Kubelet stopped." }] } };
