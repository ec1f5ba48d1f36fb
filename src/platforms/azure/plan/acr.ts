// Pulls from Azure Container Registry with the machine's managed identity.
import type { ClusterSpec } from "../../../description";
import { isAzure } from "../../../description/node-pool/kind";

export interface AcrPlan {
  /** Decides where the provider gets its tokens. */
  readonly cloud: string;
}

/** Undefined when the kubelets have no credential provider of ours. */
export function planAcr(spec: ClusterSpec): AcrPlan | undefined {
  if (!isAzure(spec)) return undefined;
  const { cloud, containerRegistryIds, acrCredentialProvider } = spec.azure;
  return (acrCredentialProvider ?? Object.keys(containerRegistryIds).length > 0) ? { cloud } : undefined;
}
