import path from "node:path";
import type { Command } from "commander";
import { InvalidFileError, printable } from "../description/file/problems";
import { missingFrom } from "../init/answers";
import { DOCS, Draft } from "../init/draft";
import {
  type Given,
  interview,
  objectionToFolder,
  refuseErrors,
  withDefaultName,
  withOptions,
} from "../init/interview";
import { ownTarball, packageSourceOf } from "../init/package-source";
import { enclosingRepository, fileNames, nextCommands, projectFiles, WORKFLOW } from "../init/project";
import type { Asker } from "../init/prompts";
import { name as nameQuestion, questionsFor } from "../init/questions";
import { refuseExisting, writeProject } from "../init/write";
import { platforms, readCluster } from "../platforms";
import { InvalidInputError, type Problem } from "../support/problems";
import { either } from "../support/text";
import type { InitOptions } from "./init-command";
import { importDraft, type Start } from "./init-import";
import { asRemarks, counted, exitStatus, problemsAsJson, type Outcome } from "./output";

const MISSING = "There is no terminal to ask at, and these options are missing:";

class UsageError extends InvalidInputError {}

const missingOptions = (draft: Draft, folder: string): Problem[] =>
  missingFrom(draft).map((question) => {
    const { option, value, text, path } = question;
    const why = question === nameQuestion && objectionToFolder(draft, folder);
    return {
      path,
      message: `--${option} <${value}>: ${text}${why ? `. The folder's name will not do: ${printable(why)}` : ""}`,
    };
  });

async function startOf(folder: string, options: InitOptions, given: Given, asker?: Asker): Promise<Start> {
  const chosen = platforms.find(({ name }) => name === options.platform);
  if (options.from !== undefined) {
    const start = importDraft(options.from);
    if (!chosen || chosen === start.draft.platform) return start;
    const message = `An apimodel describes a cluster on ${start.draft.platform.title}. Leave out --platform.`;
    throw new UsageError([{ path: [], message }]);
  }
  const platform = chosen ?? (await asker?.platform(platforms));
  if (platform) return { draft: Draft.starter(platform) };

  const needs = platforms.map((each) => {
    const missing = missingFrom(withDefaultName(Draft.starter(each), folder)).filter((it) => !given.has(it.option));
    return `--platform ${[each.name, ...missing.map(({ option }) => `--${option}`)].join(" ")}`;
  });
  const message = `There is no terminal to ask at, so give the options of one platform:`;
  throw new UsageError([message, ...needs].map((line) => ({ path: [], message: line })));
}

async function complete(folder: string, start: Start, given: Given, asker?: Asker): Promise<Draft> {
  const { platform } = start.draft;
  const foreign = [...given.keys()].filter((option) => !questionsFor(platform).some((it) => it.option === option));
  if (foreign.length > 0) {
    const message = `A cluster on ${platform.title} has no use for ${either(foreign.map((option) => `--${option}`))}.`;
    throw new UsageError([{ path: [], message }]);
  }
  const filled = withDefaultName(withOptions(start.draft, given), folder);
  const draft = asker ? await interview(filled, asker) : filled;
  const missing = missingOptions(draft, folder);
  if (missing.length > 0) throw new UsageError(missing);
  refuseErrors(draft);
  return draft;
}

function remindersFor(folder: string, draft: Draft, warnings: number): string[] {
  const repository = enclosingRepository(folder);
  return [
    ...(warnings > 0 ? [`cluster.yaml has ${counted(warnings, "warning")}. Read each before \`pulumi up\`.`] : []),
    ...draft.platform.starter.reminders,
    "Pulumi needs a place for its state. If you have none yet, `pulumi login --local` keeps it on this computer.",
    "Commit the project with its package-lock.json, and each pull request gets a report of what it does to the nodes.",
    ...(repository
      ? [
          `GitHub runs workflows only from a repository's root, ${repository}. docs/init.md says how to move ${WORKFLOW}.`,
        ]
      : []),
  ].map((text) => text.replaceAll(" docs/", ` ${DOCS}/`));
}

/** Throws InvalidInputError or InvalidFileError, and has then written nothing. */
export async function createProject(folder: string, options: InitOptions, given: Given, asker?: Asker) {
  // Whatever can be refused without the answers is refused before the first question.
  refuseExisting(folder, fileNames(options.language));
  const source = options.package === undefined ? undefined : packageSourceOf(options.package);
  const start = await startOf(folder, options, given, asker);
  const answered = await complete(folder, start, given, asker);
  const { draft, notes } = start.finish?.(answered) ?? { draft: answered };
  const files = projectFiles(draft, options.language, source ?? ownTarball());
  writeProject(folder, files);

  const names = Object.keys(files);
  const file = path.join(folder, "cluster.yaml");
  const { warnings } = readCluster(file);
  const [next, reminders] = [
    nextCommands(folder, draft, options.language),
    remindersFor(folder, draft, warnings.length),
  ];
  const indented = (lines: readonly string[]) => lines.map((line) => `  ${line}`);
  const lines = [`Wrote ${folder}:`, ...indented(names), "", ...reminders, "", "Next:", ...indented(next)];
  return {
    json: {
      directory: path.resolve(folder),
      files: names,
      next,
      reminders,
      notes: notes?.json ?? [],
      warnings: problemsAsJson(warnings),
    },
    text: lines.map(printable).join("\n"),
    remarks: [...(notes?.remarks ?? []), ...asRemarks("warning", file, warnings)],
  } satisfies Outcome;
}

async function terminalAsker(): Promise<Asker | undefined> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return undefined;
  return (await import("../init/prompts.js")).askerAt({ input: process.stdin, output: process.stderr });
}

export async function init(folder: string, options: InitOptions, given: Given, command: Command): Promise<Outcome> {
  try {
    return await createProject(folder, options, given, await terminalAsker());
  } catch (error) {
    if (error instanceof UsageError) {
      const { problems } = error;
      if (options.json)
        return { json: { errors: problemsAsJson(problems) }, text: "", remarks: [], status: exitStatus.usage };
      const heading = problems.some(({ path }) => path.length > 0) ? [MISSING] : [];
      command.error(`error: ${[...heading, ...problems.map(({ message }) => message)].join("\n  ")}`);
    }
    if (error instanceof InvalidInputError) throw new InvalidFileError("init", error.problems);
    throw error;
  }
}
