// Fills a draft's blanks: from the options, then from defaults, then by asking.
import path from "node:path";
import { InvalidInputError, type Problem } from "../support/problems";
import { answeredIn, errorsSoFar, isOpen, missingFrom, objectionTo, questionOf, withAnswer } from "./answers";
import { Draft } from "./draft";
import type { Asker, Judge } from "./prompts";
import { kubernetesVersion, name, questionsFor } from "./questions";
import type { Question } from "../description/starter";

/** Each option's values, by its name without dashes. */
export type Given = ReadonlyMap<string, readonly string[]>;

/** Throws InvalidInputError with every error that the draft has so far. Each names the option that would fix it. */
export function refuseErrors(draft: Draft, others: readonly Problem[] = []): void {
  const errors = [...others, ...errorsSoFar(draft)].map((error) => {
    const question = questionOf(draft, error);
    return question ? { ...error, message: `--${question.option}: ${error.message}` } : error;
  });
  if (errors.length > 0) throw new InvalidInputError(errors);
}

/** The options win over what the draft has. Throws InvalidInputError. */
export function withOptions(start: Draft, given: Given): Draft {
  let draft = start;
  const refused: Problem[] = [];
  for (const question of questionsFor(start.platform)) {
    const values = given.get(question.option);
    try {
      if (values) draft = withAnswer(draft, question, values);
    } catch (error) {
      if (!(error instanceof InvalidInputError)) throw error;
      refused.push(...error.problems);
    }
  }
  refuseErrors(draft, refused);
  return draft;
}

const nameOf = (folder: string): string => path.basename(path.resolve(folder));

/** Why the cluster cannot be named after its folder, if it cannot. */
export const objectionToFolder = (draft: Draft, folder: string): string | undefined =>
  objectionTo(draft, name, nameOf(folder))?.message;

/** The cluster is named after its folder, if that name will do. */
export const withDefaultName = (draft: Draft, folder: string): Draft =>
  draft.has(name.path) || objectionToFolder(draft, folder) !== undefined
    ? draft
    : withAnswer(draft, name, [nameOf(folder)]);

/** A refused answer that is given again is let through, so that a wrong earlier answer cannot trap the user. */
function judgeOf(draft: Draft, question: Question): Judge {
  let refused: string | undefined;
  return (text) => {
    const objection = objectionTo(draft, question, text);
    if (!objection?.isFromChecks) return objection?.message;
    if (text === refused) return undefined;
    refused = text;
    return `${objection.message} (To change an earlier answer, press Enter again.)`;
  };
}

async function ask(start: Draft, question: Question, asker: Asker): Promise<Draft> {
  const draft = start.has(question.path) ? start.with(question.path, null) : start;
  const usualVersion = () => String(Draft.starter(draft.platform).description.kubernetesVersion);
  const suggestion = question === kubernetesVersion ? usualVersion() : undefined;
  return withAnswer(draft, question, [await asker.answer(question, judgeOf(draft, question), suggestion)]);
}

/** While answers conflict, the user chooses one to give again: a check may blame a right answer for a wrong one. */
async function reconcile(start: Draft, last: Question, asker: Asker): Promise<Draft> {
  for (let draft = start; ;) {
    const [error] = errorsSoFar(draft);
    if (error === undefined) return draft;
    const likeliest = [questionOf(draft, error) ?? last, last];
    draft = await ask(draft, await asker.wrongAnswer(error, [...new Set([...likeliest, ...answeredIn(draft)])]), asker);
  }
}

/** Asks for each open field. The optional ones are asked only along with others, so that full options ask nothing. */
export async function interview(start: Draft, asker: Asker): Promise<Draft> {
  if (missingFrom(start).length === 0) return start;
  let draft = start;
  for (const question of questionsFor(start.platform)) {
    if (isOpen(draft, question)) draft = await reconcile(await ask(draft, question, asker), question, asker);
  }
  return draft;
}
