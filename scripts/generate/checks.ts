// What the zod schemas accept, in a form that can be laid beside the public types.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { z } from "zod";

const source = path.resolve(__dirname, "../../src");

/** The schema that checks a component's arguments. For `AzureCluster`, a file of a description/ folder exports `azureClusterSchema`. */
export function schemaOf(component: string): z.ZodType {
  const files = fs
    .readdirSync(source, { recursive: true, encoding: "utf8" })
    .filter((file) => /description\b.*\.ts$/.test(file));
  const exported = files.flatMap((file) => Object.entries(createRequire(__filename)(path.join(source, file))));
  const [, schema] = exported.find(([name]) => name.toLowerCase() === `${component}Schema`.toLowerCase()) ?? [];
  if (schema instanceof z.ZodType) return schema;
  throw new Error(
    `No file of a description/ folder exports a zod schema for ${component}. Name it as azureClusterSchema is named.`,
  );
}

export interface Check {
  /** zod's name for it. `custom` says nothing of the type. */
  kind: string;
  required: boolean;
  default?: unknown;
  fields?: Record<string, Check>;
  /** Of a list or a map. */
  element?: Check;
  choices?: unknown[];
  integer?: boolean;
  minimum?: number;
  maximum?: number;
}

function bounds({ minValue, maxValue, format }: z.ZodNumber) {
  const bound = (value: number | null) =>
    value !== null && Math.abs(value) < Number.MAX_SAFE_INTEGER ? value : undefined;
  return { integer: format?.includes("int"), minimum: bound(minValue), maximum: bound(maxValue) };
}

export function describeCheck(schema: z.core.$ZodType): Check {
  if (schema instanceof z.ZodPipe) {
    // A refinement cannot be read, so a number that has only a few values lists them in its metadata.
    const choices = schema.meta()?.choices;
    const check = describeCheck(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
    return Array.isArray(choices) ? { ...check, choices } : check;
  }
  if (schema instanceof z.ZodDefault) {
    return { ...describeCheck(schema.unwrap()), required: false, default: schema.def.defaultValue };
  }
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodPrefault) {
    return { ...describeCheck(schema.unwrap()), required: false };
  }
  const check = { kind: schema._zod.def.type, required: true };
  if (schema instanceof z.ZodObject) {
    const fields = Object.entries(schema.shape).map(([name, field]) => [name, describeCheck(field)]);
    return { ...check, fields: Object.fromEntries(fields) };
  }
  if (schema instanceof z.ZodArray) return { ...check, element: describeCheck(schema.element) };
  if (schema instanceof z.ZodRecord) return { ...check, element: describeCheck(schema.valueType) };
  if (schema instanceof z.ZodEnum) return { ...check, choices: schema.options };
  return schema instanceof z.ZodNumber ? { ...check, ...bounds(schema) } : check;
}
