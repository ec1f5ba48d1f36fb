// Rewrites src/description/control-plane/tables/ from the help of the control plane's real programs, at each of rig/releases.ts.
// Usage: npx tsx scripts/control-plane-tables.ts
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { releases } from "../rig/releases";
import { findTool } from "../rig/tools";
import { flagsIn, pluginsIn } from "./control-plane-help";

/** One line for each name: its runs of [first minor, last minor, type]. */
async function writeTable(file: string, program: string, read: (help: string) => Record<string, string>) {
  const rows = new Map<string, [number, number, string][]>();
  for (const release of releases) {
    const minor = Number(release.split(".")[1]);
    const help = execFileSync(await findTool(`${program}@${release}`), ["--help"], { encoding: "utf8" });
    for (const [name, type] of Object.entries(read(help))) {
      const runs = rows.get(name) ?? [];
      const run = runs.at(-1);
      if (run?.[1] === minor - 1 && run[2] === type) run[1] = minor;
      else rows.set(name, [...runs, [minor, minor, type]]);
    }
  }
  const lines = [...rows.keys()].sort().map((name) => `"${name}":${JSON.stringify(rows.get(name))}`);
  fs.writeFileSync(
    path.join(__dirname, `../src/description/control-plane/tables/${file}.json`),
    `{\n${lines.join(",\n")}\n}\n`,
  );
}

async function main() {
  for (const program of ["kube-apiserver", "kube-controller-manager", "kube-scheduler"]) {
    await writeTable(program, program, flagsIn);
  }
  await writeTable("admission-plugins", "kube-apiserver", pluginsIn);
}

void main();
