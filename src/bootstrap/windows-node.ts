import * as fs from "node:fs";
import * as path from "node:path";
import type { NodePlan } from "../plan/types";
import { nodePaths } from "../support/node-paths";
import { withoutComments } from "./comments";
import { imageFiles } from "./containerd";
import { gzip } from "./encoding";
import { API_PORT, type ClusterFacts, type NodeFile, setupSecretOf } from "./types";

/** A path that also holds from the bundle in cli/. */
const directory = path.join(__dirname, "../bootstrap/windows");

/** Runs before any file exists on the node, so it travels as the platform's command. */
const LAUNCHER = "launcher.ps1";

let launcher: string | undefined;

function readScript(name: string): string {
  return withoutComments(fs.readFileSync(path.join(directory, name), "utf8"));
}

const installed = (name: string, content: string): NodeFile => ({
  path: path.win32.join(nodePaths.windows.scripts, path.basename(name)),
  content,
});

const cache = new Map<string, readonly NodeFile[]>();

/** The setup scripts: those of every Windows node, or those of a subfolder. */
export function windowsScripts(part = ""): NodeFile[] {
  const read = () =>
    fs
      .readdirSync(path.join(directory, part))
      .filter((name) => name.endsWith(".ps1") && name !== LAUNCHER)
      .sort()
      .map((name) => installed(path.join(part, name), readScript(path.join(part, name))));
  const scripts = cache.get(part) ?? read();
  cache.set(part, scripts);
  return [...scripts];
}

/** What a node needs besides on vSphere. */
export const windowsGuestScripts = (): NodeFile[] => windowsScripts("../../platforms/vsphere/bootstrap/windows");

/** Pulumi's state holds these for every node, so whatever can wait for the fetched setup belongs in another file. */
const bootScripts = {
  shared: ["common.ps1", "api.ps1", "system.ps1", "loader.ps1"],
  azure: ["run-command.ps1"],
  vsphere: ["first-boot.ps1", "guest.ps1", "guestinfo.ps1", "identity.ps1"],
};

/** What an agent boots with. */
export function windowsLoaderScripts({ guest }: NodePlan): NodeFile[] {
  const platform = guest ? "vsphere" : "azure";
  const names = [...bootScripts.shared, ...bootScripts[platform]];
  const scripts = [...windowsScripts(), ...windowsScripts(`../../platforms/${platform}/bootstrap/windows`)];
  return scripts.filter((file) => names.includes(path.win32.basename(file.path)));
}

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
export const windowsTaskScripts = (): NodeFile[] => windowsScripts("tasks");

/** PowerShell that defines `Start-NodeSetup`, which unpacks bundles of files and runs setup. */
export function windowsLauncher(): string {
  return (launcher ??= readScript(LAUNCHER));
}

/** JSON that nodes read by a pattern, so each entry has just these keys in this order. The files' order is no matter. */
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
    // Named here, because the file of a registry that has gone stays among the settings.
    registryHosts: imageFiles(node).flatMap(([name]) => /^hosts-(.+)\.toml$/.exec(name)?.[1] ?? []),
    steps: node.steps ?? { beforeJoin: [], afterJoin: [] },
    kubeletFlags: node.kubelet.flags,
    guest: node.guest !== undefined,
  };
  const content = `${JSON.stringify(settings, null, 2)}\n`;
  return [{ path: path.win32.join(nodePaths.windows.settings, "settings.json"), content }];
}
