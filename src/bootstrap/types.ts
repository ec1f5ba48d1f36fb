/** A file as a node gets it. */
export interface NodeFile {
  /** Absolute, in the node's own notation. */
  readonly path: string;
  /** Written as UTF-8 without a byte-order mark. */
  readonly content: string;
  /** A settings file that holds an account, and so must travel as a secret. */
  readonly secret?: boolean;
}

/** A file of the settings folder. It is secret when its content comes from the node's accounts. */
export type SettingsFile = readonly [name: string, content: string, secret?: boolean];

/** Values that a node needs, but that are known only once the cluster's first resources exist. None is secret. */
export interface ClusterFacts {
  /** The API's IPv4 address or DNS name. */
  readonly apiHost: string;
  /** Where a joining node finds the API, if not at `API_PORT`. */
  readonly apiPort?: number;
  readonly caCertificate: string;
}

export const API_PORT = 6443;

export const apiUrl = (apiHost: string, port = API_PORT): string => `https://${apiHost}:${port}`;

/** Where the API serves the Secret that holds a joining agent's scripts and settings, under the key `files`. */
export const setupSecretOf = (nodeName: string) => {
  const name = `setup-${nodeName}`;
  return { name, path: `/api/v1/namespaces/hybrid-k8s/secrets/${name}` };
};

/** Lets the first master run `kubeadm init`, once it has seen that none of its peers runs etcd. */
export interface FoundingPermit {
  readonly peers: readonly string[];
  readonly restore?: RestorePermit;
}

/** Tells the first master to initialise the cluster from a snapshot's data. */
export interface RestorePermit {
  readonly id: string;
  readonly snapshot: string;
  /** Kubernetes objects to put over the snapshot's, as soon as the API answers. */
  readonly objects: readonly object[];
}

/** The files that only masters get: those from which kubeadm issues every certificate, and the key to the Secrets. */
export const masterKeyNames = [
  "ca.crt",
  "ca.key",
  "front-proxy-ca.crt",
  "front-proxy-ca.key",
  "etcd-ca.crt",
  "etcd-ca.key",
  "sa.pub",
  "sa.key",
  "encryption.yaml",
] as const;
export type MasterKeyName = (typeof masterKeyNames)[number];

export interface Account {
  readonly username: string;
  readonly password: string;
}

/** How a master signs in to the store of snapshots: with a bucket's key, or as one of its machine's identities. */
export interface StoreAccount {
  readonly accessKeyId?: string;
  readonly secretAccessKey?: string;
  readonly identityId?: string;
}

/** The accounts that a node keeps. */
export interface NodeAccounts {
  readonly proxy?: Account;
  /** What the platform's credential provider signs in as. Only the platform reads it. */
  readonly pullIdentity?: object;
  /** By the registry's host. */
  readonly registries?: Readonly<Record<string, Account>>;
  /** Only on masters. */
  readonly store?: StoreAccount;
}

/** What a node's settings are made from, beside its plan. */
export interface NodeContext {
  readonly facts: ClusterFacts;
  readonly accounts?: NodeAccounts;
  readonly permit?: FoundingPermit;
}

export interface NodeSecrets {
  readonly token: string;
  readonly masterKeys?: Readonly<Record<MasterKeyName, string>>;
}
