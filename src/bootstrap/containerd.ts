import { stringify } from "smol-toml";
import { rootOnDisk } from "../description/containerd-disk";
import { CRI, ownCriSettings } from "../description/containerd/own-values";
import { splitRegistries, type Tls } from "../description/containerd/registries";
import { connectedHost, mirrorPath } from "../plan/images";
import type { NodePlan } from "../plan/types";
import { mergeValues, type Values } from "../support/values";
import type { NodeAccounts, SettingsFile } from "./types";

const toToml = (value: Values): string => `${stringify(value).trimEnd()}\n`;

const accountsByHost = (registries: NonNullable<NodeAccounts["registries"]>) =>
  Object.fromEntries(Object.entries(registries).map(([registry, auth]) => [connectedHost(registry), { auth }]));

/** Version 2 is the one format that both 1.x, which an image may hold, and 2.x read. */
export function containerdConfiguration(node: NodePlan, registries?: NodeAccounts["registries"]): string {
  const accounts = registries && { registry: { configs: accountsByHost(registries) } };
  const cri = mergeValues({ sandbox_image: node.pauseImage, ...ownCriSettings[node.os] }, accounts);
  const root = node.containerdDiskSizeGb === undefined ? {} : { root: rootOnDisk[node.os] };
  const own = { version: 2, ...root, plugins: { [CRI]: cri } };
  return toToml(mergeValues(own, splitRegistries(node.containerd, node.os).rest));
}

/** Adds a missing scheme to an endpoint of `registry.mirrors`, as containerd itself would. */
function urlOf(endpoint: string): string {
  const scheme = /^(localhost|127(\.\d+){3})([:/]|$)/.test(endpoint) ? "http" : "https";
  return (endpoint.includes("://") ? endpoint : `${scheme}://${endpoint}`).replace(/\/+$/, "");
}

const tlsOptions = ({ insecure_skip_verify, ca_file, cert_file, key_file }: Tls = {}) => ({
  ...(insecure_skip_verify ? { skip_verify: true } : {}),
  ...(ca_file ? { ca: ca_file } : {}),
  ...(cert_file ? { client: [[cert_file, key_file ?? ""]] } : {}),
});

/** An inline endpoint's path takes the place of /v2. */
function hostOptions(url: string, tls: ReadonlyMap<string, Tls>): Values {
  const [, , host = "", ...path] = url.split("/");
  const overridePath = path.length > 0 ? { override_path: true } : {};
  return { ...overridePath, capabilities: ["pull", "resolve"], ...tlsOptions(tls.get(host)) };
}

/**
 * containerd tries each `host` in order, and then `server`, which is the registry itself by default. The package's
 * mirror takes that place, so nothing falls back to the internet. containerd 1.x ignores a file with no `host` table.
 */
function hostsFile(registry: string, endpoints: readonly string[], tls: ReadonlyMap<string, Tls>, server?: string) {
  const itself = connectedHost(registry);
  const last = server ?? (endpoints.length === 0 ? itself : []);
  const host = Object.fromEntries(
    [endpoints, last]
      .flat()
      .map(urlOf)
      .map((url) => [url, hostOptions(url, tls)]),
  );
  const fallback = server === undefined ? tlsOptions(tls.get(itself)) : { server, ...hostOptions(server, tls) };
  // This is containerd's spelling of a port in a folder's name, since Windows allows no colon there.
  const folder = registry === "*" ? "_default" : registry.replace(/:(\d+)$/, "_$1_");
  return [`hosts-${folder}.toml`, toToml({ ...fallback, host })] as const;
}

/** Setup installs `hosts-REGISTRY.toml` as that registry's hosts.toml. */
export function mirrorFiles(node: NodePlan): SettingsFile[] {
  const { location = "", upstreams = [] } = node.images?.mirror ?? {};
  const { mirrors, tls } = splitRegistries(node.containerd, node.os);
  const secured = [...tls.keys()].map((host) => (host === connectedHost("docker.io") ? "docker.io" : host));
  return [...new Set([...upstreams, ...mirrors.keys(), ...secured])].flatMap((registry) => {
    const endpoints = mirrors.get(registry) ?? mirrors.get("*") ?? [];
    if (registry === "*" && endpoints.length === 0) return [];
    const isMirrored = upstreams.includes(registry);
    const server = isMirrored ? `https://${mirrorPath(location, registry).replace("/", "/v2/")}` : undefined;
    return [hostsFile(registry, endpoints, tls, server)];
  });
}
