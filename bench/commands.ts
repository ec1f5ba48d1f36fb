import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { stringify } from "yaml";
import { checkout } from "../rig/engine/stack";
import { describeCluster, type Platform, platforms } from "./clusters";
import { type Figure, median, ratio } from "./figures";

const NODES = 200;

/** In an empty environment: NODE_EXTRA_CA_CERTS alone can make a bare Node.js take four times as long. */
function milliseconds(args: string[]): number {
  const started = performance.now();
  execFileSync(process.execPath, args, { env: {}, stdio: "pipe" });
  return performance.now() - started;
}

function commandFigure(platform: Platform, args: string[], length: number, limit?: number): Figure {
  const { bin } = JSON.parse(fs.readFileSync(path.join(checkout, "package.json"), "utf8"));
  const command = [path.join(checkout, bin["hybrid-k8s"]), ...args];
  const runs = Array.from({ length }, () => ({ own: milliseconds(command), bare: milliseconds(["-e", "0"]) }));
  const medians = [median(runs.map(({ own }) => own)), median(runs.map(({ bare }) => bare))] as const;
  return ratio(platforms[platform], `\`${args[0]}\` of ${NODES} nodes`, medians, "ms", limit);
}

export function commandFigures(platform: Platform): Figure[] {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-bench-"));
  try {
    const [file, edited] = [path.join(folder, "cluster.yaml"), path.join(folder, "edited.yaml")];
    const cluster = describeCluster(platform, NODES);
    fs.writeFileSync(file, stringify(cluster));
    fs.writeFileSync(edited, stringify({ ...cluster, kubelet: { config: { maxPods: 50 } } }));
    return [
      commandFigure(platform, ["validate", file], 21, 5),
      commandFigure(platform, ["plan", file], 5),
      commandFigure(platform, ["diff", file, edited], 5),
    ];
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
