import fs from "node:fs";
import path from "node:path";
import { renderNode } from "../bootstrap";
import type { NodePlan } from "../plan/types";
import type { FileProblem } from "../description/file";
import type { Platform } from "../platform";
import { refuseSystemError } from "../description/file/problems";
import { nodePaths } from "../support/node-paths";
import { asRemarks, counted, problemsAsJson, type Outcome } from "./output";
import { notesOf, readSource, type SourceOptions } from "./source";

/** `C:\a\b` and `/a/b` both give `a/b`. */
const relativePath = (onNode: string): string => onNode.replaceAll("\\", "/").replace(/^([A-Za-z]:)?\//, "");

function writeNode({ bootstrap }: Platform, node: NodePlan, out: string): string[] {
  return renderNode(bootstrap, node).map(({ path: onNode, content }) => {
    const name = `${node.name}/${relativePath(onNode)}`;
    const target = path.join(out, name);
    try {
      fs.mkdirSync(path.dirname(target), { recursive: true });
      // Writing through a link would change a file somewhere else.
      if (fs.lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink()) fs.unlinkSync(target);
      fs.writeFileSync(target, content);
    } catch (error) {
      refuseSystemError(target, error);
    }
    return name;
  });
}

/** What an earlier run may have left: other nodes' folders, and other files in these nodes' folders. */
function leftovers(out: string, nodes: readonly NodePlan[], written: ReadonlySet<string>): string[] {
  const names = new Set(nodes.map(({ name }) => name));
  const isNodeFolder = (name: string): boolean =>
    Object.values(nodePaths).some(({ scripts }) => fs.existsSync(path.join(out, name, relativePath(scripts))));
  const filesOf = (name: string): string[] =>
    fs
      .readdirSync(path.join(out, name), { recursive: true, withFileTypes: true })
      .filter((entry) => !entry.isDirectory())
      .map((entry) => path.relative(out, path.join(entry.parentPath, entry.name)).replaceAll(path.sep, "/"));
  return fs
    .readdirSync(out)
    .flatMap((name) => (names.has(name) ? filesOf(name) : [name].filter(isNodeFolder)))
    .filter((name) => !written.has(name))
    .sort();
}

/** Writes every node's files under `out`. It deletes nothing, since the folder may hold the user's own files. */
export function render(file: string, out: string, options: SourceOptions = {}): Outcome {
  const source = readSource(file, options);
  const { checked, warnings, title } = source;
  const notes = notesOf(source);
  const { nodes } = checked.plan;
  const files = nodes.flatMap((node) => writeNode(checked.spec.platform, node, out));
  const stale = leftovers(out, nodes, new Set(files)).map((name): FileProblem => ({
    path: [],
    message: `${name} is not part of this cluster, and was left as it is. Delete it if an earlier run wrote it.`,
  }));
  return {
    json: { files, warnings: problemsAsJson([...warnings, ...stale]), ...notes.json },
    text: `Wrote ${counted(files.length, "file")} for ${counted(nodes.length, "node")} to ${out}.`,
    remarks: [...asRemarks("warning", title, warnings), ...asRemarks("warning", out, stale), ...notes.remarks],
  };
}
