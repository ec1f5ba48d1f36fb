// The cluster's certificate authorities and secrets. They live in Pulumi's state, encrypted.
import { createHmac } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import * as tls from "@pulumi/tls";
import { encryptionConfiguration } from "../bootstrap/kubeadm";
import type { MasterKeyName } from "../bootstrap/types";
import { adminGroupOf } from "../plan/admins";
import { digestOf } from "../support/digest";

const HOURS_A_YEAR = 365 * 24;

export interface JoinKeys {
  /** A bootstrap token, which is worthless until a Member activates it. `machine` tells the VMs of one name apart. */
  joinToken(nodeName: string, machine?: pulumi.Input<string | undefined>): pulumi.Output<string>;
  /** A secret to mix into a digest of other secrets. */
  readonly salt: pulumi.Output<string>;
  /** A resource that every machine depends on and that is never replaced. So it is deleted only when all of them are. */
  readonly anchor: pulumi.Resource;
  /** Absent in a node pool, which has no masters. */
  readonly forMasters?: Readonly<Record<MasterKeyName, pulumi.Output<string>>>;
}

export interface Credential {
  readonly certificate: pulumi.Output<string>;
  readonly key: pulumi.Output<string>;
}

export interface Keys extends JoinKeys {
  readonly caCertificate: pulumi.Output<string>;
  /** The certificate of the `kubeconfig` output. */
  readonly admin: Credential;
  /**
   * The certificate that the dynamic providers use. It is the kubeconfig's until that is first revoked, and is never an
   * output of its own.
   */
  readonly own: Credential;
  /** The public key that verifies service accounts' tokens, in PEM. */
  readonly serviceAccountKey: pulumi.Output<string>;
  /** Tells whether the key that encrypts Secrets is still the same. No secret. */
  readonly encryptionKeyDigest: pulumi.Output<string>;
  /** The same for all the other keys that masters share, and for the join tokens. */
  readonly digest: pulumi.Output<string>;
}

/** Each cluster's anchor, by its `kubeconfig` output. A node pool that is given that very output goes with the cluster. */
export const anchors = new WeakMap<object, pulumi.Resource>();

/** Before it deletes a resource in order to replace it, Pulumi asks the Ledger, which refuses. */
export const irreplaceable = (opts: pulumi.ResourceOptions): pulumi.CustomResourceOptions => ({
  ...opts,
  deleteBeforeReplace: true,
});

/** Elliptic-curve keys are a fifth of the size of RSA's, and each node's state holds some. */
const createKey = (name: string, opts: pulumi.ResourceOptions) =>
  new tls.PrivateKey(name, { algorithm: "ECDSA", ecdsaCurve: "P256" }, opts);

function createAuthority(name: string, commonName: string, opts: pulumi.ResourceOptions) {
  const key = pulumi.secret(createKey(name, opts).privateKeyPem);
  const { certPem } = new tls.SelfSignedCert(
    name,
    {
      privateKeyPem: key,
      subject: { commonName },
      isCaCertificate: true,
      allowedUses: ["cert_signing", "digital_signature"],
      validityPeriodHours: 30 * HOURS_A_YEAR,
    },
    opts,
  );
  return { key, certificate: pulumi.unsecret(certPem) };
}

function createAdmin(name: string, group: string, ca: Credential, opts: pulumi.ResourceOptions): Credential {
  const key = pulumi.secret(createKey(name, opts).privateKeyPem);
  const subject = { commonName: "pulumi-admin", organization: group };
  const request = new tls.CertRequest(name, { privateKeyPem: key, subject }, opts);
  const { certPem } = new tls.LocallySignedCert(
    name,
    {
      certRequestPem: request.certRequestPem,
      caPrivateKeyPem: ca.key,
      caCertPem: ca.certificate,
      allowedUses: ["digital_signature", "client_auth"],
      validityPeriodHours: 2 * HOURS_A_YEAR,
      earlyRenewalHours: HOURS_A_YEAR,
    },
    opts,
  );
  return { key, certificate: certPem };
}

/** In the form that Kubernetes demands: 6 and 16 lower-case letters and digits. */
export function deriveToken(seed: string, nodeName: string): string {
  const digest = BigInt(`0x${createHmac("sha256", seed).update(nodeName).digest("hex")}`);
  const digits = digest.toString(36).padStart(22, "0").slice(-22);
  return `${digits.slice(0, 6)}.${digits.slice(6)}`;
}

export function createJoinKeys(name: string, opts: pulumi.ResourceOptions): JoinKeys {
  const anchor = new random.RandomPassword(`${name}-token-seed`, { length: 48, special: false }, irreplaceable(opts));
  const seed = pulumi.secret(anchor.result);
  const joinToken: JoinKeys["joinToken"] = (nodeName, machine) =>
    pulumi.all([seed, machine]).apply(([value, id]) => deriveToken(value, id ? `${nodeName}/${id}` : nodeName));
  return { anchor, salt: seed, joinToken };
}

/** `revision` is `access.kubeconfigRevision`. */
export function createKeys(name: string, revision: number, opts: pulumi.ResourceOptions): Keys {
  const forLife = irreplaceable(opts);
  const ca = createAuthority(`${name}-ca`, "kubernetes", forLife);
  const frontProxy = createAuthority(`${name}-front-proxy-ca`, "front-proxy-ca", forLife);
  const etcd = createAuthority(`${name}-etcd-ca`, "etcd-ca", forLife);
  const admin = createAdmin(`${name}-admin${revision > 0 ? `-${revision}` : ""}`, adminGroupOf(revision), ca, opts);
  // This group needs no binding, so a snapshot from before the revocation cannot lock it out. Nor can it be revoked, but
  // whoever can read it in the state can read the CA's key there too.
  const own = revision > 0 ? createAdmin(`${name}-lifecycle-${revision}`, "system:masters", ca, opts) : admin;
  // RSA, because services that federate with service accounts, such as Entra ID, accept nothing else.
  const accounts = new tls.PrivateKey(`${name}-service-accounts`, { algorithm: "RSA", rsaBits: 2048 }, forLife);
  const encryptionKey = pulumi.secret(new random.RandomBytes(`${name}-encryption`, { length: 32 }, forLife).base64);
  const joinKeys = createJoinKeys(name, opts);
  const shared = [
    joinKeys.salt,
    frontProxy.key,
    frontProxy.certificate,
    etcd.key,
    etcd.certificate,
    accounts.publicKeyPem,
  ];
  return {
    ...joinKeys,
    digest: pulumi.unsecret(pulumi.all([ca.key, ...shared]).apply(digestOf)),
    caCertificate: ca.certificate,
    admin,
    own,
    serviceAccountKey: accounts.publicKeyPem,
    encryptionKeyDigest: pulumi.unsecret(encryptionKey.apply(digestOf)),
    forMasters: {
      "ca.crt": ca.certificate,
      "ca.key": ca.key,
      "front-proxy-ca.crt": frontProxy.certificate,
      "front-proxy-ca.key": frontProxy.key,
      "etcd-ca.crt": etcd.certificate,
      "etcd-ca.key": etcd.key,
      "sa.pub": accounts.publicKeyPem,
      "sa.key": pulumi.secret(accounts.privateKeyPem),
      "encryption.yaml": encryptionKey.apply(encryptionConfiguration),
    },
  };
}
