// A program's arguments as a cluster file, for `hybrid-k8s diff`.
import { dotted, type Path } from "../../support/problems";
import { isRecord, mapValues } from "../../support/values";
import type { AzureClusterArgs } from "../../platforms/azure/description/args";
import { isDeferred } from "../shape/fields";
import { isAmong, optionalSecretFields, secretFields } from "../accounts/secrets";
import type { VSphereClusterArgs } from "../../platforms/vsphere/description/args";

/** Stands for a value that only Pulumi can know, such as another resource's id. */
export const UNKNOWN = "[unknown]";

function exported(value: unknown, path: Path): unknown {
  if (value === undefined || value === null) return value;
  const isUnknown = isDeferred(value) || value === UNKNOWN;
  if (isAmong(secretFields, path) || (isUnknown && isAmong(optionalSecretFields, path)))
    return { secret: dotted(path).replace(/[^\w.-]/g, "-") };
  if (isUnknown) return UNKNOWN;
  if (Array.isArray(value)) return value.map((item, index) => exported(item, [...path, index]));
  return isRecord(value) ? mapValues(value, (field, key) => exported(field, [...path, key])) : value;
}

/**
 * A cluster's arguments as the text of a JSON cluster file, which `hybrid-k8s diff` can compare. It needs no stack.
 * Each secret becomes a reference, and any other output or promise becomes `"[unknown]"`.
 */
export function exportClusterFile(args: AzureClusterArgs | VSphereClusterArgs): string {
  return `${JSON.stringify(exported(args, []), null, 2)}\n`;
}

/** A copy of an exported description, with something else in the place of each `"[unknown]"`. */
export function withUnknowns(description: unknown, standIn: () => unknown): unknown {
  if (description === UNKNOWN) return standIn();
  if (Array.isArray(description)) return description.map((item) => withUnknowns(item, standIn));
  return isRecord(description) ? mapValues(description, (field) => withUnknowns(field, standIn)) : description;
}
