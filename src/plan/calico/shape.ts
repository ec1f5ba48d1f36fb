// The names and types of Calico's values. scripts/calico-table.ts writes the table from the operator's own definition.
import { isDeferred } from "../../description/shape/fields";
import type { Path, Report } from "../../support/problems";
import { either, nearest } from "../../support/text";
import { isRecord, type Values } from "../../support/values";
import table from "./installation.json";
import { valuePath } from "./values";

interface Field {
  readonly type?: string;
  readonly values?: readonly string[];
  readonly pattern?: string;
  readonly minimum?: number;
  /** The name under which its own fields are listed. */
  readonly like?: string;
  readonly required?: boolean;
}

const fields: Readonly<Record<string, Field | undefined>> = table;

const chartValues = `additionalLabels affinity apiServer calicoctl certs defaultFelixConfiguration dnsConfig dnsPolicy
  global goldmane imagePullSecrets installation kubeletVolumePluginPath kubernetesServiceEndpoint manageCRDs nodeSelector
  podAnnotations podLabels priorityClassName resources tigeraOperator tolerations whisker`;

const QUANTITY = /^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;

const types: Readonly<Record<string, readonly [holds: (value: unknown) => boolean, fix: string] | undefined>> = {
  string: [(value) => typeof value === "string", "text here. Put it in quotes"],
  integer: [Number.isInteger, "a whole number here. Write one without quotes"],
  boolean: [(value) => typeof value === "boolean", "true or false here. Write one without quotes"],
  quantity: [
    (value) => Number.isInteger(value) || (typeof value === "string" && QUANTITY.test(value)),
    'a quantity here. Write one such as 2, 500m, "0.5" or 256Mi',
  ],
  array: [Array.isArray, "a list here. Write one, even for a single item"],
  object: [isRecord, "a map of names and values here. Write one"],
};

const keysBelow = (prefix: string) =>
  Object.keys(fields).flatMap((name) =>
    name.startsWith(prefix) && !name.includes(".", prefix.length) ? name.slice(prefix.length) : [],
  );

/** A name in the wrong place is likelier than a misspelt one. */
function adviceFor(key: string, known: readonly string[]): string {
  const homes = Object.keys(fields).filter((name) => /^\w/.test(name) && `.${name}`.endsWith(`.${key}`));
  if (homes.length === 1) return `Move it to installation.${homes.join("").replaceAll(".*", "[]")}.`;
  const meant = nearest(key, known);
  return meant === undefined ? "Remove it." : `Did you mean ${meant}?`;
}

function checkField(name: string, value: unknown, path: Path, report: Report): void {
  if (value === null || value === undefined || isDeferred(value)) return;
  const { type = "", values, pattern, minimum = -Infinity, like = name } = fields[name] ?? {};
  const [holds, fix] = types[type] ?? [];
  if (values && !values.some((allowed) => allowed === value)) {
    report.error(path, `Calico does not take this value. Use ${either(values.filter(Boolean))}.`);
  } else if (holds && !holds(value)) {
    report.error(path, `Calico takes ${String(fix)}.`);
  } else if (typeof value === "number" && value < minimum) {
    report.error(path, `Calico refuses this. Use ${minimum} or more.`);
  } else if (typeof value === "string" && pattern !== undefined && !new RegExp(pattern).test(value)) {
    report.error(path, `Calico refuses this. Use text that matches ${pattern}.`);
  } else if (`${like}.*` in fields) {
    const items = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
    for (const [key, item] of items) checkField(`${like}.*`, item, [...path, key], report);
  } else if (isRecord(value)) {
    checkFields(`${like}.`, value, path, report);
  }
}

function checkFields(prefix: string, given: Values, path: Path, report: Report): void {
  const known = keysBelow(prefix);
  if (known.length === 0) return;
  for (const key of known.filter((name) => fields[prefix + name]?.required)) {
    if ((given[key] ?? null) === null) report.error([...path, key], "Calico requires this field. Add it.");
  }
  for (const [key, value] of Object.entries(given)) {
    if (known.includes(key)) checkField(prefix + key, value, [...path, key], report);
    else if ((value ?? null) !== null && prefix + key !== "enabled") {
      report.warn([...path, key], `Calico has no such field, so this has no effect. ${adviceFor(key, known)}`);
    }
  }
}

/** An unknown name only warns: the API server drops it, and another release may know it. */
export function checkCalicoShape(values: Values, report: Report): void {
  if (!isRecord(values)) return;
  const known = chartValues.split(/\s+/);
  for (const key of Object.keys(values).filter((name) => !known.includes(name))) {
    report.warn(
      ["addons", "calico", "values", key],
      `Calico's chart has no such value, so this has no effect. ${adviceFor(key, known)}`,
    );
  }
  const { installation } = values;
  if (isRecord(installation)) checkFields("", installation, valuePath("installation"), report);
  else if (!isDeferred(installation)) {
    report.error(valuePath("installation"), "Calico needs its Installation. Give a map of its fields, or remove this.");
  }
}
