#!/usr/bin/env node
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { type GatedAction, gatedActions } from "../diff/types";
import { InvalidFileError } from "../description/file/problems";
import { either, messageOf } from "../support/text";
import { addInit } from "./init-command";
import type { ArtifactsOptions } from "./artifacts";
import { exitStatus, printOutcome, printRefusal, type Outcome } from "./output";
import type { PlanOptions } from "./plan";
import type { ReportOptions } from "./report";
import type { SourceOptions } from "./source";
import { validate } from "./validate";

interface Options {
  readonly json?: boolean;
}

async function run({ json = false }: Options, command: () => Outcome | Promise<Outcome>): Promise<void> {
  try {
    const outcome = await command();
    printOutcome(outcome, json);
    if (outcome.status) process.exitCode = outcome.status;
  } catch (error) {
    if (!(error instanceof InvalidFileError)) throw error;
    printRefusal(error, json);
    process.exitCode = exitStatus.refused;
  }
}

const MAX_LINES = 10_000;

function parsePath(text: string): string {
  if (text === "") throw new InvalidArgumentError("Give a file's path.");
  return text;
}

function parseBaseUrl(text: string): string {
  if (/^https?:\/\/[^@?#]+$/i.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError("Give an http or https URL with no account or query, or put the option last.");
}

function parseLines(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_LINES) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${MAX_LINES}.`);
}

/** Windows shows a computer's name in capitals, and Kubernetes never does. */
function parseNodeName(text: string): string {
  if (/^[a-z0-9][a-z0-9.-]{0,252}$/i.test(text)) return text.toLowerCase();
  throw new InvalidArgumentError("Give a node's name, as `hybrid-k8s plan` lists it.");
}

function parseActions(text: string, earlier: readonly GatedAction[] = []): GatedAction[] {
  const parse = (word: string): GatedAction => {
    const action = gatedActions.find((known) => known === word.trim());
    if (action === undefined) throw new InvalidArgumentError(`Give ${either(gatedActions)}, with commas between them.`);
    return action;
  };
  return [...earlier, ...text.split(",").map(parse)];
}

function parseConfig(text: string, earlier: SourceOptions["config"]): Record<string, string> {
  const [key, value] = text.split(/=(.*)/s);
  if (!key || value === undefined) throw new InvalidArgumentError("Give KEY=VALUE.");
  return { ...earlier, [key]: value };
}

/** For a command whose file may also be a Pulumi project's folder, or its program. */
const orProgram = (command: Command): Command =>
  command
    .option("--stack <name>", "the project's stack whose config is used, by default the selected or only one")
    .option("--cluster <name>", "which of a program's clusters, where it makes several")
    .option("--config <key=value>", "config for the program, over the stack's; may be repeated", parseConfig);

function addReportCommands(command: (usage: string, description: string) => Command): void {
  const reporting = (usage: string, description: string): Command =>
    command(usage, description)
      .addOption(new Option("--markdown", "print a short report, for a pull request's comment").conflicts("json"))
      .option(
        "--fail-on <actions>",
        "exit with 3 if the report has one of these actions, as in restore,replace,remove",
        parseActions,
      );

  reporting("diff <old> <new>", "say what a change of a cluster file does to each node").action(
    (old: string, file: string, options: Options & ReportOptions) =>
      run(options, async () => (await import("./diff.js")).diff(old, file, options)),
  );
  reporting("review <preview>", "say the same from the output of `pulumi preview --json`").action(
    (file: string, options: Options & ReportOptions) =>
      run(options, async () => (await import("./review.js")).review(file, options)),
  );
}

function addLiveCommands(command: (usage: string, description: string) => Command): void {
  type Live = Options & SourceOptions & { kubeconfig?: string };
  const live = (usage: string, description: string): Command =>
    command(usage, description).option("--kubeconfig <file>", "by default KUBECONFIG, then ~/.kube/config", parsePath);

  orProgram(live("doctor <file>", "compare a live cluster with its cluster file, and say what to do")).action(
    (file: string, options: Live) => run(options, async () => (await import("./doctor.js")).doctor(file, options)),
  );
  orProgram(live("logs", "print a node's setup, kubelet, containerd and csi-proxy logs"))
    .argument("<node>", "the node's name", parseNodeName)
    .option("--lines <count>", "lines of each log", parseLines, 200)
    .option("--file <file>", "the cluster file, for what the Node does not tell", parsePath)
    .action((node: string, options: Live & { lines: number; file?: string }) =>
      run(options, async () => (await import("./logs.js")).logs(node, options)),
    );
  live("backup", "take a snapshot of etcd, and copy it off the cluster")
    .option("--out <file>", "the file to create", parsePath)
    .addOption(new Option("--to-store", "send it to the cluster's store instead").conflicts("out"))
    .action(({ out, toStore, ...options }: Live & { out?: string; toStore?: true }, self: Command) => {
      if (out === undefined && !toStore) self.error("error: give either '--out <file>' or '--to-store'");
      return run(options, async () => {
        const { backup, backupToStore } = await import("./backup.js");
        return out === undefined ? backupToStore(options) : backup({ ...options, out });
      });
    });
}

/** Each command but `validate` is loaded when it runs, so that none pays for another's imports, such as Pulumi. */
function createProgram(): Command {
  const program = new Command("hybrid-k8s")
    .description("Check, explain and compare cluster files, and diagnose or back up a live cluster.")
    .showHelpAfterError("Run `hybrid-k8s --help` for usage.")
    .exitOverride();
  const command = (usage: string, description: string): Command =>
    program.command(usage).description(description).option("--json", "print JSON, for programs");

  addInit(command("init", "write a new Pulumi project, ready for `pulumi up`"), run);
  orProgram(
    command("validate <file>", "check a cluster file or a Pulumi project's program, and list every problem"),
  ).action((file: string, options: Options & SourceOptions) => run(options, () => validate(file, options)));
  orProgram(command("plan <file>", "say what a cluster file gives: machines, quotas, addresses, names and resources"))
    .option("--nodes", "list every node, even of a large cluster")
    .addOption(new Option("--mermaid", "print only a Mermaid picture of the cluster").conflicts(["json", "nodes"]))
    .action((file: string, options: Options & PlanOptions) =>
      run(options, async () => (await import("./plan.js")).plan(file, options)),
    );
  orProgram(command("render <file>", "write each node's files, with placeholders for secrets"))
    .requiredOption("--out <dir>", "the folder to write to")
    .action((file: string, options: Options & SourceOptions & { out: string }) => {
      if (options.out === "") program.error("error: option '--out <dir>' is empty");
      return run(options, async () => (await import("./render.js")).render(file, options.out, options));
    });
  orProgram(command("artifacts <file>", "list the files and images that a mirror must hold"))
    .option("--fetch-checksums [base]", "ask the publishers, or a mirror at this URL, for digests", parseBaseUrl)
    .action((file: string, options: Options & ArtifactsOptions) =>
      run(options, async () => (await import("./artifacts.js")).artifacts(file, options)),
    );
  orProgram(command("export <project>", "print a program's cluster as a cluster file, for diff")).action(
    (project: string, options: Options & SourceOptions) =>
      run(options, async () => (await import("./export.js")).exportProgram(project, options)),
  );
  command("import <apimodel>", "print a cluster file for a new cluster like an aks-engine apimodel's")
    .option("--all-notes", "list the harmless notes too, instead of counting them")
    .action((file: string, options: Options & { allNotes?: true }) =>
      run(options, async () => (await import("./import.js")).importFile(file, options)),
    );
  orProgram(
    command("snapshots <file>", "list the snapshots in a cluster file's store, even if the cluster is gone"),
  ).action((file: string, options: Options & SourceOptions) =>
    run(options, async () => (await import("./snapshots.js")).snapshots(file, options)),
  );
  addReportCommands(command);
  addLiveCommands(command);
  return program;
}

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? exitStatus.done : exitStatus.usage;
    return;
  }
  // Pulumi rejects every output that depends on a failed one. The first says it all.
  if (process.exitCode === exitStatus.refused) return;
  process.exitCode = exitStatus.refused;
  const problem = { path: [], message: `The command failed: ${messageOf(error)}` };
  printRefusal(new InvalidFileError("hybrid-k8s", [problem]), process.argv.includes("--json"));
}

// A reader that has seen enough, such as `head`, is not a failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") process.exitCode = exitStatus.refused;
  });
}
process.on("unhandledRejection", fail);
// The process ends by itself: process.exit() would cut off output that a pipe has not yet taken.
createProgram().parseAsync().catch(fail);
