// The two files of the kubelet's credential provider for Azure Container Registry.
import type { NodePlan } from "../../../plan/types";
import { CREDENTIAL_PROVIDERS_FILE, settingsPath } from "../../../support/node-paths";
import { toYaml } from "../../../bootstrap/encoding";
import type { PullIdentity } from "../../../bootstrap/types";

const IDENTITY_FILE = "acr-identity.json";

function providers({ os }: NodePlan): string {
  const provider = {
    // The kubelet runs the file of this name.
    name: `acr-credential-provider${os === "windows" ? ".exe" : ""}`,
    apiVersion: "credentialprovider.kubelet.k8s.io/v1",
    matchImages: ["*.azurecr.io", "*.azurecr.cn", "*.azurecr.us"],
    defaultCacheDuration: "10m",
    args: [settingsPath(os, IDENTITY_FILE)],
  };
  return toYaml({ apiVersion: "kubelet.config.k8s.io/v1", kind: "CredentialProviderConfig", providers: [provider] });
}

/** Each as its name, its content, and whether that comes from the node's accounts. */
export function acrFiles(node: NodePlan, identity?: PullIdentity): [string, string, boolean][] {
  const acr = node.images?.acr;
  if (acr === undefined) return [];
  const settings = {
    cloud: acr.cloud,
    tenantId: identity?.tenantId,
    useManagedIdentityExtension: true,
    // Unnamed, it would lose to a system-assigned identity, which Azure Policy often adds to a machine.
    userAssignedIdentityID: identity?.ids[node.role],
  };
  return [
    [CREDENTIAL_PROVIDERS_FILE, providers(node), false],
    [IDENTITY_FILE, `${JSON.stringify(settings, null, 2)}\n`, identity !== undefined],
  ];
}
