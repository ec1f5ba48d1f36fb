// The process in which `hybrid-k8s` runs a Pulumi program. Pulumi's own runner loads it, and this notes its components.
import { subscribe } from "node:diagnostics_channel";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import type * as Pulumi from "@pulumi/pulumi";
import { COMPONENTS, type ComponentMessage, FILES, type FileMessage } from "../cluster/announce";
import { exportDescription, pathsOfText, UNKNOWN } from "../description/file/export";
import type { FileProblem } from "../description/file/problems";
import { replaceAt } from "../description/file/secret-references";
import { platforms } from "../platforms";
import type { JsonObject } from "../support/values";
import { ANSWER_DESCRIPTOR, type Answer, type Failure, PLACEHOLDER, type Request } from "./program-messages";
import { goOffline, pendingOutput, watchForEnd } from "./program-offline";

const request = JSON.parse(fs.readFileSync(0, "utf8")) as Request;
const load = createRequire(process.cwd() + path.sep);
const answer: Answer = { components: [], withheld: [] };
const loaded = new Map<unknown, { file: string; text: string }>();

function withhold(what: string): string {
  if (!answer.withheld.includes(what)) answer.withheld.push(what);
  return PLACEHOLDER;
}

function noteFile({ file, args }: FileMessage): void {
  loaded.set(args, { file: path.resolve(file), text: exportDescription(args, platforms) });
}

/** What was made from a placeholder becomes an output, so that the component does not judge it as a value. */
function noteComponent(message: ComponentMessage): void {
  const { type, platform, name, args } = message;
  const placeholders = pathsOfText(args, (text) => text.toLowerCase().includes(PLACEHOLDER));
  const pending = pendingOutput(load("@pulumi/pulumi") as typeof Pulumi);
  message.args = placeholders.reduce((result, at) => replaceAt(result, at, pending), args);
  const text = exportDescription(message.args ?? {}, platforms);
  const origin = loaded.get(args);
  const file = origin?.text === text ? origin.file : undefined;
  answer.components.push({ type, platform, name, description: JSON.parse(text) as JsonObject, placeholders, file });
}

/** The innermost frame in the user's own code. */
function placeOf({ stack = "" }: Error): { file: string; line: number } | undefined {
  const frames = [...stack.matchAll(/^\s+at (?:.*? \(|async )?(.+):(\d+):\d+\)?$/gm)].map(([, file = "", line]) => ({
    file: file.startsWith("file:") ? fileURLToPath(file) : file,
    line: Number(line),
  }));
  const isLibrary = (file: string) => file.includes("node_modules") || file.startsWith(path.dirname(__dirname));
  return frames.find(({ file }) => path.isAbsolute(file) && !isLibrary(file));
}

function explain(error: Error): string {
  if (error.message.startsWith("Missing required configuration") && "key" in error) {
    const key = String(error.key);
    const [flag, value] = "secret" in error && error.secret ? ["--secret ", UNKNOWN] : ["", "VALUE"];
    return `The program needs the config ${key}, which is not set. Run \`pulumi config set ${flag}${key}\`, or add --config "${key}=${value}".`;
  }
  const fix = ". Run `npm install` in the project, or correct the import.";
  return `The program failed: ${error.message.replace(/\nRequire stack:.*/s, fix)}`;
}

function failureOf(thrown: unknown): Failure {
  const error = thrown instanceof Error ? thrown : new Error(String(thrown));
  // The program may use another copy of this package, with classes of its own.
  if (error.cause instanceof Error && error.cause.name === "InvalidFileError") {
    const { file, problems } = error.cause as Error & { file: string; problems: FileProblem[] };
    return { file: path.resolve(file), problems };
  }
  const place = placeOf(error);
  return { file: place?.file, problems: [{ path: [], line: place?.line, message: explain(error) }] };
}

function fail(error: unknown): void {
  answer.failure = failureOf(error);
  process.exit(1);
}

// These come before the runner's own handlers, which change the exit code over promises that were never settled.
process.on("uncaughtException", fail).on("unhandledRejection", fail);
process.on("exit", (exitCode) => {
  fs.writeFileSync(ANSWER_DESCRIPTOR, JSON.stringify({ ...answer, exitCode }));
});
subscribe(FILES, (message) => {
  noteFile(message as FileMessage);
});
subscribe(COMPONENTS, (message) => {
  noteComponent(message as ComponentMessage);
});

void goOffline(load, request, withhold).then(() => {
  watchForEnd(load, () => (answer.reachedEnd = true));
  const runner = load.resolve("@pulumi/pulumi/cmd/run");
  process.argv = [process.execPath, runner, "--monitor=mock", request.entry];
  load(runner);
});
