import type { input } from "@pulumi/kubernetes/types";
import type { Input } from "@pulumi/pulumi";
import type { ClusterDnsSpec } from "../description/addons/core-dns";
import { controlPlaneToleration, linuxOnly } from "./placement";
import { coreDnsImage, standaloneCoreDnsVersion } from "../plan/addon-versions";

/** Names and labels are kubeadm's, because network policies, dashboards and Calico look for them. */
export const labels = { "k8s-app": "kube-dns" };

export const readRules: input.rbac.v1.PolicyRule[] = [
  { apiGroups: [""], resources: ["endpoints", "services", "pods", "namespaces"], verbs: ["list", "watch"] },
  { apiGroups: ["discovery.k8s.io"], resources: ["endpointslices"], verbs: ["list", "watch"] },
];

const ports = [
  { name: "dns", port: 53, protocol: "UDP" },
  { name: "dns-tcp", port: 53, protocol: "TCP" },
  { name: "metrics", port: 9153, protocol: "TCP" },
];

const awayFromOtherReplicas = (topologyKey: string, weight: number) => ({
  weight,
  podAffinityTerm: { topologyKey, labelSelector: { matchLabels: labels } },
});

const container = (image: string): input.core.v1.Container => ({
  name: "coredns",
  image,
  args: ["-conf", "/etc/coredns/Corefile"],
  ports: ports.map(({ name, port, protocol }) => ({ name, containerPort: port, protocol })),
  resources: { requests: { cpu: "100m", memory: "70Mi" }, limits: { memory: "170Mi" } },
  volumeMounts: [{ name: "config-volume", mountPath: "/etc/coredns", readOnly: true }],
  livenessProbe: {
    httpGet: { path: "/health", port: 8080 },
    initialDelaySeconds: 60,
    timeoutSeconds: 5,
    failureThreshold: 5,
  },
  readinessProbe: { httpGet: { path: "/ready", port: 8181 } },
  securityContext: {
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { add: ["NET_BIND_SERVICE"], drop: ["ALL"] },
  },
});

const pod = (dns: ClusterDnsSpec): input.core.v1.PodSpec => ({
  nodeSelector: { ...dns.nodeSelector, ...linuxOnly },
  tolerations: [{ key: "CriticalAddonsOnly", operator: "Exists" }, controlPlaneToleration, ...dns.tolerations],
  // Preferred, not required: a cluster may have one Linux node.
  affinity: {
    podAntiAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        awayFromOtherReplicas("kubernetes.io/hostname", 100),
        awayFromOtherReplicas("topology.kubernetes.io/zone", 50),
      ],
    },
  },
  priorityClassName: "system-cluster-critical",
  serviceAccountName: "coredns",
  // Use the node's resolvers. With the cluster's, CoreDNS would forward queries to itself.
  dnsPolicy: "Default",
  securityContext: { seccompProfile: { type: "RuntimeDefault" } },
  containers: [container(dns.image ?? coreDnsImage(standaloneCoreDnsVersion))],
  volumes: [{ name: "config-volume", configMap: { name: "coredns" } }],
});

export const deploymentSpec = (dns: ClusterDnsSpec): input.apps.v1.DeploymentSpec => ({
  replicas: dns.replicas,
  // A lone replica stays until its successor is ready.
  strategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: dns.replicas > 1 ? 1 : 0 } },
  selector: { matchLabels: labels },
  template: { metadata: { labels }, spec: pod(dns) },
});

export const serviceSpec = (clusterIP: Input<string>): input.core.v1.ServiceSpec => ({
  clusterIP,
  selector: labels,
  ports: ports.map((port) => ({ ...port, targetPort: port.port })),
});

/** Never blocks a drain for good: one pod may always go, even a lone one, and so may any that is not ready. */
export const disruptionBudgetSpec: input.policy.v1.PodDisruptionBudgetSpec = {
  maxUnavailable: 1,
  unhealthyPodEvictionPolicy: "AlwaysAllow",
  selector: { matchLabels: labels },
};
