import { stringify } from "yaml";
import { importApimodel } from "../apimodel";
import { readDocument, type ScalarRule } from "../description/file/document";
import { InvalidFileError } from "../description/file/problems";
import { InvalidInputError } from "../support/problems";
import { notesAsJson, notesAsRemarks } from "./import-notes";
import type { Outcome } from "./output";

const heading = "# Imported from an apimodel. It describes a new cluster: no running VM is adopted or changed.";

/** A release written as 1.30 must not become 1.3. The importer converts text where it wants a number. */
const keepSpelling: ScalarRule = ({ written, value }) => (typeof value === "number" ? written : value);

/** The import of a file, with each note's line. Throws InvalidFileError. */
export function readApimodel(file: string) {
  const { value, errors, locate } = readDocument(file, keepSpelling);
  if (errors.length > 0) throw new InvalidFileError(file, errors);
  try {
    const { notes, ...imported } = importApimodel(value);
    return { ...imported, notes: notes.map((note) => (note.path.length > 0 ? { ...note, ...locate(note) } : note)) };
  } catch (error) {
    throw error instanceof InvalidInputError ? new InvalidFileError(file, error.problems.map(locate)) : error;
  }
}

export function importFile(file: string, { allNotes = false }: { readonly allNotes?: boolean } = {}): Outcome {
  const { cluster, blanks, notes } = readApimodel(file);
  const toFill = blanks.map((field) => `# To fill in: ${field}`);
  // YAML 1.1 quotes `on` and `no`, so the file reads the same in every parser.
  const yaml = stringify(cluster, { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false }).trimEnd();
  return {
    json: { cluster, notes: notesAsJson(notes) },
    text: [heading, ...toFill, yaml].join("\n"),
    remarks: notesAsRemarks(file, notes, allNotes),
  };
}
