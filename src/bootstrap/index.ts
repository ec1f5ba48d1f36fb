import type { NodePlan } from "../plan/types";
import { nodePaths, type Os, settingsPath } from "../support/node-paths";
import { containerdConfiguration, imageFiles } from "./containerd";
import { domainSettings } from "./domain";
import { toYaml } from "./encoding";
import { environmentOf } from "./environment";
import { discoveryKubeconfig, joinConfiguration, masterFiles } from "./kubeadm";
import { kubeVipManifest } from "../platforms/vsphere/bootstrap/kube-vip";
import { linuxBundle, linuxScripts } from "./linux-node";
import { linuxSettings } from "./linux-settings";
import {
  apiUrl,
  type ClusterFacts,
  type NodeContext,
  masterKeyNames,
  type NodeFile,
  type NodeSecrets,
  setupSecretOf,
} from "./types";
import {
  windowsBundle,
  windowsGuestScripts,
  windowsLoaderScripts,
  windowsLoaderSettings,
  windowsScripts,
  windowsSettings,
} from "./windows-node";

interface ScriptPart {
  readonly isFor: (node: NodePlan) => boolean;
  readonly linux?: () => readonly NodeFile[];
  readonly windows?: () => readonly NodeFile[];
}

/** Scripts that only some nodes need have a folder and a row of their own. */
const scriptParts: readonly ScriptPart[] = [
  { isFor: () => true, linux: linuxScripts, windows: windowsScripts },
  { isFor: ({ role }) => role === "controlPlane", linux: () => linuxScripts("master") },
  {
    isFor: ({ guest }) => guest !== undefined,
    linux: () => linuxScripts("../../platforms/vsphere/bootstrap/linux"),
    windows: windowsGuestScripts,
  },
  { isFor: ({ domain }) => domain !== undefined, windows: () => windowsScripts("domain") },
];

export const scriptFiles = (node: NodePlan): readonly NodeFile[] =>
  scriptParts.filter(({ isFor }) => isFor(node)).flatMap((part) => part[node.os]?.() ?? []);

export const tokenFile = (os: Os, token: string): NodeFile => ({ path: nodePaths[os].joinToken, content: token });

function settingsFile({ os }: NodePlan, name: string, content: string): NodeFile {
  return { path: settingsPath(os, name), content };
}

const caFile = (node: NodePlan, facts: ClusterFacts) => settingsFile(node, "cluster-ca.crt", facts.caCertificate);

/** The files that are particular to a node. Only those marked so hold a secret. */
export function settingsFiles(node: NodePlan, context: NodeContext): NodeFile[] {
  const { facts, accounts, permit } = context;
  const secretIf = (secret: unknown, plain: NodeFile): NodeFile => (secret ? { ...plain, secret: true } : plain);
  const file = (name: string, content: string) => settingsFile(node, name, content);
  const ca = caFile(node, facts);
  const vipImage = node.guest?.kubeVipImage;
  return [
    ...(node.os === "linux" ? linuxSettings(node, facts, permit) : windowsSettings(node, facts)),
    secretIf(accounts?.proxy, file("environment", environmentOf(node, context))),
    file("kubelet-config.yaml", toYaml(node.kubelet.config)),
    secretIf(accounts?.registries, file("containerd.toml", containerdConfiguration(node, accounts?.registries))),
    ...imageFiles(node, accounts).map(([name, content, secret]) => secretIf(secret, file(name, content))),
    file("kubeadm.yaml", joinConfiguration(node)),
    ca,
    file("discovery.conf", discoveryKubeconfig(node, facts, ca.path)),
    ...(vipImage === undefined ? [] : [file("kube-vip.yaml", kubeVipManifest(vipImage, facts.apiHost, node.name))]),
    ...(node.domain ? [file("domain.json", domainSettings(node.name, node.domain, facts))] : []),
    ...masterFiles(node, facts).map(([name, content]) => file(name, content)),
  ];
}

/** An address from the range kept for documentation, so that rendered files still pass their validators. */
export const placeholderFacts: ClusterFacts = { apiHost: "192.0.2.1", caCertificate: "[unknown]" };

export const isFirstMaster = (node: NodePlan): boolean => node.role === "controlPlane" && node.index === 0;

/**
 * A master boots with all its scripts, since there may be no cluster yet. An agent boots with a loader, which fetches
 * `setupBundle` from the cluster: Pulumi's state would otherwise hold the scripts up to twice for every node.
 */
export function bootScripts(node: NodePlan): readonly NodeFile[] {
  if (node.role === "controlPlane") return scriptFiles(node);
  return node.os === "linux" ? linuxScripts("loader") : windowsLoaderScripts(node);
}

export function bootSettings(node: NodePlan, context: NodeContext): NodeFile[] {
  if (node.role === "controlPlane") return settingsFiles(node, context);
  const { facts } = context;
  const url = apiUrl(facts.apiHost, facts.apiPort) + setupSecretOf(node.name).path;
  const own = node.os === "linux" ? settingsFile(node, "setup-url", url) : windowsLoaderSettings(node, facts);
  return [own, caFile(node, facts)];
}

/** What an agent's loader fetches, in base64. */
export function setupBundle(node: NodePlan, context: NodeContext): string {
  const [scripts, settings] = [scriptFiles(node), settingsFiles(node, context)];
  if (node.os === "windows") return windowsBundle([...scripts, ...settings]).toString("base64");
  return linuxBundle({ [`${nodePaths.linux.scripts}/`]: scripts, [`${nodePaths.linux.settings}/`]: settings });
}

export function bootFiles(node: NodePlan, context: NodeContext, secrets: NodeSecrets): NodeFile[] {
  const keys = node.role === "controlPlane" ? Object.entries(secrets.masterKeys ?? {}) : [];
  return [
    ...bootScripts(node),
    ...bootSettings(node, context),
    tokenFile(node.os, secrets.token),
    ...keys.map(([name, content]) => ({ path: `${nodePaths.linux.secrets}/${name}`, content })),
  ];
}

/** Every file that a node gets when the cluster is first built, with placeholders for secrets and unknown values. */
export function renderNode(node: NodePlan): NodeFile[] {
  const masterKeys = Object.fromEntries(masterKeyNames.map((name) => [name, "[secret]"])) as NodeSecrets["masterKeys"];
  const permit = isFirstMaster(node) ? { peers: [] } : undefined;
  const account = { username: "[secret]", password: "[secret]" };
  const hosts = node.images?.accounts ?? [];
  const accounts = hosts.length > 0 ? { registries: Object.fromEntries(hosts.map((host) => [host, account])) } : {};
  const context = { facts: placeholderFacts, accounts, permit };
  const files = [
    ...scriptFiles(node),
    ...settingsFiles(node, context),
    ...bootFiles(node, context, { token: "[secret]", masterKeys }),
  ];
  return [...new Map(files.map((file) => [file.path, file])).values()];
}
