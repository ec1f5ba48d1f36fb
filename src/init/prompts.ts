// The questions at a terminal. They go to standard error, which leaves standard output to the result.
import { input, select } from "@inquirer/prompts";
import { printable } from "../description/file/problems";
import type { Platform } from "../platform";
import { dotted, InvalidInputError, type Problem } from "../support/problems";
import { sshKey } from "./questions";
import { ownKeyFiles, PRIVATE_KEY } from "./ssh-keys";
import type { Question } from "../description/starter";

/** Says why an answer cannot be taken, if it cannot. */
export type Judge = (answer: string) => string | undefined;

export interface Asker {
  platform(choices: readonly Platform[]): Promise<Platform>;
  answer(question: Question, judge: Judge, suggestion?: string): Promise<string>;
  /** Which of the answers is to blame for a problem. */
  wrongAnswer(problem: Problem, choices: readonly Question[]): Promise<Question>;
}

export interface Terminal {
  readonly input: NodeJS.ReadableStream;
  readonly output: NodeJS.WritableStream;
}

function cancelled(error: unknown): never {
  if (!(error instanceof Error && error.name === "ExitPromptError")) throw error;
  throw new InvalidInputError([{ path: [], message: "Cancelled. Nothing was written." }]);
}

const promptOf = ({ text, optional }: Question): string => (optional ? `${text} (Enter to skip)` : text);

/** Ctrl-C gives an InvalidInputError. */
export function askerAt(terminal: Terminal): Asker {
  function typed(message: string, judge: Judge, suggestion?: string): Promise<string> {
    const validate = (answer: string): string | true => {
      const objection = judge(answer);
      return objection === undefined ? true : printable(objection);
    };
    const transformer = (answer: string): string => (PRIVATE_KEY.test(answer) ? "(a private key)" : answer);
    return input({ message, default: suggestion, validate, transformer }, terminal);
  }

  async function keyFile(judge: Judge): Promise<string> {
    const own = ownKeyFiles().map((file) => ({ name: printable(file), value: file }));
    const choices = [...own, { name: "Another file", value: "" }];
    const chosen = own.length > 0 ? await select({ message: sshKey.text, choices }, terminal) : "";
    return chosen || typed("Path of an SSH public key file (`ssh-keygen -t ed25519` makes one)", judge);
  }

  return {
    platform: (platforms) =>
      select(
        { message: "Platform", choices: platforms.map((value) => ({ name: value.title, value })) },
        terminal,
      ).catch(cancelled),
    answer: (question, judge, suggestion) =>
      (question === sshKey ? keyFile(judge) : typed(promptOf(question), judge, suggestion)).catch(cancelled),
    wrongAnswer({ path, message }, questions) {
      terminal.output.write(`${printable(`${dotted(path)}: ${message}`)}\n`);
      const choices = questions.map((value) => ({ name: value.text, value }));
      return select({ message: "Which answer do you want to change?", choices }, terminal).catch(cancelled);
    },
  };
}
