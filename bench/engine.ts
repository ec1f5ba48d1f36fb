// The figures that take the Pulumi engine.
import { type Platform, platforms } from "./clusters";
import { amount, type Figure, ratio } from "./figures";
import type { Cost } from "./process-tree";
import { baselineStack, clusterStack, type Engine, type Life, nodeBytes } from "./stacks";

export const GROWTH = 10;

/** How many times the CPU time and memory of its baseline a preview may take. */
const PREVIEW_LIMIT = 1.5;

const KB = 1000;

function costs(platform: Platform, what: string, own: Cost, base: Cost, limit: number): Figure[] {
  const name = platforms[platform];
  return [
    ratio(name, `${what}: CPU time`, [own.cpuSeconds, base.cpuSeconds], "s", limit),
    ratio(name, `${what}: memory`, [own.megabytes, base.megabytes], "MB", limit),
    ratio(name, `${what}: elapsed`, [own.wallSeconds, base.wallSeconds], "s"),
  ];
}

export function stateFigures(platform: Platform, nodes: number, { bytes, resources }: Life): Figure[] {
  const each = (what: string, total: number, unit: string, count: number, limit?: number): Figure => ({
    platform: platforms[platform],
    what,
    measured: amount(total, unit),
    baseline: `${count} ${count === 1 ? "node" : "nodes"}`,
    result: total / count,
    limit,
  });
  return [
    each("Resources a node", resources.length, "resources", nodes, 6),
    each("State a node, in KB", bytes / KB, "KB", nodes, 40),
    each("A Linux agent's own state", nodeBytes(resources, "demo-lin-0") / KB, "KB", 1),
    each("A Windows agent's own state", nodeBytes(resources, "demo-win-0") / KB, "KB", 1),
  ];
}

export async function previewFigures(engine: Engine, platform: Platform, own: Life, runs: number): Promise<Figure[]> {
  const base = await baselineStack(engine, own.resources, runs);
  return [
    ...costs(platform, "First preview", own.firstPreview!, base.firstPreview!, PREVIEW_LIMIT),
    ...costs(platform, "Later preview", own.laterPreview!, base.laterPreview!, PREVIEW_LIMIT),
  ];
}

export async function growthFigures(engine: Engine, platform: Platform, nodes: number, small: Life): Promise<Figure[]> {
  const large = await clusterStack(engine, platform, nodes * GROWTH, { later: 1 });
  const what = `${nodes * GROWTH} nodes to ${nodes}`;
  return [
    ...costs(platform, what, large.laterPreview!, small.laterPreview!, GROWTH),
    ratio(platforms[platform], `${what}: state`, [large.bytes / KB / KB, small.bytes / KB / KB], "MB", GROWTH),
  ];
}
