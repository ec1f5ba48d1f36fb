// The process in which `hybrid-k8s` runs a Pulumi program. Pulumi's own runner loads it, and this notes its components.
import { subscribe } from "node:diagnostics_channel";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type * as Pulumi from "@pulumi/pulumi";
import { COMPONENTS, type ComponentMessage, FILES, type FileMessage } from "../cluster/announce";
import { exportDescription, pathsOfText } from "../description/file/export";
import { replaceAt } from "../description/file/secret-references";
import { isDeferred } from "../description/shape/fields";
import { platforms } from "../platforms";
import type { Path } from "../support/problems";
import { isRecord, type JsonObject } from "../support/values";
import { failureOf } from "./program-failure";
import { ANSWER_DESCRIPTOR, type Answer, PLACEHOLDER, type Request } from "./program-messages";
import { goOffline, pendingOutput, watchForEnd } from "./program-offline";

const request = JSON.parse(fs.readFileSync(0, "utf8")) as Request;
const load = createRequire(process.cwd() + path.sep);
const answer: Answer = { components: [], withheld: [] };
const loaded = new Map<unknown, { file: string; text: string }>();

function withhold(what: string): string {
  if (!answer.withheld.includes(what)) answer.withheld.push(what);
  return PLACEHOLDER;
}

function deferredIn(value: unknown, at: Path = []): Path[] {
  if (isDeferred(value)) return [at];
  const entries = Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : [];
  return entries.flatMap(([key, inner]) => deferredIn(inner, [...at, key]));
}

function noteFile({ file, args }: FileMessage): void {
  loaded.set(args, { file: path.resolve(file), text: exportDescription(args, platforms) });
}

/**
 * The component must not judge a placeholder as a value. So what was made from one becomes an output that never
 * resolves, and so does each output and promise, which may yet resolve to one.
 */
function noteComponent(message: ComponentMessage): void {
  const { type, platform, name, args } = message;
  const placeholders = pathsOfText(args, (text) => text.toLowerCase().includes(PLACEHOLDER));
  const pending = pendingOutput(load("@pulumi/pulumi") as typeof Pulumi);
  message.args = [...placeholders, ...deferredIn(args)].reduce((result, at) => replaceAt(result, at, pending), args);
  const text = exportDescription(message.args ?? {}, platforms);
  const origin = loaded.get(args);
  const file = origin?.text === text ? origin.file : undefined;
  answer.components.push({ type, platform, name, description: JSON.parse(text) as JsonObject, placeholders, file });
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
