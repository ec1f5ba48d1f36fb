import ipaddr from "ipaddr.js";
import { isIP } from "node:net";
import { z } from "zod";
import type { Path, Report } from "../../support/problems";
import { quoted } from "../../support/text";
import { mapValues } from "../../support/values";
import { TaintEffect, TolerationOperator } from "../args";
import * as field from "../shape/fields";
import { checked, oneOf, section, wholeNumber } from "../shape/fields";

/** CoreDNS refuses to start with more upstreams than this in one `forward`. */
const maxServers = 15;

const canonicalDomain = (domain: string): string => domain.toLowerCase().replace(/\.$/, "");

/** Whether a domain is the zone itself or lies below it. */
export const isWithin = (domain: string, zone: string): boolean => domain === zone || domain.endsWith(`.${zone}`);

/** Node would also accept a `%zone` suffix. */
const isAddress = (text: string): boolean => /^[\da-f:.]+$/i.test(text) && isIP(text) !== 0;

/** Reads `ADDRESS`, `IPV4:PORT` or `[IPV6]:PORT`. What passes holds only hex digits, dots, colons and brackets. */
function parseServer(text: string): { address: string; port: number } | undefined {
  const [, v4, v6, digits] = /^(?:([\d.]+)|\[([\da-f.]*:[\da-f:.]+)\]):([1-9]\d{0,4})$/i.exec(text) ?? [];
  const address = v4 ?? v6 ?? text;
  const port = Number(digits ?? 53);
  return isAddress(address) && port <= 65535 ? { address, port } : undefined;
}

function serverProblem(text: string): string | undefined {
  const server = parseServer(text);
  if (!server) {
    return `${quoted(text)} is not a DNS server's address. Write an IP address, such as 10.0.0.4, 10.0.0.4:5353 or [fd00::4]:5353. Host names do not work here.`;
  }
  const range = ipaddr.process(server.address).range();
  return server.port === 53 && (range === "loopback" || range === "unspecified")
    ? `In a CoreDNS pod, ${text} is CoreDNS itself, which stops when it finds the loop. Give the server's address on the network.`
    : undefined;
}

const servers = z
  .array(checked(serverProblem))
  .min(1, "The list of DNS servers is empty. Add a server, or remove the key.")
  .max(maxServers, `CoreDNS takes at most ${maxServers} servers in one list. Remove some.`);

function zoneProblem(domain: string): string | undefined {
  if (domain === ".") return "The root is not a stub domain. List its servers under forwarders.";
  // Underscores are for zones such as Active Directory's _msdcs.
  return field.domainName.safeParse(canonicalDomain(domain).replaceAll("_", "a")).success
    ? undefined
    : `${quoted(domain)} is not a domain. Write one such as corp.example, which covers its subdomains too.`;
}

const stubDomains = z.record(checked(zoneProblem), servers).transform((domains, context) => {
  const zones = new Map<string, string[]>();
  for (const [domain, list] of Object.entries(domains)) {
    if (zones.has(canonicalDomain(domain))) {
      const message = "This domain is listed twice: case and a final dot make no difference. Merge the two entries.";
      context.addIssue({ code: "custom", path: [domain], message });
    }
    zones.set(canonicalDomain(domain), list);
  }
  return Object.fromEntries(zones);
});

const osLabels = ["kubernetes.io/os", "beta.kubernetes.io/os"];

const excludesLinux = (key: string, value: string): boolean =>
  key === "node.kubernetes.io/windows-build" || (osLabels.includes(key) && value.toLowerCase() !== "linux");

const nodeSelector = field.labels.transform((selector, context) =>
  mapValues(selector, (value, key) => {
    if (excludesLinux(key, value)) {
      const message =
        "CoreDNS runs only on Linux, so this selector would leave the cluster without DNS. Remove it: Windows pods use the Linux servers.";
      context.addIssue({ code: "custom", path: [key], message });
    }
    return osLabels.includes(key) ? "linux" : value;
  }),
);

const toleration = section({
  key: field.labelKey.optional(),
  operator: oneOf(TolerationOperator).optional(),
  value: field.labelValue.optional(),
  effect: oneOf(TaintEffect).optional(),
  tolerationSeconds: wholeNumber(0, 999_999_999).optional(),
})
  .refine(({ key, operator }) => key !== undefined || operator === "Exists", {
    path: ["key"],
    error: "This toleration names no taint. Give a key, or set operator to Exists to tolerate every taint.",
  })
  .refine(({ operator, value }) => operator !== "Exists" || !value, {
    path: ["value"],
    error: "The operator Exists matches any value. Remove the value, or use Equal.",
  })
  .refine(({ effect, tolerationSeconds }) => tolerationSeconds === undefined || effect === "NoExecute", {
    path: ["tolerationSeconds"],
    error: "Only a NoExecute taint evicts pods after a time. Set effect to NoExecute, or remove this.",
  });

const clusterDnsFields = {
  replicas: wholeNumber(1, 1000).default(2),
  nodeSelector: nodeSelector.default({}),
  tolerations: z.array(toleration).default([]),
  forwarders: servers.optional(),
  stubDomains: stubDomains.default({}),
  image: field.imageReference.optional(),
};

/** `ClusterDnsArgs`. Follow it with `checkDnsLoops`, once the cluster's network is known. */
export const clusterDns = section(clusterDnsFields);
export type ClusterDnsSpec = z.output<typeof clusterDns>;

const serviceIp = checked((text) =>
  isAddress(text)
    ? undefined
    : `${quoted(text)} is not an IP address. Give the kubelets' clusterDNS, such as 10.96.0.10.`,
);

/** `CoreDnsArgs`. */
export const coreDnsSchema = section({
  ...clusterDnsFields,
  serviceIp: field.deferrable(serviceIp),
  clusterDomain: field.domainName.default("cluster.local"),
});

/** Refuses settings that would send the cluster's own names elsewhere, or queries back to CoreDNS. */
export function checkDnsLoops(
  dns: Pick<ClusterDnsSpec, "forwarders" | "stubDomains">,
  network: { readonly clusterDomain: string; readonly dnsServiceIp?: string },
  report: Report,
  path: Path,
): void {
  const { clusterDomain, dnsServiceIp } = network;
  const checkServers = (list: readonly string[], at: Path) => {
    list.forEach((server, index) => {
      if (dnsServiceIp === undefined || parseServer(server)?.address !== dnsServiceIp) return;
      report.error([...at, index], `${server} is CoreDNS's own address, so queries would loop. Give another server.`);
    });
  };

  checkServers(dns.forwarders ?? [], [...path, "forwarders"]);
  for (const [domain, list] of Object.entries(dns.stubDomains)) {
    const at = [...path, "stubDomains", domain];
    checkServers(list, at);
    if (domain === clusterDomain || ["svc", "pod"].some((kind) => isWithin(domain, `${kind}.${clusterDomain}`))) {
      report.error(at, "The cluster's own Services or pods have their names in this domain. Remove it.");
    }
  }
}
