import { quoted } from "../support/text";
import type { JsonObject } from "../support/values";
import { compact, type Apimodel } from "./draft";
import type { Field } from "./field";
import { flagIn, flagText } from "./flags";

const CALICO = "The new cluster uses Calico with VXLAN";

/** Notes the change of plugin, and says whether the old one gave pods addresses of the virtual network. */
function notePlugin(kubernetes: Field): boolean {
  const [plugin, policy] = [kubernetes.at("networkPlugin"), kubernetes.at("networkPolicy")];
  const [pluginName, policyName] = [plugin.text()?.toLowerCase(), policy.text()?.toLowerCase()];
  if (policyName !== undefined)
    policy.note(
      policyName === "calico" ? "harmless" : "change",
      `${quoted(policyName)} is not carried over. ${CALICO}, which enforces network policies.`,
    );

  // These two policies chose the plugin themselves.
  const isAzure = (pluginName ?? "azure") === "azure" && policyName !== "none" && policyName !== "cilium";
  const old = pluginName === undefined ? "The default network plugin" : `The network plugin ${quoted(pluginName)}`;
  const effect = isAzure
    ? ": unlike with Azure CNI, pods have no addresses in the virtual network, and a node is not limited to 30 of them"
    : "";
  plugin.note("change", `${old} is not carried over. ${CALICO}${effect}.`);
  return isAzure;
}

/** Dual-stack ranges are written with a comma between them. */
function ipv4Range(field: Field): string | undefined {
  const ranges = field.text()?.split(",") ?? [];
  if (ranges.some((range) => range.includes(":")))
    field.note("decide", "The IPv6 range is left out: the new cluster is IPv4 only.");
  return ranges.find((range) => !range.includes(":"))?.trim();
}

/** Each kubelet had a domain of its own, and a cluster now has one. */
function importDomain({ kubernetes, master, pools }: Apimodel): string | undefined {
  const flags = [kubernetes, ...[master, ...pools].map((profile) => profile.at("kubernetesConfig"))]
    .flatMap((config) => flagIn(config, "--cluster-domain") ?? [])
    .filter((flag) => flagText(flag) !== "");
  const [domain] = flags.map(flagText);
  for (const flag of flags.filter((other) => flagText(other) !== domain)) {
    flag.note("change", `This flag is left out. All nodes share network.clusterDomain, ${quoted(domain ?? "")}.`);
  }
  return domain;
}

export function importNetwork(model: Apimodel): JsonObject {
  const { kubernetes } = model;
  const podsInVirtualNetwork = notePlugin(kubernetes);
  const pods = kubernetes.at("clusterSubnet");
  if (podsInVirtualNetwork && pods.isSet) {
    pods.note(
      "change",
      "This is left out. With Azure CNI the range was part of the virtual network, and network.podCidr must lie outside it.",
    );
  }
  const services = kubernetes.at("serviceCidr");
  if (!services.isSet) {
    services.note(
      "change",
      "Services move from 10.0.0.0/16 to 10.96.0.0/12, and DNS with them. Set network.serviceCidr to keep them.",
    );
  }
  return compact({
    podCidr: podsInVirtualNetwork ? undefined : ipv4Range(pods),
    serviceCidr: ipv4Range(services),
    dnsServiceIp: kubernetes.at("dnsServiceIP").text(),
    clusterDomain: importDomain(model),
  });
}
