import { gatherLogs } from "../diagnosis/logs";
import { placeOf } from "../plan/names";
import { platforms } from "../platforms";
import { printable } from "../description/file/problems";
import { type LiveOptions, withCluster } from "./live";
import { exitStatus, type Outcome } from "./output";
import { readSource, type SourceOptions } from "./source";

/** Workloads can write to a node's logs, and must not control the reader's terminal. */
const forTerminal = (text: string): string =>
  text
    .trimEnd()
    .replaceAll("\r\n", "\n")
    .replace(/[^\n\t]+/g, printable);

export async function logs(
  node: string,
  options: LiveOptions & SourceOptions & { lines: number; file?: string },
): Promise<Outcome> {
  const nodes = options.file === undefined ? [] : readSource(options.file, options).checked.plan.nodes;
  const planned = nodes.find(({ name }) => name === placeOf(node));
  const result = await withCluster(options, (api) => gatherLogs(api, platforms, node, options.lines, planned));
  const json = { node, ...result };
  if ("logs" in result) return { json, text: forTerminal(result.logs), remarks: [] };
  const report = result.setupReport === undefined ? [] : [`Its setup last reported: ${result.setupReport}`];
  return {
    json,
    text: forTerminal([result.reason, ...report, result.advice].join("\n\n")),
    remarks: [],
    status: exitStatus.refused,
  };
}
