// The flags that a program has before the user gives any, and those of them that must keep their values.
import { AUDIT_LOGS, ownFiles, PKI, type Program, PROGRAM_FILES } from "../../support/control-plane";
import { mapValues, sortedEntries } from "../../support/values";
import type { ClusterSpec } from "../schema";
import type { OidcSpec } from "./access";
import { isAudited } from "./audit";
import { keysUrlOf, signingIssuerOf } from "./published-issuer";

/** A list stands for a flag that is repeated. */
export type Flags = Readonly<Record<string, string | readonly string[]>>;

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

/** What the package adds to kubeadm's flags. */
export function packageFlags(program: Program, spec: ClusterSpec): Flags {
  const { controlPlane, access, addons } = spec;
  if (program === "scheduler") return {};
  if (program === "controllerManager") return addons.cloudController.enabled ? { "cloud-provider": "external" } : {};
  const issuer = signingIssuerOf(spec);
  return {
    ...(controlPlane.encryptSecrets ? { "encryption-provider-config": `${PKI}/encryption.yaml` } : {}),
    // The API server then takes each step of a rotation without a restart.
    ...(controlPlane.encryptionKeyRevision > 0 ? { "encryption-provider-config-automatic-reload": "true" } : {}),
    ...(isAudited(spec) ? auditFlags(controlPlane.audit) : {}),
    ...(access.oidc ? oidcFlags(access.oidc) : {}),
    ...(issuer ? { "service-account-jwks-uri": keysUrlOf(issuer.url) } : {}),
  };
}

export const defaultIssuerOf = ({ network }: ClusterSpec): string =>
  `https://kubernetes.default.svc.${network.clusterDomain}`;

const clientFlags = (kubeconfig: string) => ({
  kubeconfig,
  "authentication-kubeconfig": kubeconfig,
  "authorization-kubeconfig": kubeconfig,
  "leader-elect": "true",
});

export const SCHEDULER_KUBECONFIG = "/etc/kubernetes/scheduler.conf";

/**
 * kubeadm's flags, except those that the user may change freely and the master's own address. A test compares them with
 * the real kubeadm's.
 */
export const kubeadmFlags: Record<Program, (spec: ClusterSpec) => Record<string, string>> = {
  apiServer: (spec) => ({
    "allow-privileged": "true",
    "authorization-mode": "Node,RBAC",
    "client-ca-file": `${PKI}/ca.crt`,
    "enable-bootstrap-token-auth": "true",
    "etcd-cafile": `${PKI}/etcd/ca.crt`,
    "etcd-certfile": `${PKI}/apiserver-etcd-client.crt`,
    "etcd-keyfile": `${PKI}/apiserver-etcd-client.key`,
    "etcd-servers": "https://127.0.0.1:2379",
    "kubelet-client-certificate": `${PKI}/apiserver-kubelet-client.crt`,
    "kubelet-client-key": `${PKI}/apiserver-kubelet-client.key`,
    "proxy-client-cert-file": `${PKI}/front-proxy-client.crt`,
    "proxy-client-key-file": `${PKI}/front-proxy-client.key`,
    "requestheader-allowed-names": "front-proxy-client",
    "requestheader-client-ca-file": `${PKI}/front-proxy-ca.crt`,
    "requestheader-extra-headers-prefix": "X-Remote-Extra-",
    "requestheader-group-headers": "X-Remote-Group",
    "requestheader-username-headers": "X-Remote-User",
    "secure-port": "6443",
    "service-account-issuer": defaultIssuerOf(spec),
    "service-account-key-file": `${PKI}/sa.pub`,
    "service-account-signing-key-file": `${PKI}/sa.key`,
    "service-cluster-ip-range": spec.network.serviceCidr,
    "tls-cert-file": `${PKI}/apiserver.crt`,
    "tls-private-key-file": `${PKI}/apiserver.key`,
  }),
  controllerManager: ({ name, network }) => ({
    ...clientFlags("/etc/kubernetes/controller-manager.conf"),
    "allocate-node-cidrs": "true",
    "client-ca-file": `${PKI}/ca.crt`,
    "cluster-cidr": network.podCidr,
    "cluster-name": name,
    "cluster-signing-cert-file": `${PKI}/ca.crt`,
    "cluster-signing-key-file": `${PKI}/ca.key`,
    "requestheader-client-ca-file": `${PKI}/front-proxy-ca.crt`,
    "root-ca-file": `${PKI}/ca.crt`,
    "service-account-private-key-file": `${PKI}/sa.key`,
    "service-cluster-ip-range": network.serviceCidr,
    "use-service-account-credentials": "true",
  }),
  scheduler: () => clientFlags(SCHEDULER_KUBECONFIG),
};

/** The programs' own defaults, where the cluster relies on them. */
const reliedOn: Record<Program, Record<string, string>> = {
  apiServer: {
    "anonymous-auth": "true",
    "etcd-prefix": "/registry",
    "storage-backend": "etcd3",
    // kubeadm drops its authorization-mode for this flag even when it is empty, which would allow everyone everything.
    "authorization-config": "",
  },
  controllerManager: { "secure-port": "10257", master: "", "cloud-config": "" },
  scheduler: { "secure-port": "10259", master: "", "write-config-to": "" },
};

export const presetFlags = (program: Program, spec: ClusterSpec): Record<string, string> => ({
  help: "false",
  version: "false",
  ...reliedOn[program],
  ...kubeadmFlags[program](spec),
  ...mapValues(packageFlags(program, spec), (value) => [value].flat().join(",")),
});
