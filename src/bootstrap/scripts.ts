// Reads the static scripts. A folder's name starts at src/, or at dist/ in the built package.
import fs from "node:fs";
import path from "node:path";
import { nodePaths, type Os } from "../support/node-paths";
import { withoutComments } from "./comments";
import type { NodeFile } from "./types";

/**
 * src/ or dist/. This file is one folder below it, and so is the bundled `validate` command that includes this code.
 */
const root = path.join(__dirname, "..");

export const readScript = (file: string): string => withoutComments(fs.readFileSync(path.resolve(root, file), "utf8"));

/** A launcher runs before any file exists on the node, so it travels as the platform's command and is never installed. */
const isInstalled = (name: string) => name.includes(".") && !name.startsWith("launcher.");

/** Every node gets the same scripts, and they do not change while a process runs. */
const cache = new Map<string, readonly NodeFile[]>();

/** The scripts and unit files of a folder, without its subfolders, at their paths on a node. */
export function scriptsIn(folder: string, os: Os): readonly NodeFile[] {
  const installed = (name: string) => ({
    path: (os === "linux" ? path.posix : path.win32).join(nodePaths[os].scripts, name),
    content: readScript(path.join(folder, name)),
  });
  const scripts =
    cache.get(folder) ?? fs.readdirSync(path.resolve(root, folder)).filter(isInstalled).sort().map(installed);
  cache.set(folder, scripts);
  return scripts;
}

export const namedAmong = (scripts: readonly NodeFile[], names: readonly string[]): NodeFile[] =>
  scripts.filter((file) => names.includes(path.win32.basename(file.path)));
