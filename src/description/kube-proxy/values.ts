// The values that stop kube-proxy, whatever cluster it is in.
import { secondsOf } from "../../kubelet/units";
import type { Values } from "../../support/values";
import { minorNumberOf } from "../../support/versions";
import { addressOf, type Listener, listenerOf } from "../programs/listeners";
import { among, applyRules, between, lasting, must, type Rule, select, textAt, valueAt } from "../programs/rules";
import type { Findings } from "../programs/shapes";

export const modeOf = (config: Values): string => textAt(config, "mode") || "iptables";
export const detectionOf = (config: Values): string => textAt(config, "detectLocalMode") || "ClusterCIDR";

export const defaultListeners = {
  healthzBindAddress: { host: "0.0.0.0", port: 10256 },
  metricsBindAddress: { host: "127.0.0.1", port: 10249 },
};

/** An address without a port gets the default one. */
export function bindingOf(text: string, defaultPort: number): Listener | undefined {
  const listener = addressOf(text) ? { host: text, port: defaultPort } : listenerOf(text);
  return listener && addressOf(listener.host) && listener.port > 0 ? listener : undefined;
}

function isRange(text: string): boolean {
  const [, address = "", length] = /^(.+)\/(\d+)$/.exec(text) ?? [];
  return addressOf(address) !== undefined && Number(length) <= (address.includes(":") ? 128 : 32);
}

function isRangeOrPair(text: string): boolean {
  const ranges = text.split(",");
  return ranges.every(isRange) && new Set(ranges.map((range) => range.includes(":"))).size === ranges.length;
}

const INT32 = 2 ** 31 - 1;
const period = lasting((seconds) => seconds >= 0, "a duration that is not negative");
const timeouts = "conntrack tcpEstablishedTimeout|tcpCloseWaitTimeout|udpTimeout|udpStreamTimeout";

const inEveryMode: readonly Rule[] = [
  [
    "mode",
    (mode) =>
      mode === "kernelspace"
        ? "These settings are for Linux nodes, and Windows nodes always use kernelspace. Remove it."
        : among("iptables", "ipvs", "nftables")(mode),
  ],
  ["detectLocalMode", among("ClusterCIDR", "NodeCIDR", "BridgeInterface", "InterfaceNamePrefix")],
  ["bindAddress", must((text) => addressOf(text) !== undefined, "an IP address without a port, such as 0.0.0.0")],
  [
    "healthzBindAddress|metricsBindAddress",
    must((text) => bindingOf(text, 1) !== undefined, "an IP address with an optional port, such as 0.0.0.0:10249"),
  ],
  ["configSyncPeriod", period],
  ["oomScoreAdj", between(-1000, 1000)],
  ["iptables masqueradeBit", between(0, 31)],
  ["clientConnection burst", between(0, INT32)],
  ["conntrack min", between(0, INT32)],
  // The value is multiplied by the number of cores. With two cores, anything larger overflows the kernel's limit.
  ["conntrack maxPerCore", between(0, 2 ** 30 - 1)],
  // The kernel counts them in 32 bits of ticks, of which a second has 100 to 1,000.
  [timeouts, lasting((seconds) => seconds >= 0 && seconds <= INT32 / 100, "from 0s to 596h")],
  [
    timeouts,
    (text) =>
      secondsOf(text) > INT32 / 1000 && secondsOf(text) <= INT32 / 100
        ? "Many kernels refuse so long a time, and kube-proxy then stops. Use 596h or less."
        : undefined,
    "warn",
  ],
  ["logging format", among("text", "json")],
  ["logging flushFrequency", must((text) => !(secondsOf(text) < 0 || +text < 0), "a duration that is not negative")],
  ["logging verbosity", between(0, INT32)],
  ["logging vmodule * verbosity", between(0, INT32)],
];

/** kube-proxy judges a mode's settings only in that mode. */
const byMode: Readonly<Record<string, readonly Rule[]>> = {
  iptables: [["iptables syncPeriod|minSyncPeriod", period]],
  nftables: [
    ["nftables syncPeriod|minSyncPeriod", period],
    ["nftables masqueradeBit", between(0, 31)],
  ],
  ipvs: [
    ["ipvs syncPeriod|minSyncPeriod|tcpTimeout|tcpFinTimeout|udpTimeout", period],
    ["ipvs scheduler", among(..."rr wrr lc wlc lblc lblcr sh dh mh sed nq fo ovf twos".split(" "))],
  ],
};

function checkSyncPeriods(config: Values, mode: string, findings: Findings): void {
  const given = (name: string) => secondsOf(textAt(config, `${mode} ${name}`));
  const [most, least] = [given("syncPeriod") || 30, given("minSyncPeriod") || (mode === "ipvs" ? 0 : 1)];
  if (most > 0 && least > most) {
    findings.error(
      [mode, given("minSyncPeriod") ? "minSyncPeriod" : "syncPeriod"],
      `minSyncPeriod is ${least}s, and may not exceed syncPeriod, which is ${most}s. Change one of them.`,
    );
  } else if (least > 3600) findings.error([mode, "minSyncPeriod"], "This must be 1h or less.");
}

function checkRanges(config: Values, minor: number, findings: Findings): void {
  const root = { keys: [], value: config };
  const words = minor < 37 ? ["primary"] : ["primary", "localhost", "all"];
  const nodePorts = select(root, "nodePortAddresses *");
  const excluded = modeOf(config) === "ipvs" ? select(root, "ipvs excludeCIDRs *") : [];
  for (const setting of [...nodePorts, ...excluded]) {
    const text = String(setting.value);
    if (isRange(text)) continue;
    if (excluded.includes(setting) || !words.includes(text)) {
      const others = excluded.includes(setting) ? "" : `, or the word ${words.join(" or ")}`;
      findings.error(setting.keys, `This must be a range such as 10.0.0.0/16${others}.`);
    } else if (nodePorts.some((other) => other !== setting && (minor < 37 || other.value === text))) {
      findings.error(setting.keys, `This word must be ${minor < 37 ? "the only item" : "listed once"}. Remove one.`);
    }
  }
}

function checkDetection(config: Values, findings: Findings): void {
  const detection = detectionOf(config);
  if (detection === "ClusterCIDR") {
    const expected = "a range such as 10.244.0.0/16. Remove it, and it follows network.podCidr";
    applyRules({ keys: [], value: config }, [["clusterCIDR", must(isRangeOrPair, expected)]], findings);
  }
  const field = { BridgeInterface: "bridgeInterface", InterfaceNamePrefix: "interfaceNamePrefix" }[detection];
  if (field === undefined) return;
  const name = textAt(config, `detectLocal ${field}`);
  // A wildcard follows a prefix.
  const longest = field === "bridgeInterface" ? 15 : 14;
  if (name === "") {
    findings.error(["detectLocalMode"], `${detection} needs detectLocal.${field}. Add it.`);
  } else if (name.length > longest) {
    findings.error(
      ["detectLocal", field],
      `Linux has no interface with so long a name. Use up to ${longest} characters.`,
    );
  }
}

function checkLogModules(config: Values, findings: Findings): void {
  for (const { keys, value } of select({ keys: [], value: config }, "logging vmodule *")) {
    if (valueAt(config, "logging format") === "json") {
      findings.error(["logging", "vmodule"], "This works only with the text format. Remove it, or logging.format.");
    } else if (!/^[^=,]+$/.test(textAt(value, "filePattern"))) {
      findings.error([...keys, "filePattern"], "Give a pattern of file names, without = or a comma.");
    }
  }
}

export function checkValues(config: Values, kubernetesVersion: string, findings: Findings): void {
  const minor = minorNumberOf(kubernetesVersion);
  const previous = `1.${minor - 1}`;
  const hidden: Rule = [
    "showHiddenMetricsForVersion",
    must((text) => text === previous, `"${previous}", the minor before`),
  ];
  const [mode, rules] = Object.entries(byMode).find(([name]) => name === modeOf(config)) ?? [];
  applyRules({ keys: [], value: config }, [...inEveryMode, hidden, ...(rules ?? [])], findings);
  if (mode !== undefined) checkSyncPeriods(config, mode, findings);
  checkRanges(config, minor, findings);
  checkDetection(config, findings);
  checkLogModules(config, findings);
}
