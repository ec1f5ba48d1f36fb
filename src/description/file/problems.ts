import { dotted, type Problem } from "../../support/problems";

/** A problem in a file. It has no line when it is about the file as a whole. */
export interface FileProblem extends Problem {
  readonly line?: number;
}

/** Keys and file names are the user's text, and must not move a terminal's cursor or start a line of their own. */
export const printable = (text: string): string =>
  text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) => `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`);

/** `cluster.yaml:21 pools.win.count`, and the message below it. */
export function formatProblem(file: string, { line, path, message }: FileProblem): string {
  const place = `${file}${line === undefined ? "" : `:${line}`} ${dotted(path)}`.trimEnd();
  return `${printable(place)}\n  ${printable(message)}`;
}

export const inLineOrder = (problems: readonly FileProblem[]): FileProblem[] =>
  problems.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0));

/** A file that was refused. Its message lists every problem. */
export class InvalidFileError extends Error {
  constructor(
    readonly file: string,
    readonly problems: readonly FileProblem[],
  ) {
    super(problems.map((problem) => formatProblem(file, problem)).join("\n"));
    this.name = "InvalidFileError";
  }
}

export function refuseFile(file: string, message: string, line?: number): never {
  throw new InvalidFileError(file, [{ path: [], message, line }]);
}

const systemCauses: Readonly<Record<string, string>> = {
  ENOENT: "There is no such file. Check the path.",
  ENOTDIR: "A part of this path is a file, where a folder is needed. Check the path.",
  EEXIST: "This is a file, where a folder is needed. Check the path.",
  EISDIR: "This is a folder, where a file is needed. Check the path.",
  EACCES: "Permission was denied. Check its owner and mode.",
  EPERM: "Permission was denied. Check its owner and mode.",
  ENOSPC: "The disk is full. Free some space.",
};

/** Turns an error of the file system into a refusal, and lets any other through. */
export function refuseSystemError(file: string, error: unknown): never {
  if (!(error instanceof Error && "code" in error && typeof error.code === "string")) throw error;
  refuseFile(file, systemCauses[error.code] ?? `The system refused it with ${error.code}. Check the path.`);
}
