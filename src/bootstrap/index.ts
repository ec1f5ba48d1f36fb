import type { NodePlan } from "../plan/types";
import type { PlatformBootstrap } from "../platform";
import { nodePaths, type Os, settingsPath } from "../support/node-paths";
import { containerdConfiguration, mirrorFiles } from "./containerd";
import { containerdDiskScripts } from "./containerd-disk";
import { domainSettings } from "./domain";
import { toYaml } from "./encoding";
import { environmentOf } from "./environment";
import { discoveryKubeconfig, joinConfiguration, masterFiles } from "./kubeadm";
import { linuxBundle, linuxScripts } from "./linux-node";
import { linuxSettings } from "./linux-settings";
import { storeFiles, storeScripts } from "./snapshot-store";
import {
  apiUrl,
  type ClusterFacts,
  type NodeContext,
  masterKeyNames,
  type NodeFile,
  type NodeSecrets,
  type SettingsFile,
  setupSecretOf,
} from "./types";
import {
  windowsBundle,
  windowsLoaderScripts,
  windowsLoaderSettings,
  windowsScripts,
  windowsSettings,
} from "./windows-node";

/** Scripts that only some nodes need have a folder of their own. */
export const scriptFiles = (platform: PlatformBootstrap, node: NodePlan): NodeFile[] => [
  ...(node.os === "linux" ? linuxScripts() : windowsScripts()),
  ...(node.role === "controlPlane" ? linuxScripts("master") : []),
  ...(node.controlPlane?.keyRevision ? linuxScripts("keys") : []),
  ...(platform.scripts?.(node.os, node) ?? []),
  ...(node.domain && node.os === "windows" ? windowsScripts("domain") : []),
  ...(node.hardening && node.os === "linux" ? linuxScripts("hardening") : []),
  ...containerdDiskScripts(platform, node),
  ...storeScripts(node),
];

export const tokenFile = (os: Os, token: string): NodeFile => ({ path: nodePaths[os].joinToken, content: token });

const onNode = ({ os }: NodePlan, [name, content, secret]: SettingsFile): NodeFile => ({
  path: settingsPath(os, name),
  content,
  ...(secret ? { secret } : {}),
});

const caFile = (facts: ClusterFacts): SettingsFile => ["cluster-ca.crt", facts.caCertificate];

/** A node's own settings files. Only those marked `secret` contain a secret. */
export function settingsFiles(platform: PlatformBootstrap, node: NodePlan, context: NodeContext): NodeFile[] {
  const { facts, accounts, permit } = context;
  const ca = caFile(facts);
  const files: SettingsFile[] = [
    ["environment", environmentOf(node, context), accounts?.proxy !== undefined],
    ["kubelet-config.yaml", toYaml(node.kubelet.config)],
    ["containerd.toml", containerdConfiguration(node, accounts?.registries), accounts?.registries !== undefined],
    ...mirrorFiles(node),
    ...(platform.credentialFiles?.(node, accounts) ?? []),
    ["kubeadm.yaml", joinConfiguration(node)],
    ca,
    ["discovery.conf", discoveryKubeconfig(node, facts, settingsPath(node.os, ca[0]))],
    ...(platform.settingsFiles?.(node, facts) ?? []),
    ...(node.domain ? [["domain.json", domainSettings(node.name, node.domain, facts)] as const] : []),
    ...masterFiles(node, facts),
    ...storeFiles(node, accounts),
  ];
  return [
    ...(node.os === "linux" ? linuxSettings(node, facts, permit) : windowsSettings(node, facts)),
    ...files.map((file) => onNode(node, file)),
  ];
}

/** An address from the range kept for documentation, so that rendered files still pass their validators. */
export const placeholderFacts: ClusterFacts = { apiHost: "192.0.2.1", caCertificate: "[unknown]" };

export const isFirstMaster = (node: NodePlan): boolean => node.role === "controlPlane" && node.index === 0;

/**
 * A master boots with all its scripts, since there may be no cluster yet. An agent boots with a loader, which fetches
 * `setupBundle` from the cluster: Pulumi's state would otherwise hold the scripts up to twice for every node.
 */
export function bootScripts(platform: PlatformBootstrap, node: NodePlan): readonly NodeFile[] {
  if (node.role === "controlPlane") return scriptFiles(platform, node);
  return node.os === "linux"
    ? linuxScripts("loader")
    : [...windowsLoaderScripts(), ...(platform.windowsLoaderScripts?.() ?? [])];
}

export function bootSettings(platform: PlatformBootstrap, node: NodePlan, context: NodeContext): NodeFile[] {
  if (node.role === "controlPlane") return settingsFiles(platform, node, context);
  const { facts } = context;
  const url = apiUrl(facts.apiHost, facts.apiPort) + setupSecretOf(node.name).path;
  const own = node.os === "linux" ? onNode(node, ["setup-url", url]) : windowsLoaderSettings(node, facts);
  return [own, onNode(node, caFile(facts))];
}

/** What an agent's loader fetches, in base64. */
export function setupBundle(platform: PlatformBootstrap, node: NodePlan, context: NodeContext): string {
  const [scripts, settings] = [scriptFiles(platform, node), settingsFiles(platform, node, context)];
  if (node.os === "windows") return windowsBundle([...scripts, ...settings]).toString("base64");
  return linuxBundle({ [`${nodePaths.linux.scripts}/`]: scripts, [`${nodePaths.linux.settings}/`]: settings });
}

export function bootFiles(
  platform: PlatformBootstrap,
  node: NodePlan,
  context: NodeContext,
  secrets: NodeSecrets,
): NodeFile[] {
  const keys = node.role === "controlPlane" ? Object.entries(secrets.masterKeys ?? {}) : [];
  return [
    ...bootScripts(platform, node),
    ...bootSettings(platform, node, context),
    tokenFile(node.os, secrets.token),
    ...keys.map(([name, content]) => ({ path: `${nodePaths.linux.secrets}/${name}`, content })),
  ];
}

/** Every file that a node gets when the cluster is first built, with placeholders for secrets and unknown values. */
export function renderNode(platform: PlatformBootstrap, node: NodePlan): NodeFile[] {
  const masterKeys = Object.fromEntries(masterKeyNames.map((name) => [name, "[secret]"])) as NodeSecrets["masterKeys"];
  const permit = isFirstMaster(node) ? { peers: [] } : undefined;
  const account = { username: "[secret]", password: "[secret]" };
  const hosts = node.images?.accounts ?? [];
  const accounts = hosts.length > 0 ? { registries: Object.fromEntries(hosts.map((host) => [host, account])) } : {};
  const store = { accessKeyId: "[secret]", secretAccessKey: "[secret]", identityId: "[unknown]" };
  const context = { facts: placeholderFacts, accounts: { ...accounts, store }, permit };
  const files = [
    ...scriptFiles(platform, node),
    ...settingsFiles(platform, node, context),
    ...bootFiles(platform, node, context, { token: "[secret]", masterKeys }),
  ];
  return [...new Map(files.map((file) => [file.path, file])).values()];
}
