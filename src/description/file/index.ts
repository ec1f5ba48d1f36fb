import type { Platform } from "../../platform";
import { InvalidInputError, Report, type Path, type Problem } from "../../support/problems";
import { isRecord, type JsonObject } from "../../support/values";
import { secretFieldsOf } from "../accounts/secrets";
import { readDocument, type SourceDocument } from "./document";
import { UNKNOWN } from "./export";
import { inLineOrder, InvalidFileError, type FileProblem } from "./problems";
import { readClusterScalar } from "./scalars";
import { findSecrets, replaceAt, type FileSecret } from "./secret-references";

export { formatProblem, InvalidFileError, type FileProblem } from "./problems";
export type { FileSecret } from "./secret-references";

export interface ClusterFile<Checked> {
  /** What the check returned. In it, a `{ secret: KEY }` has no value. */
  readonly checked: Checked;
  /** The check's warnings, and those about the file itself. */
  readonly warnings: readonly FileProblem[];
  readonly locate: (problem: Problem) => FileProblem;
  /** The description, with each secret replaced by what `resolve` gives for it. */
  readonly withSecrets: (resolve: (secret: FileSecret) => unknown) => unknown;
}

/** A class, as Pulumi's outputs are. A plain object would pass for a map of labels or tags. */
class Unresolved {
  readonly __pulumiOutput = true;
  toJSON(): string {
    return UNKNOWN;
  }
  toString(): string {
    return UNKNOWN;
  }
}

/** Stands for a secret or an unknown value. It looks like a Pulumi output, so the check skips its value. */
export const unresolved = Object.freeze(new Unresolved());

const deferred = (description: unknown, paths: readonly Path[]): unknown =>
  paths.reduce((result, path) => replaceAt(result, path, unresolved), description);

/** An empty field takes its default. For a count, that would take nodes away in silence. */
function warnOfEmptyCounts({ controlPlane, pools }: JsonObject, report: Report): void {
  const check = (group: unknown, path: Path): void => {
    if (isRecord(group) && group.count === null)
      report.warn([...path, "count"], "This is empty, which means 1. Give the number.");
  };
  check(controlPlane, ["controlPlane"]);
  for (const [name, pool] of Object.entries(isRecord(pools) ? pools : {})) check(pool, ["pools", name]);
}

/**
 * Reads a cluster file and checks it. Throws InvalidFileError with the problems of both steps, in line order.
 *
 * @param document What to check in place of the file's contents. `file` then only names it in messages.
 */
export function readClusterFile<Checked extends { readonly warnings: readonly Problem[] }>(
  file: string,
  platforms: readonly Platform[],
  check: (description: unknown) => Checked,
  document: SourceDocument = readDocument(file, readClusterScalar),
): ClusterFile<Checked> {
  const { value, errors, locate } = document;
  const report = new Report();
  warnOfEmptyCounts(value, report);
  const secrets = findSecrets(value, secretFieldsOf(platforms), report);
  // A malformed secret is kept from the check too, whose messages might quote it.
  const withheld = [...secrets.filter((secret) => "key" in secret), ...report.errors].map(({ path }) => path);

  let checked: Checked | undefined;
  try {
    checked = check(deferred(value, withheld));
  } catch (error) {
    if (!(error instanceof InvalidInputError)) throw error;
    for (const { path, message } of error.problems) report.error(path, message);
  }
  const problems = inLineOrder([...errors, ...report.errors.map(locate)]);
  if (!checked || problems.length > 0) throw new InvalidFileError(file, problems);

  return {
    checked,
    warnings: inLineOrder([...report.warnings, ...checked.warnings].map(locate)),
    locate,
    withSecrets: (resolve) =>
      secrets.reduce<unknown>((result, secret) => replaceAt(result, secret.path, resolve(secret)), value),
  };
}
