// The flags that the user may restate, but not change.
import type { Program } from "../../support/control-plane";
import type { ClusterSpec } from "../schema";
import { isAudited } from "./audit";
import { signingIssuerOf } from "./published-issuer";
import type { ProgramSettings } from "./settings";

/** Says why a flag cannot be changed. Its argument is the flag's fixed value. */
type Reason = (preset: string) => string;
type Owned = readonly (readonly [names: RegExp, reason: Reason, applies?: (spec: ClusterSpec) => boolean])[];

const to = (preset: string) => (preset === "" ? "" : ` to ${preset}`);
const use = (field: string) => (preset: string) => `The package sets this${to(preset)}. Use ${field}.`;
const byKubeadm: Reason = (preset) => `kubeadm sets this${to(preset)}, and the cluster relies on its value. Remove it.`;
const needs = (what: string) => () => `The cluster needs ${what}. Remove it.`;
const ofPublishedIssuer: Reason = (preset) => `The issuer's keys are published at ${preset}. Remove it.`;
const exits = needs("the program to keep running, and with this it prints and exits");

const ownedByAll: Owned = [
  [/^feature-gates$/, use("featureGates")],
  [/^service-cluster-ip-range$/, use("network.serviceCidr")],
  [/^(help|version|write-config-to)$/, exits],
  [/^(secure-port|master|((authentication|authorization)-)?kubeconfig)$/, byKubeadm],
  [/^leader-elect$/, needs("one master at a time to run this program"), ({ controlPlane }) => controlPlane.count > 1],
];

const owned: Record<Program, Owned> = {
  apiServer: [
    [/^oidc-(?!signing-algs)/, use("access.oidc"), ({ access }) => access.oidc !== undefined],
    [/^audit-(policy-file|log-(path|maxage|maxbackup|maxsize))$/, use("controlPlane.audit"), isAudited],
    [/^encryption-provider-config$/, use("controlPlane.encryptSecrets")],
    [/^admission-control$/, () => "The cluster needs the plugins that this replaces. Use enable-admission-plugins."],
    [/^anonymous-auth$/, needs("anonymous requests, for the kubelet's and the load balancer's health checks")],
    [/^(etcd-(servers|cafile|certfile|keyfile|prefix)|storage-backend|advertise-address)$/, byKubeadm],
    [/^(allow-privileged|enable-bootstrap-token-auth|(kubelet|proxy)-client-.*)$/, byKubeadm],
    [/^((requestheader-)?client-ca-file|tls-(cert|private-key)-file)$/, byKubeadm],
    [/^service-account-(key-file|signing-.*)$/, byKubeadm],
    [/^service-account-jwks-uri$/, ofPublishedIssuer, (spec) => signingIssuerOf(spec) !== undefined],
  ],
  controllerManager: [
    [/^cluster-cidr$/, use("network.podCidr")],
    [/^cloud-config$/, use("addons.cloudController")],
    [/^cloud-provider$/, use("addons.cloudController"), ({ addons }) => addons.cloudController.enabled],
    [/^((requestheader-)?client-ca-file|cluster-signing-.*-file|root-ca-file)$/, byKubeadm],
    [/^(service-account-private-key-file|use-service-account-credentials)$/, byKubeadm],
  ],
  scheduler: [],
};

/** Undefined for a flag that is the user's to change. */
export function explainOwned(flag: string, settings: ProgramSettings): string | undefined {
  const rule = [...ownedByAll, ...owned[settings.program]].find(([names]) => names.test(flag));
  return rule && (rule[2]?.(settings.spec) ?? true) ? rule[1](settings.presetOf(flag) ?? "") : undefined;
}
