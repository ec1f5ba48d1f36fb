// `tsx rig/mocha.ts COMMAND [MOCHA ARGUMENTS]`. Runs the files of a test command that needs nothing set up around it.
import { spawnSync } from "node:child_process";
import os from "node:os";
import { type Command, mochaArguments } from "./suites";

/** Each worker loads the source and Pulumi's SDKs anew, so more of them gain little. */
const MAX_WORKERS = 4;

const [command, ...given] = process.argv.slice(2) as [Command, ...string[]];
const workers = Math.min(os.availableParallelism(), MAX_WORKERS);
const parallel = command === "test" && !given.includes("--no-parallel") ? ["--parallel", `--jobs=${workers}`] : [];
const mocha = [require.resolve("mocha/bin/mocha.js"), ...parallel, ...mochaArguments(command, given)];
process.exitCode = spawnSync(process.execPath, mocha, { stdio: "inherit" }).status ?? 1;
