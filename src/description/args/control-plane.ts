// Arguments of the control plane's programs, and of who may use the cluster.
import type { FreeForm } from "./node";

export interface ControlPlaneSettingsArgs {
  /** kube-apiserver's own settings. */
  apiServer?: ControlPlaneProgramArgs;
  /** kube-controller-manager's own settings. */
  controllerManager?: ControlPlaneProgramArgs;
  /** kube-scheduler's own settings. */
  scheduler?: ControlPlaneProgramArgs;
  /**
   * Feature gates for all three programs. Kubelets have theirs in `kubelet.config.featureGates`.
   * @default none
   */
  featureGates?: Record<string, boolean>;
  /**
   * Names of flags, feature gates and admission plugins to pass on unchecked, because they are newer than this package.
   * kube-proxy's feature gates go here too.
   * @default none
   */
  allowUnknown?: string[];
  /**
   * More DNS names and addresses for the API server's certificate.
   * @default none
   */
  certificateNames?: string[];
  /** The API server's audit log. */
  audit?: AuditArgs;
  /**
   * Encrypts Secrets in etcd and its snapshots, with a key that only masters get. It cannot be turned off again. To
   * turn it on in a cluster that exists, raise `encryptionKeyRevision` in the same edit.
   * @default true
   */
  encryptSecrets?: boolean;
  /**
   * Raise it to re-encrypt every Secret with a new key. It can never be lowered.
   * @default 0
   */
  encryptionKeyRevision?: number;
}

export interface ControlPlaneProgramArgs {
  /**
   * Command-line flags, with or without their dashes.
   * @default none
   */
  flags?: Record<string, string>;
  /**
   * Feature gates, merged over those of `controlPlane.featureGates`.
   * @default none
   */
  featureGates?: Record<string, boolean>;
  /**
   * Files that the flags refer to, as a map from file name to text. The program finds them in `/etc/kubernetes/files`.
   * Not for secrets.
   * @default none
   */
  files?: Record<string, string>;
}

export interface AuditArgs {
  /**
   * Has each master write `/var/log/kubernetes/audit/audit.log`.
   * @default false, or true with `hardening`
   */
  enabled?: boolean;
  /**
   * The fields of an audit Policy, such as `rules`.
   * @default one that logs who did what, and the bodies of changes to RBAC only
   */
  policy?: FreeForm;
  /**
   * The size at which the log is rotated.
   * @default 100
   */
  maxSizeMb?: number;
  /**
   * How many full files are kept.
   * @default 10
   */
  keep?: number;
  /**
   * The age at which a full file is deleted.
   * @default 30
   */
  maxAgeDays?: number;
}

export interface AccessSettingsArgs {
  /** Who may use the cluster, beside its administrator. */
  access?: AccessArgs;
}

export interface AccessArgs {
  /** Sign-in with an OpenID Connect provider, such as Entra ID. */
  oidc?: OidcArgs;
  /**
   * Roles for the provider's groups, each under a name of your choice.
   * @default none
   */
  bindings?: Record<string, GroupBindingArgs>;
  /**
   * Raise it to get a new `kubeconfig` output and revoke all earlier ones. It can never be lowered.
   * @default 0
   */
  kubeconfigRevision?: number;
}

export interface OidcArgs {
  /** The issuer's URL, exactly as in the `iss` claim of its ID tokens. */
  issuerUrl: string;
  /** The id of a public client, which has no secret. Tokens must have it as their audience. */
  clientId: string;
  /**
   * The claim that names the user.
   * @default "sub"
   */
  usernameClaim?: string;
  /**
   * The claim that lists the user's groups.
   * @default "groups"
   */
  groupsClaim?: string;
  /**
   * A prefix for the names of users and groups, so that they cannot collide with Kubernetes' built-in ones. It ends
   * with a colon.
   * @default "oidc:"
   */
  prefix?: string;
  /**
   * Claims that a token must have, with their values.
   * @default none
   */
  requiredClaims?: Record<string, string>;
  /**
   * The scopes that `oidcKubeconfig` asks for beside `openid`.
   * @default none
   */
  extraScopes?: string[];
  /**
   * The authority of the provider's certificate, in PEM.
   * @default those that the masters trust
   */
  certificateAuthority?: string;
  /**
   * Makes the API server reach the provider through `proxy`. The proxy's username and password are not passed on.
   * @default false, with a warning if there is a proxy
   */
  useProxy?: boolean;
}

export interface GroupBindingArgs {
  /** Groups as the token names them, without the prefix. In Entra ID, their object ids. */
  groups: string[];
  /** A ClusterRole, such as `view`, `edit`, `admin` or `cluster-admin`. */
  role: string;
  /**
   * The namespaces in which they have the role. Those that are missing are created.
   * @default the whole cluster
   */
  namespaces?: string[];
}
