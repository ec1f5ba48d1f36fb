import { toYaml } from "../../../bootstrap/encoding";
import { API_PORT } from "../../../bootstrap/types";

const KUBECONFIG = "/etc/kubernetes/admin.conf";

/**
 * The static pod through which one master at a time holds the API's address. Setup installs it only after kubeadm,
 * when admin.conf has its rights. Until then, the master sends its API traffic to itself.
 */
export function kubeVipManifest(image: string, address: string, nodeName: string): string {
  const environment = {
    address,
    port: API_PORT,
    vip_subnet: 32,
    vip_arp: true,
    vip_nodename: nodeName,
    cp_enable: true,
    cp_namespace: "kube-system",
    vip_leaderelection: true,
    // The defaults of 1.0 give the address up whenever etcd is slow for three seconds.
    vip_leaseduration: 15,
    vip_renewdeadline: 10,
    vip_retryperiod: 2,
  };
  const container = {
    name: "kube-vip",
    image,
    // Without its metrics port, which the kube-vip for Services would want too. kube-vip.sh finds it by these words.
    args: ["manager", "--prometheusHTTPServer="],
    env: Object.entries(environment).map(([name, value]) => ({ name, value: String(value) })),
    securityContext: { capabilities: { add: ["NET_ADMIN", "NET_RAW"], drop: ["ALL"] } },
    volumeMounts: [{ name: "kubeconfig", mountPath: KUBECONFIG, readOnly: true }],
  };
  return toYaml({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "kube-vip", namespace: "kube-system" },
    spec: {
      hostNetwork: true,
      // It asks "kubernetes" for its lease, so a master whose own API server is down gives the address up.
      hostAliases: [{ ip: "127.0.0.1", hostnames: ["kubernetes"] }],
      priorityClassName: "system-node-critical",
      containers: [container],
      volumes: [{ name: "kubeconfig", hostPath: { path: KUBECONFIG, type: "File" } }],
    },
  });
}
