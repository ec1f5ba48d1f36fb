// Reads what `pulumi preview --json` prints.
import { z } from "zod";
import { UNKNOWN } from "../description/file/export";
import { InvalidFileError, refuseFile } from "../description/file/problems";
import { readText } from "../description/file/text";
import { REFUSED_EARLY } from "../lifecycle/guard";
import type { Problem } from "../support/problems";
import { redactText } from "./redact";

/** A little under the longest string that Node.js can hold. */
const LIMIT = {
  bytes: 500 * 1024 * 1024,
  message: "The file is larger than the limit of 500 MB. Preview without --show-sames, or use `hybrid-k8s diff`.",
};

/** Pulumi's mark for a value that does not exist yet. */
const UNKNOWN_MARK = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

const state = z.object({
  parent: z.string().optional(),
  inputs: z.record(z.string(), z.unknown()).default({}),
  initErrors: z.array(z.string()).default([]),
});

const step = z.object({ op: z.string(), urn: z.string(), oldState: state.optional(), newState: state.optional() });

const digest = z.object({
  steps: z.array(step).optional(),
  diagnostics: z.array(z.object({ message: z.string().default(""), severity: z.string().optional() })).optional(),
  changeSummary: z.record(z.string(), z.number()).optional(),
});

export type PreviewStep = z.output<typeof step>;

const HOW = "Write it with `pulumi preview --json > FILE`.";

function parse(file: string): z.output<typeof digest> {
  const text = readText(file, LIMIT).replaceAll(UNKNOWN_MARK, UNKNOWN);
  try {
    return digest.parse(JSON.parse(text));
  } catch {
    // The parser's own message would quote the file.
    return refuseFile(file, `This is not one whole JSON preview. ${HOW}`);
  }
}

/** The Ledger's refusals keep their paths. Any other error is about the preview as a whole. */
function problemIn(message: string): Problem {
  const text = message
    .replace(/^error: /, "")
    .trim()
    .replace(/\s+/g, " ")
    .slice(0, 2000);
  const [, path, reason] = /hybrid-k8s:Ledger resource '.*?' has a problem: ([\w.-]+): (.+)/.exec(text) ?? [];
  if (path === undefined || reason === undefined)
    return { path: [], message: `The preview failed: ${redactText(text)}` };
  return { path: path.split("."), message: reason };
}

/** A refusal before the first step has all its problems in one error. */
function problemsIn(message: string): Problem[] {
  if (!message.includes(REFUSED_EARLY)) return [problemIn(message)];
  const lines = [...message.replace(/^error: /, "").matchAll(/^([\w.-]+): (.+)$/gm)];
  return lines.map(([, path = "", reason = ""]) => ({ path: path.split("."), message: reason }));
}

/** The steps of a preview that succeeded. One that failed is refused with its errors, since its steps are not all. */
export function readPreview(file: string): PreviewStep[] {
  const { steps, diagnostics = [], changeSummary } = parse(file);
  const errors = diagnostics.filter(({ severity }) => severity === "error").map(({ message }) => message);
  const causes = errors.filter((message) => !/^(error: )?preview failed\s*$/.test(message));
  if (errors.length > 0) throw new InvalidFileError(file, (causes.length > 0 ? causes : errors).flatMap(problemsIn));
  if (!changeSummary) refuseFile(file, `This is not a preview that ran to its end. ${HOW}`);
  return steps ?? [];
}
