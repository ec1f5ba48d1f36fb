// Puts answers into a draft, and judges them with the checks of `validate`.
import { InvalidFileError } from "../description/file/problems";
import { InvalidInputError, type Path, type Problem } from "../support/problems";
import type { Draft } from "./draft";
import { questionsFor, sshKey } from "./questions";
import { PRIVATE_KEY, readPublicKeys } from "./ssh-keys";
import type { Question } from "../description/starter";

const isWithin = (path: Path, field: Path): boolean => field.every((key, at) => path[at] === key);

/** The question whose field a problem is about. */
export const questionOf = (draft: Draft, { path }: Problem): Question | undefined =>
  questionsFor(draft.platform).find((question) => isWithin(path, question.path));

export const isOpen = (draft: Draft, question: Question): boolean =>
  !draft.has(question.path) && (question.when?.(draft.description) ?? true);

function keysIn(file: string): string[] {
  try {
    return readPublicKeys(file);
  } catch (error) {
    if (!(error instanceof InvalidFileError)) throw error;
    // What is not a path may be a key that was pasted in its place.
    const place = /\s/.test(file) && !/[\\/].*\.pub$/.test(file) ? "" : file;
    throw new InvalidInputError(
      error.problems.map(({ line, message }) => ({
        path: sshKey.path,
        message: place ? `${place}${line === undefined ? "" : `:${line}`}: ${message}` : message,
      })),
    );
  }
}

/** Throws InvalidInputError for an answer that cannot even be put in. An empty answer leaves the field as it is. */
export function withAnswer(draft: Draft, question: Question, given: readonly string[]): Draft {
  const refuse = (message: string): never => {
    throw new InvalidInputError([{ path: question.path, message }]);
  };
  if (given.some((text) => PRIVATE_KEY.test(text))) refuse("This is a private key, which is never needed here.");
  const texts = question.list && question !== sshKey ? given.flatMap((text) => text.split(",")) : given;
  const items = texts.map((text) => text.trim()).filter((text) => text !== "");
  const last = items.at(-1);
  if (last === undefined) return question.optional ? draft : refuse("This cannot be empty.");
  if (question !== sshKey) return draft.with(question.path, question.list ? items : last);
  if (items.some((item) => /^(ssh|ecdsa|sk)-\S+ AAAA/.test(item))) refuse("Give the key file's path, not the key.");
  return draft.with(question.path, [...new Set(items.flatMap(keysIn))]);
}

/** The errors of a draft, without those that only say that a question is still open. */
export function errorsSoFar(draft: Draft): Problem[] {
  return draft.check().errors.filter((error) => {
    const question = questionOf(draft, error);
    return !question || draft.has(question.path);
  });
}

/** Why an answer cannot be taken, if it cannot. */
export function objectionTo(draft: Draft, question: Question, text: string): string | undefined {
  try {
    const earlier = new Set(errorsSoFar(draft).map((error) => JSON.stringify(error)));
    return errorsSoFar(withAnswer(draft, question, [text])).find((error) => !earlier.has(JSON.stringify(error)))
      ?.message;
  } catch (error) {
    if (error instanceof InvalidInputError) return error.problems[0]?.message;
    throw error;
  }
}
