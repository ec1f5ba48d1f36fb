// A program's arguments as a cluster file, for the `hybrid-k8s` commands.
import type { Platform } from "../../platform";
import { dotted, type Path } from "../../support/problems";
import { isRecord, mapValues } from "../../support/values";
import { isDeferred } from "../shape/fields";
import { isAmong, type SecretFields, secretFieldsOf } from "../accounts/secrets";

/** Stands for a value that only Pulumi can know, such as another resource's id. */
export const UNKNOWN = "[unknown]";

function exported(value: unknown, path: Path, secrets: SecretFields): unknown {
  if (value === undefined || value === null) return value;
  const isUnknown = isDeferred(value) || value === UNKNOWN;
  if (isAmong(secrets.always, path) || (isUnknown && isAmong(secrets.optional, path)))
    return { secret: dotted(path).replace(/[^\w.-]/g, "-") };
  if (isUnknown) return UNKNOWN;
  if (Array.isArray(value)) return value.map((item, index) => exported(item, [...path, index], secrets));
  return isRecord(value) ? mapValues(value, (field, key) => exported(field, [...path, key], secrets)) : value;
}

/** A program's arguments as JSON text, with a reference for each secret and `UNKNOWN` for each other output. */
export const exportDescription = (args: unknown, platforms: readonly Platform[]): string =>
  `${JSON.stringify(exported(args, [], secretFieldsOf(platforms)), null, 2)}\n`;

/** A copy of an exported description, with something else in the place of each `"[unknown]"`. */
export function withUnknowns(description: unknown, placeholder: () => unknown): unknown {
  if (description === UNKNOWN) return placeholder();
  if (Array.isArray(description)) return description.map((item) => withUnknowns(item, placeholder));
  return isRecord(description) ? mapValues(description, (field) => withUnknowns(field, placeholder)) : description;
}

/** The paths at which a description holds text that `matches`. */
export function pathsOfText(value: unknown, matches: (text: string) => boolean, path: Path = []): Path[] {
  if (typeof value === "string") return matches(value) ? [path] : [];
  const entries = Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : [];
  return entries.flatMap(([key, inner]) => pathsOfText(inner, matches, [...path, key]));
}
