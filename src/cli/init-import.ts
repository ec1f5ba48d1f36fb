// The start and the end of `init --from`.
import type { Draft } from "../init/draft";
import { importedDraft, isSettled } from "../init/imported";
import { withLinuxAgents } from "../init/linux-agents";
import { readApimodel } from "./import";
import { notesAsJson, notesAsRemarks } from "./import-notes";

interface Finished {
  readonly draft: Draft;
  readonly notes?: { readonly json: object[]; readonly remarks: string[] };
}

export interface Start {
  readonly draft: Draft;
  /** Takes the draft once it has every answer. */
  readonly finish?: (answered: Draft) => Finished;
}

export function importDraft(file: string): Start {
  const { cluster, notes } = readApimodel(file);
  const imported = importedDraft(cluster);
  return {
    draft: imported,
    finish(answered) {
      const { draft, notes: added } = withLinuxAgents(answered);
      const open = [...added, ...notes.filter((note) => !isSettled(note, imported, draft))];
      return { draft, notes: { json: notesAsJson(open), remarks: notesAsRemarks(file, open) } };
    },
  };
}
