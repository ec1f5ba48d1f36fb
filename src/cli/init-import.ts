// The start of `init --from`.
import type { Draft } from "../init/draft";
import { importedDraft, isSettled } from "../init/imported";
import { readApimodel } from "./import";
import { notesAsJson, notesAsRemarks } from "./import-notes";

export interface Start {
  readonly draft: Draft;
  readonly notes?: { readonly json: object[]; readonly remarks: string[] };
}

export function importDraft(file: string): Start {
  const { cluster, blanks, notes } = readApimodel(file);
  const open = notes.filter((note) => !isSettled(note, blanks));
  return { draft: importedDraft(cluster), notes: { json: notesAsJson(open), remarks: notesAsRemarks(file, open) } };
}
