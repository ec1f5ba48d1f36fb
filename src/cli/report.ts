// What `diff` and `review` share: the forms of a report, and the gate.
import { asMarkdown, refusalAsMarkdown } from "../diff/markdown";
import { asText } from "../diff/text";
import type { Action, ClusterReport } from "../diff/types";
import { type FileProblem, InvalidFileError } from "../description/file/problems";
import { asRemarks, counted, exitStatus, problemsAsJson, type Outcome } from "./output";

export interface ReportOptions {
  readonly markdown?: boolean;
  readonly failOn?: readonly Action[];
}

interface Findings {
  readonly reports: readonly ClusterReport[];
  readonly file: string;
  /** About that file. */
  readonly warnings: readonly FileProblem[];
}

function outcomeOf({ reports, file, warnings }: Findings, { markdown, failOn = [] }: ReportOptions): Outcome {
  const nodes = reports.flatMap((report) => report.nodes.map((node) => ({ cluster: report.name, ...node })));
  const matches = [...new Set(failOn)].flatMap((action) => {
    const { length } = nodes.filter((node) => node.action === action);
    return length > 0 ? [`--fail-on ${action} matches ${counted(length, "node")}.`] : [];
  });
  const clusters = reports.map((report) => ({ ...report, nodes: undefined }));
  return {
    json: { nodes, clusters, warnings: problemsAsJson(warnings) },
    text: markdown
      ? [asMarkdown(reports), ...matches.map((match) => `**Stopped:** ${match}`)].join("\n\n")
      : asText(reports),
    remarks: [...asRemarks("warning", file, warnings), ...matches],
    status: matches.length > 0 ? exitStatus.matched : exitStatus.done,
  };
}

/** In Markdown a refusal is the result, so that the pull request shows it. */
export async function reportOn(find: () => Findings | Promise<Findings>, options: ReportOptions): Promise<Outcome> {
  try {
    return outcomeOf(await find(), options);
  } catch (error) {
    if (!options.markdown || !(error instanceof InvalidFileError)) throw error;
    return { json: {}, text: refusalAsMarkdown(error), remarks: [error.message], status: exitStatus.refused };
  }
}
