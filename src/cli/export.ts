import { refuseFile } from "../description/file/problems";
import { asRemarks, type Outcome } from "./output";
import { isProgram } from "./program-project";
import { notesOf, readSource, type SourceOptions } from "./source";

/** A program's cluster as a cluster file, for `diff`. It is JSON with or without `--json`. */
export function exportProgram(target: string, options: SourceOptions): Outcome {
  if (!isProgram(target)) refuseFile(target, "This is not a program. Give a Pulumi project's folder.");
  const source = readSource(target, options);
  const description = source.component?.description ?? {};
  return {
    json: description,
    text: JSON.stringify(description, null, 2),
    remarks: [...asRemarks("warning", source.title, source.warnings), ...notesOf(source).remarks],
  };
}
