// The description that a command works on: a cluster file's, an export's or a Pulumi program's.
import { type CheckedCluster, checkNodePool } from "../bootstrap/check-cluster";
import { type ClusterFile, type FileProblem, InvalidFileError, readClusterFile, unresolved } from "../description/file";
import type { SourceDocument } from "../description/file/document";
import { pathsOfText, UNKNOWN, withUnknowns } from "../description/file/export";
import { refuseFile } from "../description/file/problems";
import type { Platform } from "../platform";
import { checkCluster, platforms } from "../platforms";
import { dotted, type Problem } from "../support/problems";
import { either, quoted } from "../support/text";
import { asRemarks, problemsAsJson } from "./output";
import { AVOID_PLACEHOLDER, type ProgramRun, runProgram } from "./program";
import type { Component } from "./program-messages";
import { isProgram, shown } from "./program-project";
import type { StackOptions } from "./program-stack";

export interface SourceOptions extends StackOptions {
  /** The name of one of a program's components, or the `name` in its arguments. */
  readonly cluster?: string;
}

export interface Source extends ClusterFile<CheckedCluster> {
  /** What messages call it: a file's path, or a component's class and name. */
  readonly title: string;
  /** What could not be checked. */
  readonly notes: readonly FileProblem[];
  /** Where a program gave the description. */
  readonly component?: Component;
}

type Check = (description: unknown) => CheckedCluster;

const NOT_CHECKED = "Only a deployment knows this value, so it was not checked.";
const FROM_PLACEHOLDER = `This was made from a secret, a lookup, another stack's output or a stack's name that is not available here, and nothing can be planned without it. ${AVOID_PLACEHOLDER} For the name of the stack or its organization, add --stack ORGANIZATION/STACK.`;

const isCluster = ({ type }: Component): boolean => type.endsWith("Cluster");
const titleOf = ({ type, name }: Component): string => `${type} ${name}`;
const asProblems = (messages: readonly string[]): Problem[] => messages.map((message) => ({ path: [], message }));

/** A refusal prints no notes, although one of them may be its cause. */
const withNotes = (message: string, notes: readonly string[]): string =>
  notes.length === 0 ? message : [message.replace(/\.?$/, "."), ...notes].join(" ");

function read(title: string, check: Check, document?: SourceDocument): Source {
  const checkKnown: Check = (description) => check(withUnknowns(description, () => unresolved));
  const file = readClusterFile(title, platforms, checkKnown, document);
  const unknown = pathsOfText(
    file.withSecrets(() => undefined),
    (text) => text === UNKNOWN,
  );
  return { ...file, title, notes: unknown.map((path) => file.locate({ path, message: NOT_CHECKED })) };
}

/** Arguments that come straight from a cluster file are read from it again, which gives each message its line. */
function readComponent(component: Component): Source {
  const platform = platforms.find(({ name }) => name === component.platform) as Platform;
  const check: Check = (args) => (isCluster(component) ? checkCluster(args, platform) : checkNodePool(args, platform));
  if (component.file !== undefined) return { ...read(shown(component.file), check), component };

  const placeholders = new Set(component.placeholders.map(dotted));
  const locate = (problem: Problem) =>
    placeholders.has(dotted(problem.path)) && problem.message !== NOT_CHECKED
      ? { ...problem, message: FROM_PLACEHOLDER }
      : problem;
  return { ...read(titleOf(component), check, { value: component.description, errors: [], locate }), component };
}

function refuseFailure(target: string, { components, failure, notes }: ProgramRun): void {
  if (!failure) return;
  // A component that refuses its arguments ends the program. Checking them here tells each problem with its path.
  for (const component of components.slice(-1)) readComponent(component);
  const problems = failure.problems.map((problem) => ({ ...problem, message: withNotes(problem.message, notes) }));
  throw new InvalidFileError(failure.file ?? target, problems);
}

function choose(target: string, { components, notes }: ProgramRun, wanted: string | undefined): readonly Component[] {
  if (components.length === 0) {
    const message =
      "The program made no cluster and no node pool. Check the path and the stack. A component that is made inside `apply` is not seen: make it outside.";
    refuseFile(target, withNotes(message, notes));
  }
  if (wanted === undefined) return components;
  const named = components.filter(({ name }) => name === wanted);
  const chosen = named.length > 0 ? named : components.filter(({ description }) => description.name === wanted);
  if (chosen.length > 0) return chosen;
  const names = either(components.map(({ name }) => name));
  return refuseFile(target, `The program has no component named ${quoted(wanted)}. Give --cluster ${names}.`);
}

function oneCluster(target: string, components: readonly Component[]): Component[] {
  const clusters = components.filter(isCluster);
  if (clusters.length === 1) return clusters;
  const names = new Set(clusters.map(({ name }) => name));
  // Components of different classes or parents may share a name.
  const choices =
    names.size === clusters.length ? [...names] : clusters.map(({ description }) => JSON.stringify(description.name));
  const fix =
    new Set(choices).size === clusters.length
      ? `Add --cluster with ${either(choices)}.`
      : "Some have the same resource name, so --cluster cannot choose. Give each a name of its own.";
  return refuseFile(
    target,
    clusters.length > 1
      ? `The program makes ${clusters.length} clusters. ${fix}`
      : "This command needs a cluster, and found only node pools. Check those with `hybrid-k8s validate`, and see what they make with `pulumi preview`.",
  );
}

function readAll(target: string, options: SourceOptions, narrow: typeof oneCluster): Source[] {
  if (!isProgram(target)) {
    const given = (["stack", "cluster", "config"] as const).find((option) => options[option] !== undefined);
    if (given)
      refuseFile(
        target,
        `This is a file, and --${given} is for a program. Remove it, or give a Pulumi project's folder.`,
      );
    return [read(target, checkCluster)];
  }
  const run = runProgram(target, options);
  refuseFailure(target, run);
  return narrow(target, choose(target, run, options.cluster))
    .map(readComponent)
    .map((source, at) => ({ ...source, notes: [...(at === 0 ? asProblems(run.notes) : []), ...source.notes] }));
}

/** A file's cluster, or every cluster and node pool of a program, each of them checked. */
export const readSources = (target: string, options: SourceOptions): Source[] =>
  readAll(target, options, (_, components) => [...components]);

/** The one cluster that a command is about. */
export function readSource(target: string, options: SourceOptions): Source {
  const [source] = readAll(target, options, oneCluster) as [Source];
  return source;
}

/** A source's notes, for an `Outcome`. The JSON has the field only where there are some. */
export const notesOf = ({ title, notes }: Source) => ({
  json: notes.length > 0 ? { notes: problemsAsJson(notes) } : {},
  remarks: asRemarks("note", title, notes),
});
