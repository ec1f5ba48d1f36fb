import { isWithin } from "../description/addons/core-dns";
import { sortedEntries } from "../support/values";

/** Checked by description/addons/core-dns.ts, which lets through no space, brace, quote or other Corefile syntax. */
export interface CorefileSettings {
  readonly clusterDomain: string;
  readonly forwarders?: readonly string[];
  readonly stubDomains: Readonly<Record<string, readonly string[]>>;
}

const block = (head: string, lines: readonly string[]): string[] => [
  `${head} {`,
  ...lines.map((line) => `    ${line}`),
  "}",
];

const server = (zone: string, plugins: readonly string[]): string[] =>
  block(`${zone}:53`, ["errors", ...plugins, "prometheus :9153", "cache 30", "loadbalance"]);

const forward = (servers: readonly string[]): string[] =>
  block(`forward . ${servers.join(" ")}`, ["max_concurrent 1000"]);

const kubernetes = (clusterDomain: string): string[] =>
  block(`kubernetes ${clusterDomain} in-addr.arpa ip6.arpa`, [
    "pods insecure",
    "fallthrough in-addr.arpa ip6.arpa",
    "ttl 30",
  ]);

export function renderCorefile({ clusterDomain, forwarders, stubDomains }: CorefileSettings): string {
  const stubs = sortedEntries(stubDomains);
  // The longest matching zone answers. So a stub domain that contains the cluster's domain, such as `local`, would get
  // the cluster's queries instead of the root zone.
  const shadowed = stubs.some(([domain]) => isWithin(clusterDomain, domain));
  const lines = [
    ...server(".", [
      ...block("health", ["lameduck 5s"]),
      "ready",
      ...kubernetes(clusterDomain),
      ...forward(forwarders ?? ["/etc/resolv.conf"]),
      "loop",
      "reload",
    ]),
    ...(shadowed ? server(clusterDomain, kubernetes(clusterDomain)) : []),
    ...stubs.flatMap(([domain, servers]) => server(domain, forward(servers))),
  ];
  return `${lines.join("\n")}\n`;
}
