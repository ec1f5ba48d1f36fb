import { formatProblem, printable, type FileProblem, type InvalidFileError } from "../description/file/problems";
import { dotted } from "../support/problems";

export const exitStatus = { done: 0, refused: 1, usage: 2, matched: 3 } as const;

/** What a command has to say, for programs and for people. */
export interface Outcome {
  readonly json: object;
  /** For standard output. */
  readonly text: string;
  /** Warnings and notes, for standard error, so that the text can be redirected to a file. */
  readonly remarks: readonly string[];
  /** Other than `done` when the command ran, and its answer is bad news. */
  readonly status?: (typeof exitStatus)[keyof typeof exitStatus];
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const problemsAsJson = (problems: readonly FileProblem[]): object[] =>
  problems.map(({ path, message, line }) => ({ path: dotted(path), message, line }));

export const asRemarks = (kind: "warning" | "note", file: string, problems: readonly FileProblem[]): string[] =>
  problems.map((problem) => `${kind}: ${formatProblem(file, problem)}`);

/** Rows as aligned columns. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  const line = (row: readonly string[]): string => row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join("  ");
  return rows.map((row) => printable(line(row).trimEnd())).join("\n");
}

function printJson(value: object): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

export function printOutcome(outcome: Outcome, json: boolean): void {
  if (json) {
    printJson(outcome.json);
    return;
  }
  for (const remark of outcome.remarks) process.stderr.write(`${remark}\n`);
  process.stdout.write(`${outcome.text}\n`);
}

export function printRefusal({ message, problems }: InvalidFileError, json: boolean): void {
  if (json) printJson({ errors: problemsAsJson(problems) });
  else process.stderr.write(`${message}\n\n${counted(problems.length, "error")}.\n`);
}
