// The values that Calico's operator takes, and that do not fit the cluster that this package builds.
import { holds, overlap, rangeOf } from "../../description/network";
import type { Os } from "../../support/node-paths";
import { isRecord, type Values } from "../../support/values";
import { scalarsOf } from "../charts";
import { type IpPool, ipv4RangeOf, POOLS, servesPods } from "./pools";
import { type Facts, hasOtherCni, isOneOf, isOther, type Rule } from "./rule";
import { AUTODETECTION, methodsIn, valueIn, VXLAN_OVERHEAD_BYTES } from "./values";

const NETWORK = "installation.calicoNetwork";
const FELIX = "defaultFelixConfiguration";

const servesWindows = ({ hasWindows, cni }: Facts) => hasWindows && cni === "Calico";

const usesVxlan = ({ pools }: Facts) => pools?.some(({ encapsulation }) => encapsulation.startsWith("VXLAN")) === true;

const largestMtu = ({ spec }: Facts) => spec.platform.addons.underlayMtu - VXLAN_OVERHEAD_BYTES;

const felixIsSet = ({ value }: Facts) => value(`${FELIX}.enabled`) === true;

const toleratesNotReady = ({ key, operator, effect }: Values) =>
  (key ? key === "node.kubernetes.io/not-ready" : operator === "Exists") && (!effect || effect === "NoSchedule");

const isForLinux = ({ nodeSelector }: IpPool) =>
  /^\s*kubernetes\.io\/os\s*(==\s*['"]linux|!=\s*['"]windows)['"]\s*$/.test(nodeSelector);

/** True if the list of ranges is known, and no range in it passes the test. */
const hasNoRange = (list: unknown, passes: (range: ReturnType<typeof rangeOf>) => boolean) =>
  Array.isArray(list) &&
  list.length > 0 &&
  list.every((cidr) => typeof cidr === "string" && ![ipv4RangeOf(cidr)].some((range) => range && passes(range)));

/** Whether Calico's plugin goes where containerd looks by default, and the user has not told containerd otherwise. */
const containerdLooksAsUsual = ({ spec, cni, hasWindows }: Facts, os: Os) =>
  cni === "Calico" &&
  (os === "linux" || hasWindows) &&
  !scalarsOf(spec.containerd[os]).some(([name]) => /\.cni\.(bin|conf)_dir/.test(name));

const folderRules = (
  [
    ["linux", "cni.binDir", "/opt/cni/bin", ["GKE"]],
    ["linux", "cni.confDir", "/etc/cni/net.d", []],
    ["windows", "windowsNodes.cniBinDir", "/opt/cni/bin", ["AKS", "EKS"]],
    ["windows", "windowsNodes.cniConfigDir", "/etc/cni/net.d", ["AKS", "EKS"]],
  ] as const
).flatMap(([os, field, usual, movedBy]): Rule<unknown>[] => {
  const asOnLinux = (folder: string) => folder.replaceAll("\\", "/").replace(/^c:|\/+$/gi, "");
  return [
    {
      at: `installation.${field}`,
      when: (folder, facts) =>
        isOther(folder, "") && asOnLinux(String(folder)).toLowerCase() !== usual && containerdLooksAsUsual(facts, os),
      error: `containerd looks in ${usual}, so no ${os === "linux" ? "Linux" : "Windows"} node would become Ready. Remove this.`,
    },
    {
      at: "installation.kubernetesProvider",
      when: (provider, facts) =>
        isOneOf(provider, ...movedBy) && !facts.value(`installation.${field}`) && containerdLooksAsUsual(facts, os),
      error: "For this provider, Calico installs its plugin where containerd does not look. Remove this.",
    },
  ];
});

export const clusterRules: readonly Rule<unknown>[] = [
  ...folderRules,
  {
    at: "installation.kubernetesProvider",
    when: (provider) => provider === "OpenShift",
    error: "Calico's operator would wait for OpenShift's own API. Remove this.",
  },
  {
    at: "installation.kubernetesProvider",
    when: (provider, { value, spec }) =>
      provider === "AKS" &&
      !value("installation.typhaAffinity") &&
      !value("installation.typhaDeployment.spec.template.spec.affinity") &&
      ![spec.controlPlane, ...Object.values(spec.pools)].some(({ labels }) => "kubernetes.azure.com/cluster" in labels),
    error: "Calico would run Typha only on AKS's own nodes, and this cluster has none. Remove this.",
  },
  {
    at: "tigeraOperator.version",
    when: (version) => isOther(version, ""),
    warn: "The operator's release decides Calico's, and one that is named here is not checked for a downgrade. Set addons.calico.version instead.",
  },
  {
    at: "tolerations",
    when: (list) => Array.isArray(list) && list.every(isRecord) && !list.some(toleratesNotReady),
    warn: "This replaces the operator's own list, and no node is Ready before it runs, so a new cluster would get no network. Add { operator: Exists, effect: NoSchedule }.",
  },
  {
    at: POOLS,
    when: (_, facts) =>
      servesWindows(facts) && !!facts.pools?.some(servesPods) && facts.pools.filter(servesPods).every(isForLinux),
    warn: "No pool selects the Windows nodes, so their pods get no address. Add one for them, with VXLAN.",
  },
  {
    at: "installation.variant",
    when: (variant) => variant === "TigeraSecureEnterprise",
    warn: "This chart lacks the definitions and the licence that Calico Enterprise waits for. Remove this.",
  },
  {
    at: "installation.cni.type",
    when: (_, facts) => hasOtherCni(facts),
    warn: "Calico then only enforces policies, and nodes are not Ready until you install that CNI. Use Calico.",
  },
  {
    at: POOLS,
    when: (_, { ipam, pools }) => ipam === "Calico" && pools?.some(servesPods) === false,
    warn: "None of these pools gives pods an address, so they wait until you create one. Add a pool for Workload.",
  },
  {
    at: POOLS,
    when: (_, facts) => usesVxlan(facts) && !facts.pools?.some(({ allowedUses }) => allowedUses.includes("Tunnel")),
    warn: "A Linux node needs an address for its end of the VXLAN tunnel. Add Tunnel to a pool's allowedUses.",
  },
  {
    at: `${NETWORK}.windowsDataplane`,
    when: (dataplane, facts) => isOneOf(dataplane, "Disabled", undefined) && servesWindows(facts),
    error: "The Windows nodes would have no pod network, and never become Ready. Remove this.",
  },
  {
    at: `${NETWORK}.bgp`,
    when: (_, facts) => facts.bgp === "Enabled" && servesWindows(facts) && facts.pools?.[0]?.encapsulation === "VXLAN",
    error: "With BGP on, Windows nodes do not use VXLAN, and cannot reach the Linux nodes' pods. Remove this.",
  },
  {
    at: "apiServer.enabled",
    when: (enabled, facts) => !enabled && servesWindows(facts) && facts.ipam === "Calico",
    error: "Calico's operator needs this server before it starts Calico on Windows. Remove this.",
  },
  {
    at: "installation.serviceCIDRs",
    when: (cidrs, facts) =>
      servesWindows(facts) && hasNoRange(cidrs, (range) => overlap(range, rangeOf(facts.spec.network.serviceCidr))),
    error: (_, { spec }) =>
      `Windows pods would reach no Service, since this lacks network.serviceCidr, ${spec.network.serviceCidr}. Remove this, and the package gives it.`,
  },
  {
    at: "installation.serviceCIDRs",
    when: (cidrs, { spec }) => hasNoRange(cidrs, (range) => holds(range, rangeOf(spec.network.serviceCidr))),
    warn: "Windows pods reach only the Services in these ranges. Remove this, and the package gives network.serviceCidr.",
  },
  {
    at: "kubernetesServiceEndpoint.port",
    when: (port, { spec }) =>
      isOneOf(typeof port, "string", "number") &&
      !isOneOf(String(port), "6443", "") &&
      valueIn(spec.addons.calico.values, "kubernetesServiceEndpoint.host") === undefined,
    error: "The cluster's API answers on port 6443. Remove this.",
  },
  {
    at: `${NETWORK}.mtu`,
    when: (mtu) => typeof mtu === "number" && mtu !== 0 && mtu < 68,
    error: "No IPv4 link has packets this small. Remove this, and the package gives what fits.",
  },
  {
    at: `${NETWORK}.mtu`,
    when: (mtu, facts) => typeof mtu === "number" && usesVxlan(facts) && mtu > largestMtu(facts),
    warn: (_, facts) =>
      `VXLAN adds ${VXLAN_OVERHEAD_BYTES} bytes, and larger packets may be split or lost between nodes on ${facts.spec.platform.title}. Use ${largestMtu(facts)} or less.`,
  },
  {
    at: `${NETWORK}.linuxDataplane`,
    when: (dataplane, { hasWindows }) => dataplane === "VPP" || (dataplane === "BPF" && hasWindows),
    warn: (dataplane) =>
      `${dataplane === "VPP" ? "The package does not install VPP" : "Calico does not support BPF beside Windows nodes"}. Use Iptables.`,
  },
  {
    at: `${NETWORK}.linuxDataplane`,
    when: (dataplane, { spec }) => dataplane === "Nftables" && spec.kubeProxy.config.mode !== "nftables",
    warn: "Calico needs kube-proxy to use nftables too. Set kubeProxy.config.mode to nftables.",
  },
  {
    at: AUTODETECTION,
    when: (autodetection, { spec }) => {
      const [ofPlatform] = methodsIn(valueIn(spec.platform.addons.calicoValues, AUTODETECTION));
      return ofPlatform !== undefined && isRecord(autodetection) && !autodetection[ofPlatform];
    },
    warn: "This takes the place of the package's way, which never picks an address that moves between masters. Remove it.",
  },
  {
    at: `${AUTODETECTION}.cidrs`,
    when: (cidrs, { spec }) => hasNoRange(cidrs, (range) => overlap(range, rangeOf(spec.network.nodeCidr))),
    warn: "Calico stops on a node that has no address in these ranges. Give network.nodeCidr.",
  },
  {
    at: ["installation.registry", "tigeraOperator.registry"],
    when: (registry) => typeof registry === "string" && /:\/\/|[\s@]/.test(registry),
    error: "This starts the names of images. Give a host and a path, with no scheme or account, such as quay.io.",
  },
  {
    at: "whisker.enabled",
    when: (enabled, { value }) => enabled === true && !value("goldmane.enabled"),
    warn: "Whisker shows Goldmane's flows, and does not start without it. Set goldmane.enabled to true.",
  },
  {
    at: FELIX,
    when: (felix, { value }) =>
      isRecord(felix) && !value(`${FELIX}.enabled`) && !("enabled" in felix) && Object.keys(felix).length > 0,
    warn: "The chart ignores these settings unless they are turned on. Add enabled: true.",
  },
  {
    at: `${FELIX}.vxlanPort`,
    when: (port, facts) => felixIsSet(facts) && servesWindows(facts) && typeof port === "number" && port !== 4789,
    error: "Windows has VXLAN on port 4789 only. Remove this.",
  },
  {
    at: `${FELIX}.vxlanVNI`,
    when: (id, facts) => felixIsSet(facts) && servesWindows(facts) && typeof id === "number" && id < 4096,
    error: "Windows refuses a VXLAN network below 4096. Use that or more.",
  },
  {
    at: `${FELIX}.vxlanEnabled`,
    when: (enabled, facts) => felixIsSet(facts) && enabled === false && usesVxlan(facts),
    error: "The pools use VXLAN, so pods on different nodes could not reach each other. Remove this.",
  },
];
