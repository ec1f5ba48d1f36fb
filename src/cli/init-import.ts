// The start of `init --from`.
import { importApimodel } from "../apimodel";
import { readDocument } from "../description/file/document";
import { InvalidFileError } from "../description/file/problems";
import type { Draft } from "../init/draft";
import { importedDraft } from "../init/imported";
import { InvalidInputError } from "../support/problems";
import { asRemarks, problemsAsJson } from "./output";

export interface Start {
  readonly draft: Draft;
  notes?(draft: Draft): { json: object[]; remarks: string[] };
}

export function importDraft(file: string): Start {
  const { value, errors, locate } = readDocument(file, (it) => (typeof it.value === "number" ? it.written : it.value));
  if (errors.length > 0) throw new InvalidFileError(file, errors);
  try {
    const { cluster, notes } = importApimodel(value);
    const located = notes.map((note) => (note.path.length > 0 ? locate(note) : note));
    return {
      draft: importedDraft(cluster),
      notes: () => ({ json: problemsAsJson(located), remarks: asRemarks("note", file, located) }),
    };
  } catch (error) {
    throw error instanceof InvalidInputError ? new InvalidFileError(file, error.problems.map(locate)) : error;
  }
}
