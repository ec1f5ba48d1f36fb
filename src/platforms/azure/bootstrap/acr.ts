// The two files of the kubelet's credential provider for Azure Container Registry.
import type { NodePlan } from "../../../plan/types";
import { CREDENTIAL_PROVIDERS_FILE, settingsPath } from "../../../support/node-paths";
import { toYaml } from "../../../bootstrap/encoding";
import type { NodeAccounts, SettingsFile } from "../../../bootstrap/types";
import { acrOf } from "../plan/acr";

/** The managed identities with which nodes pull from Azure Container Registry. Only a machine that has one can use it. */
export interface PullIdentity {
  readonly tenantId: string;
  /** Resource ids, by the node's role. */
  readonly ids: Readonly<Record<string, string | undefined>>;
}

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

export function acrFiles(node: NodePlan, accounts?: NodeAccounts): SettingsFile[] {
  const acr = acrOf(node);
  const identity = accounts?.pullIdentity as PullIdentity | undefined;
  if (acr === undefined) return [];
  const settings = {
    cloud: acr.cloud,
    tenantId: identity?.tenantId,
    useManagedIdentityExtension: true,
    // Without this id, the provider would use a system-assigned identity, which Azure Policy often adds to a machine.
    userAssignedIdentityID: identity?.ids[node.role],
  };
  return [
    [CREDENTIAL_PROVIDERS_FILE, providers(node), false],
    [IDENTITY_FILE, `${JSON.stringify(settings, null, 2)}\n`, identity !== undefined],
  ];
}
