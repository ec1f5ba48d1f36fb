import * as path from "node:path";
import type { NodePlan } from "../plan/types";
import { nodePaths } from "../support/node-paths";
import { mirrorFiles } from "./containerd";
import { gzip } from "./encoding";
import { namedAmong, readScript, scriptsIn } from "./scripts";
import { API_PORT, type ClusterFacts, type NodeFile, setupSecretOf } from "./types";

/** The setup scripts: those of every Windows node, or those of a subfolder. */
export const windowsScripts = (part = ""): readonly NodeFile[] => scriptsIn(`bootstrap/windows/${part}`, "windows");

/**
 * The scripts that a node boots with. Pulumi's state has a copy for every node, so put code here only if it must run
 * before setup is fetched.
 */
export const windowsLoaderScripts = (): NodeFile[] =>
  namedAmong(windowsScripts(), ["common.ps1", "api.ps1", "system.ps1", "loader.ps1"]);

const apiServerOf = (facts: ClusterFacts) => `${facts.apiHost}:${String(facts.apiPort ?? API_PORT)}`;

/** All that the loader knows of its node. */
export function windowsLoaderSettings(node: NodePlan, facts: ClusterFacts): NodeFile {
  const settings = {
    name: node.name,
    apiServer: apiServerOf(facts),
    setupPath: setupSecretOf(node.name).path,
    windows: { version: node.windows?.version, build: node.windows?.build },
    guest: node.guest && { ...node.guest, address: node.address, administrator: node.admin.username },
  };
  return { path: path.win32.join(nodePaths.windows.settings, "boot.json"), content: `${JSON.stringify(settings)}\n` };
}

/** What only a Job needs. These stay out of boot data. */
export const windowsTaskScripts = (): readonly NodeFile[] => windowsScripts("tasks");

/** PowerShell that defines `Start-NodeSetup`, which unpacks bundles of files and runs setup. */
export const windowsLauncher = (): string => readScript("bootstrap/windows/launcher.ps1");

/** Nodes parse this JSON with a regular expression, so each entry must have exactly these keys, in this order. */
export const windowsFileList = (files: readonly NodeFile[]): string =>
  JSON.stringify(files.map(({ path, content }) => ({ path, content })).sort((a, b) => (a.path < b.path ? -1 : 1)));

/** Files as the launcher unpacks them. */
export const windowsBundle = (files: readonly NodeFile[]): Buffer => gzip(windowsFileList(files));

/** What the fetched scripts know of their node. It holds no secret: the proxy is in the file `environment`. */
export function windowsSettings(node: NodePlan, facts: ClusterFacts): NodeFile[] {
  if (node.windows === undefined) throw new Error(`${node.name} is not a Windows node.`);
  const settings = {
    name: node.name,
    apiServer: apiServerOf(facts),
    windows: node.windows,
    administrator: node.admin.username,
    sshPublicKeys: node.admin.sshPublicKeys,
    downloads: node.downloads,
    services: node.services.map(({ name, dependsOn }) => ({ name, dependsOn })),
    trustedCertificates: node.trustedCertificates ?? [],
    // Lists the current registries, because a removed registry's file stays in the settings folder.
    registryHosts: mirrorFiles(node).flatMap(([name]) => /^hosts-(.+)\.toml$/.exec(name)?.[1] ?? []),
    steps: node.steps ?? { beforeJoin: [], afterJoin: [] },
    kubeletFlags: node.kubelet.flags,
    guest: node.guest !== undefined,
    containerdDiskSizeGb: node.containerdDiskSizeGb,
  };
  const content = `${JSON.stringify(settings, null, 2)}\n`;
  return [{ path: path.win32.join(nodePaths.windows.settings, "settings.json"), content }];
}
