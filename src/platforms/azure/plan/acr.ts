// Pulls from Azure Container Registry with the machine's managed identity.
import { github } from "../../../plan/downloads";
import type { NodePlan } from "../../../plan/types";
import type { CredentialProvider } from "../../../platform";
import { type AzureClusterSpec, usesAcr } from "../description/schema";

/**
 * This version works with any kubelet. Users have its digests in their descriptions, so the default must never change.
 */
const ACR_PROVIDER_VERSION = "1.36.0";

interface AcrPlan {
  /** Decides where the provider gets its tokens. */
  readonly cloud: string;
}

export function credentialProvider(spec: AzureClusterSpec): CredentialProvider | undefined {
  if (!usesAcr(spec)) return undefined;
  const version = spec.versions.acrCredentialProvider ?? ACR_PROVIDER_VERSION;
  return {
    argument: "azure.acrCredentialProvider",
    settings: { acr: { cloud: spec.azure.cloud } satisfies AcrPlan },
    // Its publisher serves no checksum file.
    download(os) {
      const file = `azure-acr-credential-provider-${os}-amd64${os === "windows" ? ".exe" : ""}`;
      const url = github("kubernetes-sigs/cloud-provider-azure", version, file);
      return { name: "acr-credential-provider", version, anyVersion: false, url, format: "binary" };
    },
  };
}

/** Undefined when the node's kubelet has no credential provider. */
export const acrOf = ({ images }: NodePlan): AcrPlan | undefined => (images as { acr?: AcrPlan } | undefined)?.acr;
