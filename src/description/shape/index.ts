// Turns zod's findings into problems with a cause and a fix.
import { z } from "zod";
import { type Path, Report } from "../../support/problems";
import { either, nearest, quoted } from "../../support/text";
import { isRecord } from "../../support/values";
import { isDeferred } from "./fields";
import { explainMisplaced } from "./misplaced";

const kinds: Readonly<Record<string, string>> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map of fields",
  record: "a map",
};

/** Names the kind of a value, never the value: a misplaced secret must not be repeated. */
function kindOf(value: unknown): string {
  if (value === null) return "nothing";
  // As from `Number(undefined)` in a program.
  if (typeof value === "number" && !Number.isFinite(value)) return String(value);
  return kinds[Array.isArray(value) ? "array" : typeof value] ?? typeof value;
}

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  if (isDeferred(issue.input))
    return "This decides which resources exist, so it cannot be an output. Give a plain value.";
  switch (issue.code) {
    case "invalid_type": {
      const expected = kinds[issue.expected] ?? issue.expected;
      if (issue.input === undefined) return `This is required. Add it, as ${expected}.`;
      return `Found ${kindOf(issue.input)} here. Write ${expected}.`;
    }
    case "invalid_value": {
      const found = typeof issue.input === "string" ? quoted(issue.input) : "This";
      const choices = either(issue.values.map(String));
      return issue.input === undefined
        ? `This is required. Use ${choices}.`
        : `${found} is not a choice. Use ${choices}.`;
    }
    case "too_small":
      return issue.origin === "number"
        ? `This is too small. Use ${issue.minimum.toString()} or more.`
        : `This is too short. Give at least ${issue.minimum.toString()}.`;
    case "too_big":
      return issue.origin === "number"
        ? `This is too large. Use ${issue.maximum.toString()} or less.`
        : `This is too long. Give at most ${issue.maximum.toString()}.`;
    default:
      return undefined;
  }
}

function unknownField(key: string, known: readonly string[]): string {
  const meant = nearest(key, known);
  return `There is no such field. ${meant ? `Did you mean ${meant}?` : `Remove it, or use ${either(known)}.`}`;
}

/** Gives the checked value, or reports all that is wrong with it. */
export function parseShape<T>(schema: z.ZodType<T>, input: unknown, report: Report): T | undefined {
  // zod's final issues do not name their schema, so its known fields are noted while it reports.
  const knownFields = new Map<readonly string[], string[]>();
  const result = schema.safeParse(input, {
    error: (issue) => {
      if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject) {
        knownFields.set(issue.keys, Object.keys(issue.inst.shape));
      }
      return describe(issue);
    },
  });
  for (const issue of result.error?.issues ?? []) {
    const path = issue.path.map((key) => (typeof key === "symbol" ? key.toString() : key));
    if (issue.code === "unrecognized_keys") {
      for (const key of issue.keys)
        report.error(
          [...path, key],
          explainMisplaced([...path, key]) ?? unknownField(key, knownFields.get(issue.keys) ?? []),
        );
    } else {
      report.error(path, (issue.code === "invalid_key" ? issue.issues[0] : issue)?.message ?? issue.message);
    }
  }
  return result.data;
}

/**
 * Like `parseShape`, but gives a value even for faulty input, so that checks across fields can report in the same run.
 * A faulty field is taken from `placeholders`, or left out; where that is not enough, so is the object that holds it.
 */
export function salvageShape<T>(
  schema: z.ZodType<T>,
  input: unknown,
  placeholders: unknown,
  report: Report,
): T | undefined {
  let [value, findings] = [input, report];
  for (let round = 0; round < 8; round++) {
    const parsed = parseShape(schema, value, findings);
    if (parsed !== undefined) return parsed;
    const faults = findings.errors.map(({ path }) => path);
    [value, findings] = [mend(value, placeholders, faults), new Report()];
  }
  return undefined;
}

function mend(value: unknown, placeholders: unknown, faults: readonly Path[]): unknown {
  if (!isRecord(value) || faults.some((path) => path.length === 0)) return placeholders;
  const byField = new Map<string, Path[]>();
  for (const [key, ...rest] of faults) {
    const field = String(key);
    byField
      .set(field, byField.get(field) ?? [])
      .get(field)
      ?.push(rest);
  }
  const fields = new Map(Object.entries(value));
  for (const [field, inner] of byField) {
    const mended = mend(
      fields.get(field),
      isRecord(placeholders) && Object.hasOwn(placeholders, field) ? placeholders[field] : undefined,
      inner,
    );
    if (mended !== undefined) fields.set(field, mended);
    else if (!fields.delete(field)) return placeholders;
  }
  return Object.fromEntries(fields);
}
