// Fills a draft's blanks: from the options, then from defaults, then by asking.
import path from "node:path";
import { InvalidInputError, type Problem } from "../support/problems";
import { errorsSoFar, isOpen, objectionTo, questionOf, withAnswer } from "./answers";
import { Draft } from "./draft";
import type { Asker } from "./prompts";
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

/** The cluster is named after its folder, if that name will do. */
export function withDefaultName(draft: Draft, folder: string): Draft {
  const own = path.basename(path.resolve(folder));
  return draft.has(name.path) || objectionTo(draft, name, own) !== undefined ? draft : withAnswer(draft, name, [own]);
}

export const missingFrom = (draft: Draft): Question[] =>
  questionsFor(draft.platform).filter((question) => !question.optional && isOpen(draft, question));

/** Asks for each open field. The optional ones are asked only along with others, so that full options ask nothing. */
export async function interview(start: Draft, asker: Asker): Promise<Draft> {
  if (missingFrom(start).length === 0) return start;
  const usualVersion = String(Draft.starter(start.platform).description.kubernetesVersion);
  let draft = start;
  for (const question of questionsFor(start.platform)) {
    if (!isOpen(draft, question)) continue;
    const judge = (text: string) => objectionTo(draft, question, text);
    const answer = await asker.answer(question, judge, question === kubernetesVersion ? usualVersion : undefined);
    draft = withAnswer(draft, question, [answer]);
  }
  return draft;
}
