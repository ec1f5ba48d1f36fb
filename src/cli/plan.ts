import type { ClusterSpec } from "../description";
import { nodeCountOf, usesStandby } from "../description/addons/standby";
import type { NodePlan } from "../plan/types";
import { usageOf } from "../plan/usage";
import { digestOf } from "../support/digest";
import { isRecord, mapValues, sortedEntries } from "../support/values";
import type { PlannedResource } from "./dry-run";
import { asRemarks, counted, problemsAsJson, table, type Outcome } from "./output";
import { notesOf, readSource, type SourceOptions } from "./source";
import { clusterPicture } from "./plan-picture";
import { usageSections } from "./plan-usage";

export interface PlanOptions extends SourceOptions {
  /** List every node, however many there are. */
  readonly nodes?: boolean;
  /** Print only a picture. */
  readonly mermaid?: boolean;
}

/** More would push the totals far off the screen. */
const MAX_LISTED_NODES = 40;

function nodeTable(nodes: readonly NodePlan[], options: PlanOptions): string {
  if (nodes.length > MAX_LISTED_NODES && !options.nodes)
    return `Add --nodes to list each of the ${nodes.length} nodes with its version, zone and address.`;
  const rows = nodes.map(({ name, pool, kubernetesVersion, os, windows, zone, address }) => [
    name,
    pool,
    kubernetesVersion,
    windows ? `${os} ${windows.version}` : os,
    zone ?? "-",
    address ?? "-",
  ]);
  return table([["NODE", "POOL", "VERSION", "OS", "ZONE", "ADDRESS"], ...rows]);
}

/** Each pool's fewest and most nodes that are awake. */
const poolsOf = ({ pools }: ClusterSpec) =>
  sortedEntries(pools).map(([name, pool]) => ({
    name,
    minCount: pool.autoscale?.minCount ?? nodeCountOf(pool),
    count: nodeCountOf(pool),
    autoscale: pool.autoscale !== undefined,
    repair: pool.repair?.enabled === true,
  }));

function poolTable(spec: ClusterSpec): string | undefined {
  if (!Object.values(spec.pools).some(usesStandby)) return undefined;
  const rows = poolsOf(spec).map(({ name, minCount, count, autoscale, repair }) => [
    name,
    autoscale ? `${minCount} to ${count}` : String(count),
    repair ? "on" : "off",
  ]);
  return table([["POOL", "AWAKE", "REPAIR"], ...rows]);
}

/** The kubelet settings that the user chose, once for each pool. */
function kubeletTable(nodes: readonly NodePlan[]): string | undefined {
  const pools = new Map(nodes.map(({ pool, kubelet }) => [pool, kubelet]));
  const rows = [...pools].flatMap(([pool, { config, flags, sources }]) =>
    sortedEntries(sources)
      .filter(([, source]) => source === "cluster" || source === "pool")
      .map(([setting, source]) => [pool, setting, source, settingText(setting, config, flags)]),
  );
  return rows.length > 0 ? table([["POOL", "KUBELET SETTING", "FROM", "VALUE"], ...rows]) : undefined;
}

/** A field's value by its dotted name, in which a key may itself hold dots, as `evictionHard.memory.available`. */
function fieldAt(value: unknown, name: string): unknown {
  if (!isRecord(value)) return undefined;
  const [head = "", ...rest] = name.split(".");
  return value[name] ?? fieldAt(value[head], rest.join("."));
}

function settingText(setting: string, config: unknown, flags: readonly string[]): string {
  const flag = flags.find((candidate) => candidate.startsWith(`${setting}=`));
  return flag?.slice(setting.length + 1) ?? JSON.stringify(fieldAt(config, setting) ?? null);
}

function resourceTable(resources: readonly PlannedResource[]): string {
  const counts: Record<string, number> = {};
  for (const { type } of resources) counts[type] = (counts[type] ?? 0) + 1;
  return table([["RESOURCE TYPE", "COUNT"], ...sortedEntries(counts).map(([type, count]) => [type, String(count)])]);
}

/** The standby service's program is compressed, and longer than all the other inputs together. */
function withoutPrograms(resource: PlannedResource): PlannedResource {
  const { type, inputs } = resource;
  if (!type.endsWith(":ConfigMap") || !isRecord(inputs) || !isRecord(inputs.data)) return resource;
  const data = mapValues(inputs.data, (text, file) => (file.endsWith(".js") ? `[program ${digestOf(text)}]` : text));
  return { ...resource, inputs: { ...inputs, data } };
}

export async function plan(file: string, options: PlanOptions = {}): Promise<Outcome> {
  const cluster = readSource(file, options);
  const notes = notesOf(cluster);
  const { spec } = cluster.checked;
  const { nodes } = cluster.checked.plan;
  const usage = usageOf(spec, nodes);
  const remarks = [...asRemarks("warning", cluster.title, cluster.warnings), ...notes.remarks];
  if (options.mermaid) return { json: {}, text: clusterPicture(spec, usage), remarks };
  // Pulumi takes seconds to load, which a refused file need not wait for.
  const { planResources } = await import("./components.js");
  const resources = (await planResources(cluster)).map(withoutPrograms);
  const summary = `${counted(nodes.length, "node")} and ${counted(resources.length, "resource")}. Nothing was created.`;
  return {
    json: { nodes, pools: poolsOf(spec), usage, resources, warnings: problemsAsJson(cluster.warnings), ...notes.json },
    text: [
      ...usageSections(spec, usage),
      nodeTable(nodes, options),
      poolTable(spec),
      kubeletTable(nodes),
      resourceTable(resources),
      summary,
    ]
      .filter(Boolean)
      .join("\n\n"),
    remarks,
  };
}
