import { printable } from "../description/file/problems";
import { asRemarks, counted, problemsAsJson, type Outcome } from "./output";
import { readSources, type Source, type SourceOptions } from "./source";

function verdictOn({ title, checked, warnings, notes }: Source): string {
  const unchecked = notes.filter(({ path }) => path.length > 0).length;
  const counts = [
    counted(checked.plan.nodes.length, "node"),
    counted(warnings.length, "warning"),
    ...(unchecked > 0 ? [`${counted(unchecked, "value")} not checked`] : []),
  ];
  return `${printable(title)} is valid: ${counts.join(", ")}.`;
}

export function validate(target: string, options: SourceOptions = {}): Outcome {
  const sources = readSources(target, options);
  const asJson = (kind: "warnings" | "notes") =>
    sources.flatMap((source) =>
      problemsAsJson(source[kind]).map((problem) => ({ ...problem, component: source.component?.name })),
    );
  const notes = asJson("notes");
  return {
    json: { warnings: asJson("warnings"), ...(notes.length > 0 ? { notes } : {}) },
    text: sources.map(verdictOn).join("\n"),
    remarks: sources.flatMap(({ title, warnings, notes }) => [
      ...asRemarks("warning", title, warnings),
      ...asRemarks("note", title, notes),
    ]),
  };
}
