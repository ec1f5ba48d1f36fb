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

export const missingFrom = (draft: Draft): Question[] =>
  questionsFor(draft.platform).filter((question) => !question.optional && isOpen(draft, question));

export const answeredIn = (draft: Draft): Question[] =>
  questionsFor(draft.platform).filter(({ path }) => draft.has(path));

/**
 * The errors of a draft, without those that only say that a question is still open. An open field may have a default,
 * such as the nodes' range. The answers after it would be checked against that, so their errors wait.
 */
export function errorsSoFar(draft: Draft): Problem[] {
  const { errors } = draft.check();
  const questions = questionsFor(draft.platform);
  const defaulted = missingFrom(draft).find((open) => !errors.some((error) => questionOf(draft, error) === open));
  const waiting = defaulted ? questions.slice(questions.indexOf(defaulted)) : [];
  return errors.filter((error) => {
    const question = questionOf(draft, error);
    return !question || (draft.has(question.path) && !waiting.includes(question));
  });
}

export interface Objection {
  readonly message: string;
  /** The answer fits into the draft, so the fault may be another answer's. */
  readonly isFromChecks: boolean;
}

/** Why an answer cannot be taken, if it cannot. The errors that it brings out in other answers do not count. */
export function objectionTo(draft: Draft, question: Question, text: string): Objection | undefined {
  try {
    const own = errorsSoFar(withAnswer(draft, question, [text])).find(
      (error) => (questionOf(draft, error) ?? question) === question,
    );
    return own && { message: own.message, isFromChecks: true };
  } catch (error) {
    if (error instanceof InvalidInputError) return { message: error.problems[0]?.message ?? "", isFromChecks: false };
    throw error;
  }
}
