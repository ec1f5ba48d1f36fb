import { stringify } from "smol-toml";
import { connectedHost, mirrorPath } from "../plan/images";
import type { NodePlan } from "../plan/types";
import { mergeValues, type Values } from "../support/values";
import type { NodeAccounts, SettingsFile } from "./types";

const linux = {
  containerd: { runtimes: { runc: { runtime_type: "io.containerd.runc.v2", options: { SystemdCgroup: true } } } },
  registry: { config_path: "/etc/containerd/certs.d" },
};

const windows = {
  // Calico installs into these folders, not into containerd's defaults under Program Files.
  cni: { bin_dir: "C:\\opt\\cni\\bin", conf_dir: "C:\\etc\\cni\\net.d" },
  registry: { config_path: "C:\\Program Files\\containerd\\certs.d" },
};

const toToml = (value: Values): string => `${stringify(value).trimEnd()}\n`;

const accountsByHost = (registries: NonNullable<NodeAccounts["registries"]>) =>
  Object.fromEntries(Object.entries(registries).map(([registry, auth]) => [connectedHost(registry), { auth }]));

/** Version 2 is the one format that both 1.x, which an image may hold, and 2.x read. */
export function containerdConfiguration(node: NodePlan, registries?: NodeAccounts["registries"]): string {
  const accounts = registries && { registry: { configs: accountsByHost(registries) } };
  const cri = mergeValues({ sandbox_image: node.pauseImage, ...(node.os === "linux" ? linux : windows) }, accounts);
  const config = mergeValues({ version: 2, plugins: { "io.containerd.grpc.v1.cri": cri } }, node.containerd);
  return toToml(config);
}

/**
 * `server` takes the place of the registry itself, so nothing falls back to the internet. containerd 1.x ignores a
 * file that has no `host` table, so the mirror is named there too.
 */
function hostsFile(location: string, upstream: string): SettingsFile {
  const server = `https://${mirrorPath(location, upstream).replace("/", "/v2/")}`;
  const options = { override_path: true, capabilities: ["pull", "resolve"] };
  // This is containerd's spelling of a port in a folder's name, since Windows allows no colon there.
  const folder = upstream.replace(/:(\d+)$/, "_$1_");
  return [`hosts-${folder}.toml`, toToml({ server, ...options, host: { [server]: options } })];
}

/** Setup installs `hosts-REGISTRY.toml` as that registry's hosts.toml. */
export function mirrorFiles(node: NodePlan): SettingsFile[] {
  const { location = "", upstreams = [] } = node.images?.mirror ?? {};
  return upstreams.map((upstream) => hostsFile(location, upstream));
}
