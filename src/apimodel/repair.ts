// Gives the result to the checks of `validate`, and mends or leaves out whatever they refuse. It knows none of their rules.
import { itemsOf } from "../description/control-plane/settings";
import { placeholders } from "../description/shape/placeholders";
import { checkCluster } from "../platforms";
import { azure } from "../platforms/azure";
import { dotted, InvalidInputError, type Path, type Problem } from "../support/problems";
import { quoted } from "../support/text";
import { isRecord, type Json, type JsonObject, mergeValues } from "../support/values";
import type { Apimodel } from "./draft";
import { asCause, versionsOf } from "./kubelet-check";
import type { Note, Rank } from "./notes";
import { originOf } from "./origins";

const valueAt = (root: Json | undefined, path: Path): Json | undefined =>
  path.reduce(
    (value, key) =>
      typeof value === "object" && value && Object.hasOwn(value, key) ? (value as JsonObject)[key] : undefined,
    root,
  );

/** A copy with another value at this path, or with none. A map or list that this empties goes too. */
function withValue(root: Json | undefined, [key, ...rest]: Path, value: Json | undefined): Json | undefined {
  if (key === undefined) return value;
  const entries = Object.entries(root as JsonObject).flatMap(([name, old]) => {
    const inner = name === String(key) ? withValue(old, rest, value) : old;
    return inner === undefined ? [] : [[name, inner] as const];
  });
  if (entries.length === 0) return undefined;
  return Array.isArray(root) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

const REQUIRED = ["name", "kubernetesVersion", "azure.location", "admin.sshPublicKeys"];

export const blanksIn = (cluster: JsonObject): string[] =>
  REQUIRED.filter((field) => valueAt(cluster, field.split(".")) === undefined);

/** While the version is blank, an error at any version counts, and a warning only if all have it. */
function problemsIn(cluster: JsonObject): { errors: readonly Problem[]; warnings: readonly Problem[] } {
  const filled = mergeValues({ ...placeholders, azure: azure.description.placeholder }, cluster);
  const version = typeof cluster.kubernetesVersion === "string" ? cluster.kubernetesVersion : undefined;
  try {
    const [first = [], ...others] = versionsOf({ version }).map(
      (kubernetesVersion) => checkCluster({ ...filled, kubernetesVersion }).warnings,
    );
    const isIn = (list: readonly Problem[], { path }: Problem) => list.some((it) => dotted(it.path) === dotted(path));
    return { errors: [], warnings: first.filter((warning) => others.every((list) => isIn(list, warning))) };
  } catch (error) {
    if (error instanceof InvalidInputError) return { errors: error.problems, warnings: [] };
    throw error;
  }
}

/** The nearest name that has the form of a cluster's or a pool's, and is not taken. */
function respelt(name: string, maxLength: number, taken: readonly string[]): string {
  const plain = name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^(?![a-z])/, "n");
  for (let suffix = ""; ; suffix = String((Number(suffix) || 1) + 1)) {
    const candidate = plain.slice(0, maxLength - suffix.length).replace(/-$/, "") + suffix;
    if (!taken.includes(candidate)) return candidate;
  }
}

/** Flags whose other items still mean something when one goes. */
const LISTS = /^--((en|dis)able-admission-plugins|tls-cipher-suites|runtime-config|controllers|authorization-mode)$/;

/** The item that an error names first. */
function itemNamed(items: readonly string[], message: string): string | undefined {
  const names = items.map((item) => item.replace(/^-|=.*/g, ""));
  const words = message.match(/\w[\w./-]*\w/g) ?? [];
  return items[names.indexOf(words.find((word) => names.includes(word)) ?? "")];
}

/** Without one of these the cluster would lose nodes, or be another kind of cluster. Only the user can choose. */
const ESSENTIAL = /^(controlPlane|azure|admin|pools(\.[^.]+(\.(os|count))?)?|azure\.apiAccess|)$/;

/** An item of a list goes whole, and so does whatever lacks a field that it requires. */
function doomedPath(cluster: JsonObject, { path, message }: Problem): Path | undefined {
  const item = path.findIndex((key) => typeof key === "number");
  const doomed =
    item >= 0 ? path.slice(0, item + 1) : message.startsWith("This is required") ? path.slice(0, -1) : path;
  return valueAt(cluster, doomed) === undefined || ESSENTIAL.test(dotted(doomed)) ? undefined : doomed;
}

function subjectOf(path: Path): string {
  const [program, part, name] = path.slice(1);
  if (path[0] !== "controlPlane" || program === "kubelet" || name === undefined) return dotted(path);
  return part === "featureGates" ? `The gate ${quoted(String(name))}` : part === "flags" ? "This flag" : dotted(path);
}

interface Remedy {
  readonly path: Path;
  /** Undefined leaves it out. */
  readonly value?: Json;
  readonly note: string;
}

/** A program runs without one of its flags. Any other value that goes was a choice of the user's, and needs a new one. */
const rankOf = ({ path, value }: Remedy): Rank =>
  value !== undefined || path.some((key) => /^(flags|featureGates|autoscalerFlags|kubelet)$/.test(String(key)))
    ? "change"
    : "decide";

function remedyFor(cluster: JsonObject, error: Problem): Remedy | undefined {
  const { path, message } = error;
  const [value, field] = [valueAt(cluster, path), dotted(path)];
  const becomes = (mended: string | number) => ({
    path,
    value: mended,
    note: `${field} becomes ${mended}. ${message}`,
  });
  if (field === "name" && typeof value === "string" && respelt(value, 32, []) !== value)
    return becomes(respelt(value, 32, []));
  if (field === "controlPlane.count" && typeof value === "number" && ![1, 3, 5].includes(value)) {
    return becomes(value <= 1 ? 1 : value <= 3 ? 3 : 5);
  }
  const items = typeof value === "string" && LISTS.test(String(path.at(-1))) ? itemsOf(value) : [];
  const item = itemNamed(items, message);
  if (item !== undefined) {
    const rest = items.filter((other) => other !== item).join(",");
    const kind = field.endsWith("plugins") ? "plugin" : "item";
    return { path, value: rest || undefined, note: `The ${kind} ${quoted(item)} is left out. ${asCause(message)}` };
  }
  const doomed = doomedPath(cluster, error);
  return doomed && { path: doomed, note: `${subjectOf(doomed)} is left out. ${asCause(message)}` };
}

/** An error at a pool itself is about its name, if another spelling has none. */
function renamedPool(cluster: JsonObject, { path }: Problem): [old: string, name: string] | undefined {
  const [top, old, deeper] = path;
  if (top !== "pools" || typeof old !== "string" || deeper !== undefined || !isRecord(cluster.pools)) return undefined;
  const name = respelt(
    old,
    24,
    Object.keys(cluster.pools).filter((other) => other !== old),
  );
  return name === old ? undefined : [old, name];
}

export function repair(described: JsonObject, model: Apimodel): { cluster: JsonObject; notes: Note[] } {
  let cluster = described;
  let poolNames = model.pools.map((pool) => pool.at("name").text() ?? "");
  const notes: Note[] = [];
  const note = (rank: Rank, path: Path, message: string, isFromChecks?: true) =>
    notes.push({ path: originOf(path, model, poolNames), message, rank, isFromChecks });

  function mend(error: Problem): boolean {
    const [old, name] = renamedPool(cluster, error) ?? [];
    if (name !== undefined) {
      note("change", error.path, `The pool is now named ${name}. ${error.message}`);
      const renamed = (key: string) => (key === old ? name : key);
      const pools = Object.entries(cluster.pools as JsonObject).map(([key, pool]) => [renamed(key), pool] as const);
      [cluster, poolNames] = [{ ...cluster, pools: Object.fromEntries(pools) }, poolNames.map(renamed)];
      return true;
    }
    const remedy = remedyFor(cluster, error);
    if (remedy === undefined) return false;
    note(rankOf(remedy), remedy.path, remedy.note);
    cluster = (withValue(cluster, remedy.path, remedy.value) ?? {}) as JsonObject;
    return true;
  }

  // One at a time: a remedy may cure other errors, or take away what another setting relied on.
  for (;;) {
    const { errors, warnings } = problemsIn(cluster);
    if (errors.some(mend)) continue;
    for (const { path, message } of errors)
      note("decide", path, `Change ${dotted(path)} in the result. ${message}`, true);
    for (const { path, message } of warnings)
      note("decide", path, `Check ${dotted(path)} in the result. ${message}`, true);
    return { cluster, notes };
  }
}
