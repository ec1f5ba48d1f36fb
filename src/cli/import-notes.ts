// The importer's notes, for programs and for people.
import { type Note, type Rank, ranks } from "../apimodel/notes";
import { type FileProblem, formatProblem } from "../description/file/problems";
import { counted, problemsAsJson } from "./output";

type FileNote = Note & FileProblem;

const headings: Record<Rank, string> = {
  decide: "To decide before the first `pulumi up`",
  change: "What behaves differently in the new cluster",
  harmless: "Harmless",
};

export const notesAsJson = (notes: readonly FileNote[]): object[] =>
  notes.map((note) => ({ ...problemsAsJson([note])[0], rank: note.rank }));

/** Notes with the same message, such as one for each pool, list their places and then say it once. */
function formatNotes(file: string, notes: readonly FileNote[]): string[] {
  return [...new Set(notes.map(({ message }) => message))].flatMap((message) =>
    notes
      .filter((note) => note.message === message)
      .map((note) => `note: ${formatProblem(file, note)}`)
      .map((text, at, all) => (at < all.length - 1 ? text.slice(0, text.indexOf("\n")) : text)),
  );
}

/** A section for each rank that has notes. The harmless ones are only counted, unless `all` is true. */
export function notesAsRemarks(file: string, notes: readonly FileNote[], all = false): string[] {
  return ranks.flatMap((rank) => {
    const ranked = notes.filter((note) => note.rank === rank);
    if (ranked.length === 0) return [];
    if (rank === "harmless" && !all)
      return [
        `Not shown: ${counted(ranked.length, "harmless note")}. \`hybrid-k8s import --all-notes\` lists every note.`,
      ];
    return [`${headings[rank]} (${counted(ranked.length, "note")}):`, ...formatNotes(file, ranked), ""];
  });
}
