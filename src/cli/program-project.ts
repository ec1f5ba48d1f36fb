// Finds a Pulumi project, and how Pulumi would start its program.
import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { readDocument } from "../description/file/document";
import { InvalidFileError, refuseFile } from "../description/file/problems";
import { parseShape } from "../description/shape";
import { Report } from "../support/problems";

const projectFiles = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"];

const runtimeOptions = z.object({
  typescript: z.boolean().default(true),
  tsconfig: z.string().optional(),
  nodeargs: z.string().default(""),
});

/** Only the fields that bear on running the program. */
const settingsShape = z.object({
  name: z.string(),
  runtime: z.preprocess(
    (runtime) => (typeof runtime === "string" ? { name: runtime } : runtime),
    z.object({ name: z.string(), options: runtimeOptions.prefault({}) }),
  ),
  main: z.string().default("."),
  stackConfigDir: z.string().default("."),
  config: z.record(z.string(), z.unknown()).nullish(),
});

export interface Project {
  /** Its Pulumi.yaml, as an absolute path. */
  readonly file: string;
  readonly settings: z.output<typeof settingsShape>;
  /** The program's working folder. */
  readonly folder: string;
  /** From there, the file to run or `.`. */
  readonly entry: string;
}

/** A path that cannot be examined is taken for a file, whose reading tells why. */
function isFolder(target: string): boolean {
  try {
    return fs.statSync(target).isDirectory();
  } catch {
    return false;
  }
}

const isCode = (target: string): boolean => /\.[cm]?[jt]s$/.test(target);

/** True for a project's folder, its Pulumi.yaml or its program. Anything else is a cluster file. */
export const isProgram = (target: string): boolean =>
  isCode(target) || projectFiles.includes(path.basename(target)) || isFolder(target);

/** A path as messages show it. */
export const shown = (file: string): string => path.relative(".", file) || ".";

const projectIn = (folder: string) => projectFiles.map((name) => path.join(folder, name)).find(fs.existsSync);

function projectAround(folder: string): string | undefined {
  return projectIn(folder) ?? (path.dirname(folder) === folder ? undefined : projectAround(path.dirname(folder)));
}

function findProjectFile(target: string): string {
  if (isFolder(target)) {
    const fix = "Give a cluster file, or a Pulumi project's folder.";
    return projectIn(path.resolve(target)) ?? refuseFile(target, `This is a folder without a Pulumi.yaml. ${fix}`);
  }
  if (!fs.existsSync(target)) refuseFile(target, "There is no such file. Check the path.");
  const message = "No folder around this program has a Pulumi.yaml. Give a program of a Pulumi project.";
  return projectAround(path.dirname(path.resolve(target))) ?? refuseFile(target, message);
}

function readSettings(file: string): Project["settings"] {
  const { value, errors, locate } = readDocument(file, (scalar, at) =>
    at[0] === "name" ? scalar.written : scalar.value,
  );
  const report = new Report();
  const settings = parseShape(settingsShape, value, report);
  if (!settings || errors.length > 0) throw new InvalidFileError(file, [...errors, ...report.errors.map(locate)]);
  if (settings.runtime.name === "nodejs") return settings;
  const message = `Only a program for Node.js can be read, and this one's runtime is ${settings.runtime.name}. Give its cluster file, or check it with \`pulumi preview\`.`;
  throw new InvalidFileError(file, [locate({ path: ["runtime"], message })]);
}

export function readProject(target: string): Project {
  const file = findProjectFile(target);
  const settings = readSettings(shown(file));
  const main = path.resolve(path.dirname(file), settings.main);
  if (!fs.existsSync(main)) refuseFile(shown(file), `Its main, ${settings.main}, does not exist. Correct it.`);
  const folder = isFolder(main) ? main : path.dirname(main);
  const program = isCode(target) && !isFolder(target) ? path.resolve(target) : main;
  return { file, settings, folder, entry: path.relative(folder, program) || "." };
}
