import type { Api } from "./api";

/** Holds what the package needs inside a cluster. */
export const NAMESPACE = "hybrid-k8s";

export async function ensureNamespace(api: Api): Promise<void> {
  const metadata = { name: NAMESPACE, labels: { "pod-security.kubernetes.io/enforce": "privileged" } };
  await api.create("/api/v1/namespaces", { metadata });
}
