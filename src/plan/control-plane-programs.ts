// What the API server, the controller manager and the scheduler are given beyond kubeadm's own settings.
import type { ClusterSpec } from "../description";
import type { OidcSpec } from "../description/control-plane/access";
import { itemsOf, plainFlags } from "../description/control-plane/flags";
import { AUDIT_LOGS, ownFiles, type Program, PROGRAM_FILES } from "../support/control-plane";
import { digestOf } from "../support/digest";
import { sortedEntries, type Values } from "../support/values";
import { proxyEnvironment } from "./proxy";

/** A list stands for a flag that is repeated. */
type Flags = Readonly<Record<string, string | readonly string[]>>;

export interface ProgramPlan {
  readonly flags: Flags;
  readonly featureGates: Readonly<Record<string, boolean>>;
  readonly files: Readonly<Record<string, string>>;
  readonly environment?: Readonly<Record<string, string>>;
  /** Fields of an audit Policy. */
  readonly auditPolicy?: Values;
  readonly oidcAuthority?: string;
  /** Stands for the master's added CAs, which a program reads only when it starts. */
  readonly trust?: string;
}

const reads = ["get", "list", "watch"];

/** Only RBAC's bodies are logged, since any other object may hold a secret. */
const defaultAuditPolicy = {
  omitStages: ["RequestReceived"],
  omitManagedFields: true,
  rules: [
    { level: "Metadata", resources: [{ group: "", resources: ["secrets", "serviceaccounts/token"] }] },
    { level: "None", nonResourceURLs: ["/healthz*", "/livez*", "/readyz*", "/version"] },
    { level: "None", verbs: ["get", "update"], resources: [{ group: "coordination.k8s.io", resources: ["leases"] }] },
    {
      level: "None",
      verbs: ["create", "patch"],
      resources: ["", "events.k8s.io"].map((group) => ({ group, resources: ["events"] })),
    },
    {
      level: "None",
      verbs: reads,
      users: ["system:apiserver", "system:kube-controller-manager", "system:kube-scheduler"],
    },
    { level: "None", verbs: reads, userGroups: ["system:nodes"] },
    { level: "Request", verbs: ["create", "update", "patch"], resources: [{ group: "rbac.authorization.k8s.io" }] },
    { level: "Metadata" },
  ],
};

/** A flag of the user's replaces kubeadm's, so these lists get kubeadm's items back. */
const keptItems = new Map([
  ["enable-admission-plugins", ["NodeRestriction"]],
  ["controllers", ["*", "bootstrapsigner", "tokencleaner"]],
]);

function planProgram(name: Program, { controlPlane, kubernetesVersion }: ClusterSpec, ours: Flags = {}): ProgramPlan {
  const own = controlPlane[name];
  const flags = sortedEntries(plainFlags(name, own, kubernetesVersion)).map(([flag, value]): [string, string] => {
    const kept = keptItems.get(flag);
    return [flag, kept ? [...new Set([...itemsOf(value), ...kept])].join(",") : value];
  });
  return {
    flags: { ...Object.fromEntries(flags), ...ours },
    featureGates: { ...controlPlane.featureGates, ...own.featureGates },
    files: own.files,
  };
}

function oidcFlags(oidc: OidcSpec): Flags {
  const claims = sortedEntries(oidc.requiredClaims).map((pair) => pair.join("="));
  return {
    "oidc-issuer-url": oidc.issuerUrl,
    "oidc-client-id": oidc.clientId,
    "oidc-username-claim": oidc.usernameClaim,
    "oidc-username-prefix": oidc.prefix,
    "oidc-groups-claim": oidc.groupsClaim,
    "oidc-groups-prefix": oidc.prefix,
    ...(claims.length > 0 ? { "oidc-required-claim": claims } : {}),
    ...(oidc.certificateAuthority ? { "oidc-ca-file": `${PROGRAM_FILES}/${ownFiles.oidcAuthority}` } : {}),
  };
}

const auditFlags = ({ maxSizeMb, keep, maxAgeDays }: ClusterSpec["controlPlane"]["audit"]): Flags => ({
  "audit-policy-file": `${PROGRAM_FILES}/${ownFiles.auditPolicy}`,
  "audit-log-path": `${AUDIT_LOGS}/audit.log`,
  "audit-log-maxsize": String(maxSizeMb),
  "audit-log-maxbackup": String(keep),
  "audit-log-maxage": String(maxAgeDays),
});

function planApiServer(spec: ClusterSpec): ProgramPlan {
  const { audit, encryptSecrets } = spec.controlPlane;
  const { oidc } = spec.access;
  const trusted = spec.trustedCertificates;
  return {
    ...planProgram("apiServer", spec, {
      ...(encryptSecrets ? { "encryption-provider-config": "/etc/kubernetes/pki/encryption.yaml" } : {}),
      ...(audit.enabled ? auditFlags(audit) : {}),
      ...(oidc ? oidcFlags(oidc) : {}),
    }),
    ...(audit.enabled ? { auditPolicy: audit.policy ?? defaultAuditPolicy } : {}),
    ...(oidc?.certificateAuthority ? { oidcAuthority: oidc.certificateAuthority } : {}),
    ...(oidc && !oidc.certificateAuthority && trusted.length > 0 ? { trust: digestOf(trusted) } : {}),
    ...(oidc?.useProxy ? { environment: proxyEnvironment(spec) } : {}),
  };
}

export function planPrograms(spec: ClusterSpec): Record<Program, ProgramPlan> {
  const cloud: Flags = spec.addons.cloudController.enabled ? { "cloud-provider": "external" } : {};
  return {
    apiServer: planApiServer(spec),
    controllerManager: planProgram("controllerManager", spec, cloud),
    scheduler: planProgram("scheduler", spec),
  };
}
