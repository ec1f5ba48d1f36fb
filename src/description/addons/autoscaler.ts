// The cluster-autoscaler's flags. It exits on one that it cannot read, and nothing waits for its pod, so all are checked here.
import { scalarFrom } from "../../kubelet/flag-syntax";
import { bareFlag } from "../../kubelet/flags";
import { hasControlCharacter } from "../../kubelet/scalars";
import { Table } from "../../kubelet/tables";
import { secondsOf } from "../../kubelet/units";
import type { Report } from "../../support/problems";
import { either, nearest, quoted } from "../../support/text";
import { mapValues } from "../../support/values";
import { minorNumberOf } from "../../support/versions";
import { explainType } from "../control-plane/flags";
import type { ClusterSpec } from "../schema";
import ownFlags from "./tables/cluster-autoscaler.json";

/** The flags that every release gets from Kubernetes' libraries for logging and leader election. */
const ofLibraries = {
  v: "Level",
  vmodule: "string",
  stderrthreshold: "string",
  logtostderr: "bool",
  alsologtostderr: "bool",
  "logging-format": "string",
  "log-flush-frequency": "duration",
  "feature-gates": "string",
  "leader-elect": "bool",
  "leader-elect-lease-duration": "duration",
  "leader-elect-renew-deadline": "duration",
  "leader-elect-retry-period": "duration",
};

/** Each flag's type. scripts/autoscaler-flags.ts writes the JSON file. */
const table = new Table<string>({ ...ownFlags, ...mapValues(ofLibraries, (type) => [[0, Infinity, type]]) });

/** The standby service relies on these values. */
export const fixedFlags: Readonly<Record<string, { readonly value: string; readonly because: string }>> = {
  "max-scale-down-parallelism": {
    value: "1",
    because: "Scaling down holds the rollouts' Leases for one node at a time.",
  },
  "scale-down-unready-enabled": {
    value: "false",
    because: "A dead node must not pass for a sleeping one. Use repair.",
  },
  "cordon-node-before-terminating": {
    value: "false",
    because: "After a failure, the autoscaler would lift a cordon that a rollout has set meanwhile.",
  },
  "node-info-cache-expire-time": {
    value: "1m",
    because: "The autoscaler would remember the labels and size that a pool had before it slept.",
  },
};

/** Undefined for a value that is acceptable. */
type Rule = readonly [flags: RegExp, explain: (value: string, minor: number) => string | undefined];

const unless = (isGood: boolean, message: string) => (isGood ? undefined : message);
const isTrue = (value: string) => scalarFrom(value, "bool") === true;

function isRange(text: string): boolean {
  const [, least, most] = /^(\d+):(\d+)$/.exec(text) ?? [];
  return Number(least) <= Number(most);
}

const EXPANDERS = ["random", "most-pods", "least-waste", "least-nodes", "priority", "grpc"];
const SOFT_TAINT =
  "The standby service knows an unneeded node by the autoscaler's soft taint, so no node would ever sleep.";

/** Half of the time for which the service lets the autoscaler choose a node to drain. */
export const LONGEST_SCAN_SECONDS = 15;

const refusals: readonly Rule[] = [
  [
    /^(cloud-(provider|config)|namespace|kubeconfig|kubernetes)$/,
    () => "The package connects the autoscaler to the cluster and to the standby service. Remove this.",
  ],
  [
    /^(nodes|node-group-auto-discovery)$/,
    () => "The node groups are the pools. Set their count and autoscale.minCount instead.",
  ],
  [/^(scheduler-config-file|grpc-expander-cert)$/, () => "The autoscaler's pod has no file of yours. Remove this."],
  [/^max-bulk-soft-taint-count$/, (value) => unless(Number(value) > 0, `${SOFT_TAINT} Use 1 or more.`)],
  [/^max-bulk-soft-taint-time$/, (value) => unless(secondsOf(value) > 0, `${SOFT_TAINT} Use 1s or more.`)],
  [
    /^scan-interval$/,
    (value) =>
      unless(
        secondsOf(value) > 0 && secondsOf(value) <= LONGEST_SCAN_SECONDS,
        `The autoscaler has ${2 * LONGEST_SCAN_SECONDS} s at a time in which to choose a node to drain, and must scan twice in them. Use more than 0s, and at most ${LONGEST_SCAN_SECONDS}s.`,
      ),
  ],
  [
    /^(max-drain|predicate)-parallelism$/,
    (value) => unless(Number(value) > 0, "The autoscaler needs a worker for this. Use 1 or more."),
  ],
  [/^(cores|memory)-total$/, (value) => unless(isRange(value), "Write the least and the most, such as 0:320.")],
  [
    /^gpu-total$/,
    (value) =>
      unless(isRange(value.replace(/^[^:]*:/, "")), "Write a type, the least and the most, such as nvidia-t4:0:8."),
  ],
  [
    /^expander$/,
    (value) =>
      unless(
        value.split(",").every((name, index, all) => EXPANDERS.includes(name) && all.indexOf(name) === index),
        `Use ${either(EXPANDERS)}, or several of them with commas. The standby service knows no prices.`,
      ),
  ],
  [
    /^enable-dynamic-resource-allocation$/,
    (value, minor) =>
      unless(isTrue(value) || minor < 35, "From 1.35, the autoscaler does not start without this. Remove it."),
  ],
];

const doubts: readonly Rule[] = [
  [
    /^(aws-|gce-|clusterapi-|bulk-mig-|regional$)/,
    () => "This has no effect, since it is for another cloud provider. Remove it.",
  ],
  [
    /^scale-down-unready-time$/,
    () => "This has no effect, since a node that is not Ready is never put to sleep. Use repair.",
  ],
  [
    /^max-drain-parallelism$/,
    (value) => unless(Number(value) === 1, "This has no effect, since one node is put to sleep at a time. Remove it."),
  ],
  [
    /^(enable-provisioning-requests|capacity-(buffer-(controller|pod-injection)|quotas)-enabled)$/,
    (value) =>
      unless(
        !isTrue(value),
        "This needs definitions and rights that the add-on does not bring, and the autoscaler may not start without them. Install them, and grant them to its service account.",
      ),
  ],
];

const isScalar = (value: unknown) => ["string", "number", "boolean"].includes(typeof value);

const writtenIn = ({ addons }: ClusterSpec) =>
  Object.entries(addons.standby.autoscalerFlags).filter(([, given]) => given !== undefined && given !== null);

/** A flag's values as text. A boolean flag with no value means true. */
const textsOf = (given: unknown, type: string | undefined) =>
  [given].flat().map((item) => (item === "" && type === "bool" ? "true" : String(item)));

/** The values of the user's flags, by their bare names. */
export const givenFlagsOf = (spec: ClusterSpec): Record<string, string[]> =>
  Object.fromEntries(
    writtenIn(spec).map(([key, given]) => [
      bareFlag(key),
      textsOf(given, table.get(bareFlag(key), spec.kubernetesVersion)),
    ]),
  );

function explainUnknown(name: string, version: string): string {
  const [added, removed] = [table.addedIn(name, version), table.removedIn(name, version)];
  if (added !== undefined) return `The autoscaler gets this flag in 1.${added}. Remove it, or upgrade first.`;
  if (removed !== undefined) return `The autoscaler dropped this flag in 1.${removed}. Remove it.`;
  const meant = nearest(name, table.names(version));
  return `This package knows no flag ${quoted(name)} of the autoscaler, which would not start with one that it lacks. ${meant ? `Did you mean ${meant}?` : "Remove it."}`;
}

function explainShape(name: string, given: unknown, type: string | undefined): string | undefined {
  if (!/^[a-z][a-z0-9-]*$/.test(name)) return "This is not a flag's name. Write it as `name: value`.";
  if (![given].flat().every(isScalar))
    return "A flag takes text, a number, true or false, and no map or output. Give a plain value.";
  if (Array.isArray(given) && type !== undefined && type !== "list")
    return "This flag cannot be repeated. Give one value.";
  const texts = textsOf(given, type);
  if (texts.some(hasControlCharacter)) return "This holds a control character, such as a line break. Remove it.";
  return texts.map((text) => explainType(type ?? "", text)).find(Boolean);
}

function explainFixed(name: string, [text = ""]: readonly string[], type: string | undefined): string | undefined {
  const fixed = Object.hasOwn(fixedFlags, name) ? fixedFlags[name] : undefined;
  const meaningOf = (value: string) => (type === "duration" ? secondsOf(value) : scalarFrom(value, type));
  return (
    fixed &&
    unless(
      meaningOf(text) === meaningOf(fixed.value),
      `The package sets this to ${fixed.value}. ${fixed.because} Remove it.`,
    )
  );
}

export function checkAutoscalerFlags(spec: ClusterSpec, report: Report): void {
  const { kubernetesVersion: version, addons } = spec;
  const seen = new Set<string>();
  for (const [key, given] of writtenIn(spec)) {
    const [name, path] = [bareFlag(key), ["addons", "standby", "autoscalerFlags", key]];
    const type = table.get(name, version);
    const judge = (rules: readonly Rule[]) =>
      rules
        .filter(([flags]) => flags.test(name))
        .flatMap(([, explain]) => textsOf(given, type).map((text) => explain(text, minorNumberOf(version))))
        .find(Boolean);
    const fault =
      unless(!seen.has(name), "This flag is repeated in another spelling. Keep one of them.") ??
      explainShape(name, given, type) ??
      explainFixed(name, textsOf(given, type), type) ??
      judge(refusals);
    seen.add(name);
    const unknown = type === undefined ? explainUnknown(name, version) : undefined;
    // An image of the user's may have other flags than the pinned one.
    const error = fault ?? (addons.standby.autoscalerImage === undefined ? unknown : undefined);
    const doubt = error === undefined ? (unknown ?? judge(doubts)) : undefined;
    if (error !== undefined) report.error(path, error);
    if (doubt !== undefined) report.warn(path, doubt);
  }
  if (seen.has("drain-priority-config") && seen.has("max-graceful-termination-sec")) {
    const [key = ""] = writtenIn(spec).find(([it]) => bareFlag(it) === "drain-priority-config") ?? [];
    report.error(
      ["addons", "standby", "autoscalerFlags", key],
      "The autoscaler does not start with both this and max-graceful-termination-sec. Remove one.",
    );
  }
}
