import type { Input, Output } from "@pulumi/pulumi";
import { toBase64, toYaml } from "../bootstrap/encoding";
import type { OidcSpec } from "../description/control-plane/access";
import type { Access } from "../kube/api";

/** A node, as the `nodes` output gives it. */
export interface ClusterNode {
  /** The name of the VM, the computer and the Node. */
  name: string;
  /** Its pool, or `controlPlane`. */
  pool: string;
  /** Its number in the pool, as `pools.NAME.nodes.INDEX` takes it. It is always set. */
  index?: number;
  /** `controlPlane` or `agent`. */
  role: string;
  /** `linux` or `windows`. */
  os: string;
  /** The value of its `node.kubernetes.io/windows-build` label, such as 10.0.20348. */
  windowsBuild?: string;
  /** Its private addresses. */
  addresses: string[];
  /** Its zone, if its pool has any. */
  zone?: string;
  /** On vSphere, its region, if `vsphere.region` names it. */
  region?: string;
  /** On vSphere, the VM's BIOS UUID. Windows reports it with the bytes of the first three groups swapped. */
  biosUuid?: string;
  /** The platform's id of the VM. */
  vmId: string;
  /** The Node's `spec.providerID`. */
  providerId: string;
}

/** The part of `ClusterNode` that the platform decides. */
export interface MachineFacts {
  readonly addresses: Input<Input<string>[]>;
  readonly vmId: Output<string>;
  readonly providerId: Output<string>;
  readonly biosUuid?: Output<string>;
  readonly region?: string;
}

type Endpoint = Pick<Access, "server" | "caCertificate">;

function kubeconfigWith(clusterName: string, endpoint: Endpoint, user: string, credentials: object): string {
  const cluster = { server: endpoint.server, "certificate-authority-data": toBase64(endpoint.caCertificate) };
  return toYaml({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: clusterName, cluster }],
    users: [{ name: user, user: credentials }],
    contexts: [{ name: clusterName, context: { cluster: clusterName, user } }],
    "current-context": clusterName,
  });
}

export const kubeconfigOf = (clusterName: string, access: Required<Omit<Access, "token" | "nodePool">>): string =>
  kubeconfigWith(clusterName, access, `${clusterName}-admin`, {
    "client-certificate-data": toBase64(access.clientCertificate),
    "client-key-data": toBase64(access.clientKey),
  });

/** Holds no secret: kubelogin, a plugin of kubectl, signs its user in. */
export function oidcKubeconfigOf(clusterName: string, endpoint: Endpoint, oidc: OidcSpec): string {
  const args = [
    "oidc-login",
    "get-token",
    `--oidc-issuer-url=${oidc.issuerUrl}`,
    `--oidc-client-id=${oidc.clientId}`,
    ...oidc.extraScopes.map((scope) => `--oidc-extra-scope=${scope}`),
    ...(oidc.certificateAuthority ? [`--certificate-authority-data=${toBase64(oidc.certificateAuthority)}`] : []),
  ];
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1",
    command: "kubectl",
    args,
    interactiveMode: "IfAvailable",
  };
  return kubeconfigWith(clusterName, endpoint, `${clusterName}-oidc`, { exec });
}
