// A report as a pull request's comment. All of the user's text is in a code block or a picture, where nothing links or mentions.
import { formatProblem, type InvalidFileError } from "../description/file/problems";
import { rolloutPicture } from "./picture";
import { summaryOf } from "./summary";
import { type Brevity, NO_CLUSTER, reportLines } from "./text";
import type { ClusterReport } from "./types";

const BRIEFLY: Brevity = { entries: 12, reasons: 6, ranges: 4 };

/** For the text, and as much again for the pictures. GitHub takes 65,536 characters in a comment, and Mermaid 50,000. */
const MAX_CHARACTERS = 20_000;
const MAX_LINE = 400;

function codeBlock(lines: readonly string[]): string {
  const short = lines.map((line) => (line.length > MAX_LINE ? `${line.slice(0, MAX_LINE)}…` : line));
  let length = 0;
  const kept = short.filter((line) => (length += line.length + 1) <= MAX_CHARACTERS);
  const rest = kept.length < lines.length ? [`… and ${lines.length - kept.length} more lines`] : [];
  const text = [...kept, ...rest].join("\n");
  // Only a run of backticks as long as the fence could close it.
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}diff\n${text}\n${fence}`;
}

const MAX_PICTURES = 3;

function pictures(reports: readonly ClusterReport[]): string[] {
  const all = reports.flatMap((report) => rolloutPicture(report) ?? []);
  let length = 0;
  const kept = all.slice(0, MAX_PICTURES).filter((picture) => (length += picture.length) <= MAX_CHARACTERS);
  const rest = kept.length < all.length ? [`Rollouts not drawn: ${all.length - kept.length} of ${all.length}.`] : [];
  return [...kept.map((picture) => `\`\`\`mermaid\n${picture}\n\`\`\``), ...rest];
}

/** The heading counts all, whatever the block leaves out. */
export function asMarkdown(reports: readonly ClusterReport[]): string {
  const heading = `### hybrid-k8s: ${summaryOf(reports)}`;
  const lines = reports.flatMap((report) => ["", ...reportLines(report, BRIEFLY)]).slice(1);
  return [heading, reports.length > 0 ? codeBlock(lines) : NO_CLUSTER, ...pictures(reports)].join("\n\n");
}

export function refusalAsMarkdown({ file, problems }: InvalidFileError): string {
  const lines = problems.flatMap((problem) => `! ${formatProblem(file, problem)}`.split("\n"));
  return `### hybrid-k8s: refused\n\n${codeBlock(lines)}`;
}
