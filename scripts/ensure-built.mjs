// Lets `npm start` and `npm test` work on a fresh clone: installs the locked packages and builds, each only if need be.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const installed = "node_modules/.package-lock.json";
const inputs = ["src", "scripts", "package.json", "tsconfig.json", installed];
/** Outside dist/, which is packed. */
const record = "node_modules/.cache/hybrid-k8s/last-build.txt";

function npm(...args) {
  const { status } = spawnSync(process.execPath, [process.env.npm_execpath, ...args], { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

/** A line for each file, which changes whenever the file is written. */
function stateOf(name) {
  const stats = fs.statSync(name, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return `${name} ${stats?.size} ${stats?.ctimeMs}\n`;
  return fs
    .readdirSync(name)
    .map((child) => stateOf(path.join(name, child)))
    .join("");
}

// Install scripts would only download Pulumi plugins, which Pulumi fetches by itself when it needs them.
if (!fs.existsSync(installed)) npm("ci", "--ignore-scripts", "--include=dev");

// Read before the build, so that an edit during it counts as a change. dist/ holds code that this Node.js compiled.
const sources = `${process.version}\n${inputs.map(stateOf).join("")}`;
if (!fs.existsSync(record) || fs.readFileSync(record, "utf8") !== sources + stateOf("dist")) {
  npm("run", "--silent", "build");
  fs.mkdirSync(path.dirname(record), { recursive: true });
  fs.writeFileSync(record, sources + stateOf("dist"));
}
