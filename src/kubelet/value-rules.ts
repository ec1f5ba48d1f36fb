// What single values must look like, beyond their types. Names are dotted as in the field table, or are flags.
import { isIP } from "node:net";
import { either, nearest, quoted } from "../support/text";
import { tableMinorOf, tables } from "./tables";
import { amountOf, percentOf, secondsOf } from "./units";

/** Returns a description of the valid values if this one is invalid. */
type Rule = (text: string, version: string) => string | undefined;

const must =
  (holds: (text: string) => boolean, expected: string): Rule =>
  (text) =>
    holds(text) ? undefined : expected;

const between = (low: number, high: number) => must((text) => +text >= low && +text <= high, `from ${low} to ${high}`);
const atLeast = (low: number) => must((text) => +text >= low, `${low} or more`);
const lasting = (holds: (seconds: number) => boolean, expected: string) =>
  must((text) => holds(secondsOf(text)), expected);

/** In the configuration file, an empty string asks for the kubelet's default. */
const orEmpty =
  (rule: Rule): Rule =>
  (text, version) =>
    text === "" ? undefined : rule(text, version);

const period = lasting((seconds) => seconds >= 0, "a duration that is not negative, such as 1m30s");
const shutdownPeriod = lasting((seconds) => seconds === 0 || seconds >= 1, "0s, or 1s or more");
const threshold = must(
  (text) => amountOf(text) > 0 || percentOf(text) <= 100,
  "a positive quantity such as 500Mi, or a percentage up to 100% (0% turns the signal off)",
);

function isCpuList(text: string): boolean {
  return text.split(",").every((range) => {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(range) ?? [];
    return Number(first) <= Number(last);
  });
}

/** Only an absolute path must be clean already. The kubelet cleans a relative one as it resolves it. */
function isCleanPath(text: string): boolean {
  if (!/^([A-Za-z]:|[\\/])/.test(text)) return /^[ -~]+$/.test(text);
  const [root, ...names] = text.split(/[\\/]/);
  const plain = names.length > 0 && names.every((name) => !["", ".", ".."].includes(name));
  return /^([A-Za-z]:)?$/.test(root ?? "") && plain && /^[ -~]+$/.test(text);
}

const isGrpcTarget = (text: string) =>
  /^(unix(-abstract)?:\/\/.*|(dns:\/\/)?([^\s/:]*|\[.*\])(:\d*)?(\/(?!\/).*)?)$/.test(text);

/** P-256, P-384, P-521 and X25519, then the three that are paired with ML-KEM. */
const curves = [23, 24, 25, 29, 4587, 4588, 4589];

const namespacedSysctl = /^(kernel[./](sem$|shm|msg|(domain|host)name$)|(fs[./]mqueue|net|user)[./])[\w./-]*\*?$/;

const each = (rule: Rule, ...names: string[]) => names.map((name) => [name, rule] as const);

const rules = new Map<string, Rule>([
  ...each(atLeast(0), "maxPods", "podsPerCore", "maxOpenFiles", "nodeLeaseDurationSeconds"),
  ...each(atLeast(0), "eventBurst", "eventRecordQPS", "kubeAPIBurst", "kubeAPIQPS", "registryBurst", "registryPullQPS"),
  ...each(atLeast(-1), "nodeStatusMaxImages"),
  ...each(atLeast(1), "maxParallelImagePulls", "containerLogMaxWorkers"),
  ...each(atLeast(2), "containerLogMaxFiles"),
  ...each(between(0, 100), "imageGCHighThresholdPercent", "imageGCLowThresholdPercent"),
  ...each(between(0, 31), "iptablesDropBit", "iptablesMasqueradeBit"),
  ...each(between(0, 65535), "readOnlyPort"),
  ...each(between(-1000, 1000), "oomScoreAdj"),
  ...each(between(0, 1e6), "tracing.samplingRatePerMillion"),
  ...each(between(0, 2 ** 31 - 1), "logging.verbosity", "logging.vmodule.*.verbosity"),
  ...each(period, "imageMinimumGCAge", "imageMaximumGCAge", "evictionSoftGracePeriod.*", "runtimeRequestTimeout"),
  ["--minimum-container-ttl-duration", period],
  ...each(period, "syncFrequency", "fileCheckFrequency"),
  ...each(shutdownPeriod, "shutdownGracePeriod", "shutdownGracePeriodCriticalPods"),
  ...each(threshold, "evictionHard.*", "evictionSoft.*"),
  [
    "containerLogMaxSize",
    orEmpty(must((text) => !Number.isNaN(amountOf(text)), "a quantity such as 10Mi, or -1 for no rotation")),
  ],
  ["containerLogMonitorInterval", lasting((seconds) => seconds >= 3, "3s or more")],
  ["cpuCFSQuotaPeriod", lasting((seconds) => seconds >= 0.001 && seconds <= 1, "from 1ms to 1s")],
  ["crashLoopBackOff.maxContainerRestartPeriod", lasting((seconds) => seconds >= 1 && seconds <= 300, "from 1s to 5m")],
  [
    "evictionMinimumReclaim.*",
    must((text) => amountOf(text) >= 0 || percentOf(text) > 0, "a quantity or a percentage above 0%"),
  ],
  ["qosReserved.*", must((text) => /^(100|\d\d?)%$/.test(text), "a whole percentage up to 100%")],
  ["reservedMemory.*.limits.*", must((text) => amountOf(text) > 0, "a positive quantity, such as 1Gi")],
  ["memoryThrottlingFactor", must((text) => +text > 0 && +text <= 1, "above 0 and at most 1")],
  [
    "userNamespaces.idsPerPod",
    must((text) => +text > 0 && +text < 2 ** 32 && +text % 65536 === 0, "a multiple of 65536 below 2^32"),
  ],
  [
    "allowedUnsafeSysctls.*",
    must(
      (text) => namespacedSysctl.test(text),
      "a sysctl that pods have their own copy of, such as net.* or kernel.shm*",
    ),
  ],
  ["tlsCurvePreferences.*", must((text) => curves.includes(+text), `the number of a curve: ${either(curves)}`)],
  ["tracing.endpoint", must(isGrpcTarget, "a host and port such as localhost:4317, or a unix:// address")],
  ["address", orEmpty(must((text) => isIP(text) !== 0, "an IP address"))],
  ["reservedSystemCPUs", orEmpty(must(isCpuList, "a list of CPUs, such as 0-1,4"))],
  ["podLogsDir", orEmpty(must(isCleanPath, "an ASCII path with no trailing separator, . or .."))],
  ["logging.vmodule.*.filePattern", must((text) => /^[^=,]+$/.test(text), "a file pattern with no = or comma")],
  [
    "showHiddenMetricsForVersion",
    orEmpty((text, version) => {
      const previous = `1.${tableMinorOf(version) - 1}`;
      return text === previous ? undefined : `the previous minor, "${previous}"`;
    }),
  ],
]);

export const hasRule = (name: string): boolean => rules.has(name);

export const expectationOf = (name: string, text: string, version: string) => rules.get(name)?.(text, version);

const signals = [
  ...["memory", "allocatableMemory", "pid"].map((resource) => `${resource}.available`),
  ...["nodefs", "imagefs", "containerfs"].flatMap((disk) => [`${disk}.available`, `${disk}.inodesFree`]),
];
const resources = ["cpu", "memory", "ephemeral-storage", "pid"];
const reservations = ["system-reserved", "kube-reserved"].flatMap((name) => [name, `${name}-compressible`]);
const priorities = ["IDLE", "BELOW_NORMAL", "NORMAL", "ABOVE_NORMAL", "HIGH", "REALTIME"];

/** The words that a value may be, or for a map, that its keys may be. */
const choices = new Map(
  Object.entries({
    evictionHard: signals,
    evictionSoft: signals,
    evictionSoftGracePeriod: signals,
    evictionMinimumReclaim: signals,
    systemReserved: resources,
    kubeReserved: resources,
    qosReserved: ["memory"],
    cpuManagerPolicyOptions: [
      "full-pcpus-only",
      "distribute-cpus-across-numa",
      "distribute-cpus-across-cores",
      "align-by-socket",
      "strict-cpu-reservation",
      "prefer-align-cpus-by-uncorecache",
    ],
    topologyManagerPolicyOptions: ["prefer-closest-numa-nodes", "max-allowable-numa-nodes"],
    "enforceNodeAllocatable.*": ["none", "pods", ...reservations],
    hairpinMode: ["", "promiscuous-bridge", "hairpin-veth", "none"],
    cpuManagerPolicy: ["", "none", "static"],
    memoryManagerPolicy: ["", "None", "Static", "BestEffort"],
    topologyManagerPolicy: ["", "none", "best-effort", "restricted", "single-numa-node"],
    topologyManagerScope: ["", "container", "pod"],
    memoryReservationPolicy: ["", "None", "TieredReservation"],
    "memorySwap.swapBehavior": ["", "NoSwap", "LimitedSwap"],
    configMapAndSecretChangeDetectionStrategy: ["", "Get", "Cache", "Watch"],
    imagePullCredentialsVerificationPolicy: [
      "",
      "NeverVerify",
      "NeverVerifyPreloadedImages",
      "NeverVerifyAllowlistedImages",
      "AlwaysVerify",
    ],
    tlsMinVersion: ["", "VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"],
    "logging.format": ["", "text", "json"],
    "--windows-priorityclass": priorities.map((priority) => `${priority}_PRIORITY_CLASS`),
  }),
);

/** Why a word is not among those that `name` takes, if it has a fixed set. */
export function explainChoice(name: string, word: string, version: string): string | undefined {
  const known = name === "tlsCipherSuites.*" ? tables.cipher.names(version) : choices.get(name);
  if (known === undefined || known.includes(word)) return undefined;
  const offered = known.filter((choice) => choice !== "");
  const meant = nearest(word, offered);
  const fix = meant === undefined ? `Use ${either(offered)}.` : `Did you mean ${meant}?`;
  return `${name.replace(/\.\*$/, "")} does not take ${quoted(word)}. ${fix}`;
}
