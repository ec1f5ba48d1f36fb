// A report for people. Each line starts with a word or a mark of ours, and never with the user's text.
import { printable } from "../description/file/problems";
import { groupBy } from "../support/group-by";
import { nameRanges } from "./name-ranges";
import { renewalWords, restoreLines } from "./recovery";
import { summaryOf, weightOf } from "./summary";
import {
  actions,
  resourceActions,
  type Batch,
  type ClusterReport,
  type NodeChange,
  type Range,
  type ResourceChange,
  type Stage,
} from "./types";

/** The most that a report shows of each list. What is left out is counted. */
export interface Brevity {
  readonly entries: number;
  readonly reasons: number;
  readonly ranges: number;
}

const IN_FULL: Brevity = { entries: Infinity, reasons: Infinity, ranges: Infinity };

/** As a highlighter of diffs colours them. */
const marks = { add: "+", remove: "-", replace: "!", upgrade: "!", reconfigure: "~", update: "~", none: " " } as const;

function atMost<T>(items: readonly T[], most: number, indent: string, show: (item: T) => string | string[]): string[] {
  const shown = items.slice(0, most).flatMap(show);
  return items.length > most ? [...shown, `${indent}… and ${items.length - most} more`] : shown;
}

const ranges = (names: readonly string[], brevity: Brevity): string => nameRanges(names, brevity.ranges);

/** The nodes of one pool that have the same action. A reason that only some have names them. */
function nodeGroup(nodes: readonly NodeChange[], brevity: Brevity): string[] {
  const [first] = nodes;
  if (first === undefined) return [];
  const names = (some: readonly { name: string }[]) =>
    ranges(
      some.map(({ name }) => name),
      brevity,
    );
  const given = nodes.flatMap(({ name, reasons }) => reasons.map((reason) => ({ name, reason })));
  const reasons = [...groupBy(given, ({ reason }) => reason)].sort(([, a], [, b]) => b.length - a.length);
  return [
    `${marks[first.action]} ${first.action} ${names(nodes)} (${first.pool}${first.drained ? ", drained" : ""})`,
    ...atMost(reasons, brevity.reasons, "    ", ([reason, some]) => {
      return `    ${reason}${some.length < nodes.length ? ` (on ${names(some)})` : ""}`;
    }),
  ];
}

function nodeLines({ nodes }: ClusterReport, brevity: Brevity): string[] {
  const gravestFirst = actions.flatMap((action) => nodes.filter((node) => node.action === action));
  const groups = groupBy(gravestFirst, ({ action, pool }) => `${action} ${pool}`);
  return atMost([...groups.values()], brevity.entries, "  ", (group) => nodeGroup(group, brevity));
}

/** The changes that share an action and a key, the gravest first. */
function resourceLines(
  changes: readonly ResourceChange[],
  brevity: Brevity,
  keyOf: (change: ResourceChange) => string,
  list: (some: readonly ResourceChange[]) => string,
  enclose = (text: string) => text,
): string[] {
  const gravestFirst = resourceActions.flatMap((action) =>
    changes
      .filter((change) => weightOf(change) === action)
      .sort((a, b) => Number("warning" in b) - Number("warning" in a)),
  );
  const groups = groupBy(gravestFirst, (it) => `${marks[weightOf(it)]} ${it.action} ${keyOf(it)}`);
  return atMost([...groups], brevity.entries, "  ", ([heading, some]) => {
    const given = some.flatMap((change) => change.reasons.map((reason) => ({ change, reason })));
    const reasons = [...groupBy(given, ({ reason }) => reason)];
    const whose = (those: typeof given) =>
      those.length < some.length ? ` (in ${list(those.map(({ change }) => change))})` : "";
    return [
      `${heading} ${enclose(list(some))}${some[0]?.routine ? " (routine)" : ""}`,
      ...new Set(some.flatMap(({ warning }) => (warning === undefined ? [] : `    Warning: ${warning}`))),
      ...atMost(reasons, brevity.reasons, "    ", ([reason, those]) => `    ${reason}${whose(those)}`),
    ];
  });
}

const addonLines = ({ addons }: ClusterReport, brevity: Brevity): string[] =>
  resourceLines(
    addons,
    brevity,
    ({ name }) => name,
    (some) => some.map(({ kind }) => kind).join(", "),
    (kinds) => `(${kinds})`,
  );

function otherLines({ otherResources = [] }: ClusterReport, brevity: Brevity): string[] {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const names = (some: readonly ResourceChange[]) => ranges(some.map(({ name }) => name).sort(compare), brevity);
  return resourceLines(otherResources, brevity, ({ kind }) => kind, names);
}

/** Empty for a single node. */
export const paceOf = ({ nodes, atOnce }: Batch): string =>
  nodes.length === 1 ? "" : atOnce >= nodes.length ? "together" : `${atOnce} at a time`;

export const stageTitle = (stage: Stage["stage"], { restore }: ClusterReport): string =>
  ({
    masters: restore ? "Masters, once all the old ones are deleted" : "Masters",
    successors: "Successors",
    agents: "Agents",
    addons: "Add-ons",
    removals: "Removals",
  })[stage];

function rolloutLines(report: ClusterReport, brevity: Brevity): string[] {
  const { rollout, nodes: all } = report;
  const successors = new Map(all.map(({ name, successor }) => [name, successor]));
  // A batch lists the old nodes. Only a preview knows which of its two names a successor takes.
  const newcomers = ({ nodes }: Batch) => {
    const names = nodes.flatMap((name) => successors.get(name) ?? []);
    return names.length > 0 ? ranges(names, brevity) : `${nodes.length} new ${nodes.length === 1 ? "node" : "nodes"}`;
  };
  const pace = (batch: Batch, stage: Stage["stage"]) =>
    [(stage === "successors" ? `${newcomers(batch)} beside ` : "") + ranges(batch.nodes, brevity), paceOf(batch)]
      .filter(Boolean)
      .join(", ");
  const stageLines = ({ stage, batches, mostOut }: Stage, index: number): string[] => {
    const title = `  ${index + 1}. ${stageTitle(stage, report)}`;
    if (batches.length < 2) return [[title, ...batches.map((batch) => pace(batch, stage))].join(": ")];
    const cap = mostOut > 0 ? `, with at most ${mostOut} out of service` : "";
    return [
      `${title}${cap}:`,
      ...atMost(batches, brevity.entries, "       ", (batch) => `       ${pace(batch, stage)}`),
    ];
  };
  return rollout.flatMap(stageLines);
}

function scalingLines({ autoscale = [] }: ClusterReport, brevity: Brevity): string[] {
  const written = (range?: Range) => (range ? `${range.minCount} to ${range.count} nodes awake` : "off");
  return atMost(autoscale, brevity.entries, "  ", ({ pool, before, after }) => {
    const [old, now] = [written(before), written(after)];
    return old === now ? `  ${pool}: ${now}` : `~ ${pool}: ${old} → ${now}`;
  });
}

function capacityLines({ capacity, autoscale = [], etcd, nodes, restore }: ClusterReport, brevity: Brevity): string[] {
  if (nodes.every(({ action }) => action === "none" || action === "add")) return [];
  const scalings = new Map(autoscale.map((scaling) => [scaling.pool, scaling]));
  const touched = new Set(nodes.filter(({ action }) => action !== "none" && action !== "add").map(({ pool }) => pool));
  const reduced = capacity
    .filter(({ pool, before, least, peak }) => touched.has(pool) && (least < before || peak))
    .sort((a, b) => a.least - b.least);
  const pools = atMost(reduced, brevity.entries, "  ", ({ pool, before, least, after, peak }) => {
    const end = after === before ? "" : `, and ${after} at the end`;
    const atPeak = peak ? `, with ${peak} machines at the peak` : "";
    const asleep = scalings.has(pool) ? ", if all that may sleep do" : "";
    return `${least === 0 ? "!" : " "} ${pool}: ${least} of ${before}${asleep}${end}${atPeak}`;
  });
  if (restore) return [...pools, "! etcd is rebuilt from the snapshot, and the API is down meanwhile"];
  if (!etcd) return pools;
  if (etcd.members === 0) return [...pools, "! etcd is deleted, with all that it holds"];
  const state = `etcd: ${etcd.up} of ${etcd.members}, and its quorum is ${etcd.needed}`;
  return [...pools, etcd.up < etcd.needed ? `! ${state}, so the API may be down meanwhile` : `  ${state}`];
}

export function reportLines(report: ClusterReport, brevity = IN_FULL): string[] {
  const list = (items: readonly string[] = []) => atMost(items, brevity.entries, "  ", (item) => `  ${item}`);
  const sections = {
    RESTORE: report.restore ? restoreLines(report.restore) : [],
    Keys: (report.renewals ?? []).flatMap((renewal) => renewalWords[renewal].lines),
    Nodes: nodeLines(report, brevity),
    "Add-ons": addonLines(report, brevity),
    "Other resources": otherLines(report, brevity),
    Autoscale: scalingLines(report, brevity),
    Rollout: rolloutLines(report, brevity),
    "Least in service": capacityLines(report, brevity),
    Edits: list(report.edits),
    Notes: list(report.notes),
  };
  const body = Object.entries(sections).flatMap(([title, lines]) => (lines.length > 0 ? ["", title, ...lines] : []));
  return [`Changes to ${report.name}: ${summaryOf([report])}`, ...body].map(printable);
}

export const NO_CLUSTER = "The preview changes no cluster of this package.";

export const asText = (reports: readonly ClusterReport[]): string =>
  reports.map((report) => reportLines(report).join("\n")).join("\n\n") || NO_CLUSTER;
