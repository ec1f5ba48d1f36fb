// The values that Calico's operator refuses, beyond their types and apart from its pools.
import ipaddr from "ipaddr.js";
import { either } from "../../support/text";
import { ipv4RangeOf } from "./pools";
import { type Facts, hasOtherCni, isOneOf, isOther, type Rule } from "./rule";
import { AUTODETECTION, methodsIn, valueIn } from "./values";

const NETWORK = "installation.calicoNetwork";
const autodetections = [AUTODETECTION, `${NETWORK}.nodeAddressAutodetectionV6`];

/** For each CNI plugin, the IPAM plugins that work with it, and the Kubernetes provider that it is tied to, if any. */
const plugins: Readonly<Record<string, { ipam: readonly string[]; provider?: string } | undefined>> = {
  Calico: { ipam: ["Calico", "HostLocal"] },
  AzureVNET: { ipam: ["AzureVNET"], provider: "AKS" },
  AmazonVPC: { ipam: ["AmazonVPC"], provider: "EKS" },
  GKE: { ipam: ["HostLocal"], provider: "GKE" },
};

const pluginOf = ({ cni }: Facts) => (typeof cni === "string" ? plugins[cni] : undefined);

const isGiven = (value: unknown) => value !== undefined;

const isBelow = (least: number) => (value: unknown) => typeof value === "number" && value < least;

const usesVpp = ({ value }: Facts) => value(`${NETWORK}.linuxDataplane`) === "VPP";

export const operatorRules: readonly Rule<unknown>[] = [
  {
    at: "installation.cni.ipam.type",
    when: (ipam, facts) => pluginOf(facts) !== undefined && isOther(ipam, ...(pluginOf(facts)?.ipam ?? [])),
    error: (_, facts) =>
      `With the CNI ${String(facts.cni)}, Calico's operator takes only ${either(pluginOf(facts)?.ipam ?? [])} here. Set that, or remove installation.cni.`,
  },
  {
    at: "installation.kubernetesProvider",
    when: (provider, facts) => hasOtherCni(facts) && isOther(provider, "", pluginOf(facts)?.provider),
    error: "This provider does not have the CNI of installation.cni.type. Remove this.",
  },
  {
    at: [
      ...[`${NETWORK}.multiInterfaceMode`, `${NETWORK}.containerIPForwarding`],
      ...["installation.logging.cni", "installation.cni.specVersion"],
    ],
    when: (value, facts) => isGiven(value) && hasOtherCni(facts),
    error: "This is a setting of Calico's own CNI, and installation.cni.type names another. Remove it.",
  },
  {
    at: `${NETWORK}.hostPorts`,
    when: (value, facts) => (value === "Enabled" && hasOtherCni(facts)) || (value === "Disabled" && usesVpp(facts)),
    error: "Calico's operator refuses this with your CNI or dataplane. Remove it.",
  },
  {
    at: `${NETWORK}.bgp`,
    when: (bgp, facts) => bgp === "Enabled" && hasOtherCni(facts) && facts.pools?.length !== 0,
    error: "Calico speaks BGP only when it is the CNI. Remove this.",
  },
  {
    at: `${NETWORK}.linuxDataplane`,
    when: (_, facts) => usesVpp(facts) && (facts.bgp === "Disabled" || hasOtherCni(facts)),
    error: "VPP needs Calico's own CNI, and BGP, which the package turns off. Use Iptables.",
  },
  {
    at: `${NETWORK}.linuxPolicySetupTimeoutSeconds`,
    when: (seconds, facts) => isBelow(0)(seconds) || (isGiven(seconds) && usesVpp(facts)),
    error: "Calico's operator takes 0 or more here, and nothing with VPP. Remove this.",
  },
  {
    at: `${NETWORK}.bpfNetworkBootstrap`,
    when: (bootstrap, { value }) =>
      bootstrap === "Enabled" &&
      (isOther(value("kubernetesServiceEndpoint.host"), "") ||
        isOther(value(`${NETWORK}.linuxDataplane`) ?? "Iptables", "BPF")),
    error: "This needs the BPF dataplane and no kubernetesServiceEndpoint, which the package sets. Remove it.",
  },
  {
    at: autodetections,
    when: (value) => methodsIn(value).length > 1,
    error: (value) => `Calico finds a node's address in one way only. Keep either ${either(methodsIn(value))}.`,
  },
  {
    at: autodetections.map((name) => `${name}.cidrs`),
    when: (cidrs) =>
      Array.isArray(cidrs) &&
      cidrs.some((cidr) => typeof cidr === "string" && !ipv4RangeOf(cidr) && !ipaddr.IPv6.isValidCIDR(cidr)),
    error: "One of these is not a range. Write each like 10.0.0.0/16.",
  },
  {
    at: ["installation.flexVolumePath", "installation.kubeletVolumePluginPath"],
    when: (path) => isOther(path, "", "None") && !String(path).startsWith("/"),
    error: "This is not an absolute path. Give one, or None.",
  },
  {
    at: "installation.nodeUpdateStrategy.type",
    when: (type) => isOther(type, "", "RollingUpdate"),
    error: "Calico's operator takes only RollingUpdate. Remove this.",
  },
  {
    at: "installation.controlPlaneNodeSelector",
    when: (selector) =>
      Object.entries(selector ?? {}).some(
        ([key, os]) => /^(beta\.)?kubernetes\.io\/os$/.test(key) && isOther(os, "linux"),
      ),
    error: "Calico's controllers run on Linux only. Remove the label that selects another system.",
  },
  {
    at: [
      "installation.controlPlaneReplicas",
      ...["installation.logging.cni.logFileMaxCount", "installation.logging.cni.logFileMaxAgeDays"],
    ],
    when: isBelow(1),
    error: "Calico's operator refuses this. Use 1 or more.",
  },
  {
    at: "installation.logging.cni.logFileMaxSize",
    when: (size) => isOneOf(typeof size, "string", "number") && !/^\+?[\d.]*[1-9][\d.]*[KMGTPE]i$/.test(String(size)),
    error: "Calico's operator takes only a size in Ki, Mi or Gi. Write one such as 100Mi.",
  },
  {
    at: "installation.componentResources",
    when: (list) =>
      Array.isArray(list) &&
      list.some((item) => isOther(valueIn(item, "componentName"), "Node", "Typha", "KubeControllers")),
    error: "Calico's operator refuses Windows components here. Give their resources in calicoNodeWindowsDaemonSet.",
  },
  {
    at: "installation.nonPrivileged",
    when: (value, { isAtLeast }) => value === "Enabled" && isAtLeast("3.31.7"),
    error: "Calico has dropped this mode, and its operator refuses it. Remove this.",
  },
  {
    at: "installation.fipsMode",
    when: (mode, { value }) => mode === "Enabled" && value("installation.variant") === "TigeraSecureEnterprise",
    error: "Calico Enterprise has no FIPS mode. Remove this, or installation.variant.",
  },
  {
    at: "installation.azure",
    when: (azure, { value }) => isGiven(azure) && isOther(value("installation.kubernetesProvider") ?? "", "AKS"),
    error: "This is for AKS, which this cluster is not. Remove it.",
  },
  {
    at: "installation.windowsNodes",
    when: (nodes, { value }) => isGiven(nodes) && isOneOf(value(`${NETWORK}.windowsDataplane`), "Disabled", undefined),
    error: "Calico's operator refuses this while windowsDataplane is off. Remove one of them.",
  },
  {
    at: "installation.serviceCIDRs",
    when: (cidrs = [], { cni, runsOnWindows }) =>
      cni === "Calico" && runsOnWindows && Array.isArray(cidrs) && cidrs.length === 0,
    error: "Calico for Windows needs the Services' range. Remove this, and the package gives it.",
  },
  {
    at: ["kubernetesServiceEndpoint.host", "kubernetesServiceEndpoint.port"],
    when: (value, { runsOnWindows }) => runsOnWindows && isOneOf(value, "", undefined),
    error: "Calico for Windows needs the API's address. Remove this, and the package gives it.",
  },
];
