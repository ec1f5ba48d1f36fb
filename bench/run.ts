// `npm run bench [-- PART... PLATFORM... --nodes N --runs N --no-type-check]`. docs/performance.md says what is measured, and how.
import os from "node:os";
import { parseArgs } from "node:util";
import { findPulumi } from "../rig/tools";
import { type Platform, platforms } from "./clusters";
import { commandFigures } from "./commands";
import { GROWTH, growthFigures, previewFigures, stateFigures } from "./engine";
import { type Figure, isMissed, tableOf } from "./figures";
import { clusterStack } from "./stacks";
import { standbyFigures } from "./standby";
import { trafficFigures } from "./traffic";

const engineParts = ["state", "preview", "growth"];
const defaultParts = ["validate", "traffic", ...engineParts];
/** The last needs root and the lab, so it runs only when it is named. */
const allParts = [...defaultParts, "standby"];
const allPlatforms = Object.keys(platforms) as Platform[];

function readArguments() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      nodes: { type: "string", default: "100" },
      runs: { type: "string", default: "3" },
      "no-type-check": { type: "boolean", default: false },
    },
  });
  const known = [...allParts, ...allPlatforms];
  const unknown = positionals.find((word) => !known.includes(word));
  if (unknown !== undefined) throw new Error(`"${unknown}" is neither a part nor a platform. Use ${known.join(", ")}.`);
  const nodes = Number(values.nodes);
  if (!Number.isInteger(nodes) || nodes < 5 || nodes * GROWTH > 1000) throw new Error("Give --nodes from 5 to 100.");
  const runs = Number(values.runs);
  if (!Number.isInteger(runs) || runs < 1) throw new Error("Give --runs of 1 or more.");
  const chosen = <T extends string>(all: T[], otherwise = all) =>
    all.some((word) => positionals.includes(word)) ? all.filter((word) => positionals.includes(word)) : otherwise;
  return {
    parts: new Set(chosen(allParts, defaultParts)),
    platforms: chosen(allPlatforms),
    nodes,
    runs,
    typeCheck: !values["no-type-check"],
  };
}

async function* measure(
  platform: Platform,
  { parts, nodes, runs, typeCheck }: ReturnType<typeof readArguments>,
): AsyncGenerator<Figure[]> {
  if (parts.has("validate")) yield commandFigures(platform);
  if (parts.has("traffic")) yield trafficFigures(platform, nodes, nodes * GROWTH);
  if (parts.has("standby")) yield standbyFigures(platform, runs);
  if (!engineParts.some((part) => parts.has(part))) return;
  if (process.platform !== "linux")
    throw new Error("Only `validate` and `traffic` can be measured here: the rest reads /proc.");
  const engine = { cli: await findPulumi({ quickest: false }), typeCheck };
  const previews = {
    first: parts.has("preview") ? runs : 0,
    later: parts.has("preview") || parts.has("growth") ? runs : 0,
  };
  const life = await clusterStack(engine, platform, nodes, previews);
  if (parts.has("state")) yield stateFigures(platform, nodes, life);
  if (parts.has("preview")) yield previewFigures(engine, platform, life, runs);
  if (parts.has("growth")) yield growthFigures(engine, platform, nodes, life);
}

async function main(): Promise<number> {
  const options = readArguments();
  const figures: Figure[] = [];
  try {
    for (const platform of options.platforms) {
      for await (const some of measure(platform, options)) {
        figures.push(...some);
        console.error(`At ${Math.round(process.uptime())} s: ${platforms[platform]}, ${some[0]!.what}`);
      }
    }
  } finally {
    const machine = `${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, Node.js ${process.versions.node}`;
    console.log(`\n${options.nodes} nodes, unless stated. ${machine}.\n\n${tableOf(figures)}`);
  }
  return figures.some(isMissed) ? 1 : 0;
}

main().then(
  (status) => (process.exitCode = status),
  (error: Error) => {
    console.error(error.message);
    process.exitCode = 2;
  },
);
