// What is outside the cluster must not lie in the ranges of its pods or its Services.
import type { Path, Report } from "../../support/problems";
import type { ClusterSpec } from "../schema";
import { isIpv4 } from "../shape/fields";
import { holds, rangeOf } from ".";

export interface Outside {
  /** An address or a range, perhaps with a scheme, a port or a path. A host's name cannot be checked. */
  readonly value: unknown;
  readonly path: Path;
  /** Whether a Service of the cluster can do its job. */
  readonly mayBeService?: boolean;
}

export const eachOf = (values: readonly unknown[] | undefined, path: Path, mayBeService?: boolean): Outside[] =>
  (values ?? []).map((value, index) => ({ value, path: [...path, index], mayBeService }));

/** The address is all that a message repeats: the rest of a URL may hold a signature. */
function rangeIn(text: string): string | undefined {
  const [, address = "", length] = /^(?:https?:\/\/)?([\d.]+)(?:(\/[12]?\d|\/3[0-2])$|[:/?]|$)/i.exec(text) ?? [];
  return isIpv4(address) ? address + (text.startsWith(address) ? (length ?? "") : "") : undefined;
}

const causes = {
  podCidr: "Pods take such an address for another pod's, and so does every node once one has that block",
  serviceCidr: "Nodes and pods may take such an address for a Service's",
};

/** Only warns: a node still reaches the address until a pod or a Service gets it, and these ranges can never change. */
export function checkOutside({ network }: ClusterSpec, entries: readonly Outside[], report: Report): void {
  if (!report.trusts(["network"])) return;
  for (const { value, path, mayBeService } of entries) {
    const text = typeof value === "string" ? rangeIn(value) : undefined;
    if (text === undefined) continue;
    const range = rangeOf(text.includes("/") ? text : `${text}/32`);
    for (const name of mayBeService ? (["podCidr"] as const) : (["podCidr", "serviceCidr"] as const)) {
      // A user who lists exactly this range means the pods or the Services, so that gets no warning.
      if (text === network[name] || !holds(rangeOf(network[name]), range)) continue;
      report.warn(
        path,
        `${text} lies in network.${name}, ${network[name]}. ${causes[name]}, so it may not be reached. Move that range before the cluster exists.`,
      );
    }
  }
}

/**
 * The outside addresses that a description can name on any platform. What a node needs before kube-proxy runs cannot be
 * a Service.
 */
export function outsideOf({ proxy, mirror, csiProxy, registries, access, coreDns, addons, pools }: ClusterSpec) {
  return [
    { value: proxy?.http, path: ["proxy", "http"] },
    { value: proxy?.https, path: ["proxy", "https"] },
    { value: mirror.files, path: ["mirror", "files"] },
    { value: mirror.images, path: ["mirror", "images"] },
    { value: csiProxy.url, path: ["csiProxy", "url"] },
    { value: access.oidc?.issuerUrl, path: ["access", "oidc", "issuerUrl"] },
    { value: coreDns.image, path: ["coreDns", "image"] },
    { value: addons.windowsKubeProxy.image, path: ["addons", "windowsKubeProxy", "image"] },
    { value: addons.gmsa.image, path: ["addons", "gmsa", "image"], mayBeService: true },
    ...Object.keys(registries).map((host) => ({ value: host, path: ["registries", host], mayBeService: true })),
    ...eachOf(coreDns.forwarders, ["coreDns", "forwarders"], true),
    ...Object.entries(coreDns.stubDomains).flatMap(([domain, servers]) =>
      eachOf(servers, ["coreDns", "stubDomains", domain], true),
    ),
    ...Object.entries(pools).flatMap(([name, { domain }]) =>
      eachOf(domain?.dnsServers, ["pools", name, "domain", "dnsServers"]),
    ),
  ];
}
