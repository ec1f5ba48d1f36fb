// The options of `init`. What it does is loaded when it runs.
import { type Command, InvalidArgumentError, Option } from "commander";
import { type Language, languages, sharedQuestions } from "../init/questions";
import type { Question } from "../description/starter";
import { platforms } from "../platforms";
import type { Outcome } from "./output";

export interface InitOptions {
  readonly json?: boolean;
  readonly platform?: string;
  readonly language: Language;
  readonly from?: string;
  readonly package?: string;
}

type Run = (options: InitOptions, command: () => Promise<Outcome>) => Promise<void>;

function notEmpty(text: string): string {
  if (text === "") throw new InvalidArgumentError("It cannot be empty.");
  return text;
}

export function addInit(command: Command, run: Run): void {
  const given = new Map<string, string[]>();
  const names = platforms.map(({ name }) => name);
  command
    .showHelpAfterError("Run `hybrid-k8s init --help` for usage.")
    .argument("<dir>", "the project's folder", notEmpty)
    .addOption(new Option("--platform <name>", "where the cluster runs").choices(names))
    .addOption(new Option("--language <name>", "of the Pulumi program").choices(languages).default(languages[0]))
    .option("--from <apimodel>", "start from an aks-engine apimodel", notEmpty)
    .option("--package <source>", "this package's tarball or git URL, by default a copy of the one that runs");

  function addQuestions(heading: string, questions: readonly Question[]): void {
    command.optionsGroup(heading);
    for (const { option, value, text } of questions) {
      if (command.options.some(({ long }) => long === `--${option}`)) continue;
      command.option(`--${option} <${value}>`, text, (answer: string) =>
        given.set(option, [...(given.get(option) ?? []), answer]),
      );
    }
  }
  addQuestions("Every cluster:", sharedQuestions);
  for (const { title, starter } of platforms) addQuestions(`${title}:`, starter.questions);

  command.action((folder: string, options: InitOptions) =>
    run(options, async () => (await import("./init.js")).init(folder, options, given, command)),
  );
}
