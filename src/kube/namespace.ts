import type { Api } from "./api";

/** Holds what the package needs inside a cluster. */
export const NAMESPACE = "hybrid-k8s";

/** Holds the standby service and what it remembers. It exists only with that add-on. */
export const STANDBY_NAMESPACE = "hybrid-k8s-standby";

export const CONFIG_MAPS = `/api/v1/namespaces/${NAMESPACE}/configmaps`;

export async function ensureNamespace(api: Api): Promise<void> {
  const metadata = { name: NAMESPACE, labels: { "pod-security.kubernetes.io/enforce": "privileged" } };
  await api.create("/api/v1/namespaces", { metadata });
}
