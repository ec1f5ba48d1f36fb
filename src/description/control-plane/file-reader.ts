// Finds and reads the files that a program can see from its container.
import { posix } from "node:path";
import { parseAllDocuments } from "yaml";
import { z } from "zod";
import { PKI, PROGRAM_FILES } from "../../support/control-plane";
import { dotted, type Path, Report } from "../../support/problems";
import { checked } from "../shape/fields";
import { parseShape } from "../shape";
import type { ProgramSettings } from "./settings";

/** Folders of the master that kubeadm mounts, except for the scheduler. A step or the image may put any file there. */
const MOUNTED = new RegExp(`^(${PKI}|/etc/(ssl/certs|ca-certificates)|/usr(/local)?/share/ca-certificates)/`);

export interface UserFile {
  readonly text: string;
  /** Its place in the description. */
  readonly path: Path;
}

/** The one of the user's `files` that the program finds at this path. */
export function fileAt(path: string, { program, spec }: ProgramSettings): UserFile | undefined {
  const wanted = posix.normalize(path);
  const found = Object.entries(spec.controlPlane[program].files).find(
    ([name]) => wanted === `${PROGRAM_FILES}/${name}`,
  );
  return found && { text: found[1], path: ["controlPlane", program, "files", found[0]] };
}

export function explainPath(path: string, settings: ProgramSettings): string | undefined {
  const { program } = settings;
  if (path === "" || fileAt(path, settings) || (program !== "scheduler" && MOUNTED.test(path))) return undefined;
  return `The program has no such file. Put its text in controlPlane.${program}.files, and name ${PROGRAM_FILES}/NAME here.`;
}

/** Some paths in a file are relative to that file's own folder. */
export const besideFiles = (path: string): string => path && posix.resolve(PROGRAM_FILES, path);

export const existingPath = (settings: ProgramSettings, resolve = (path: string) => path) =>
  checked((path) => explainPath(resolve(path), settings));

/** The first document, as Go reads it, where null counts as absent. An error never quotes the text. */
export function documentIn({ text, path }: UserFile, report: Report): unknown {
  const [document] = parseAllDocuments(text, { version: "1.1", uniqueKeys: false });
  const line = document?.errors[0]?.linePos?.[0].line;
  try {
    if (line === undefined) return document?.toJS({ reviver: (_key, value) => value ?? undefined }) ?? {};
  } catch {
    // This throws for a YAML alias that has no anchor.
  }
  report.error(
    path,
    `This is not valid YAML${line ? ` at its line ${line}` : ""}, so the program will not start. Correct it.`,
  );
  return undefined;
}

/** Reports at the file's own place, with the way from `within` to each fault. */
export function readAs<T>(schema: z.ZodType<T>, value: unknown, file: UserFile, report: Report, within: Path = []) {
  if (value === undefined) return undefined;
  const found = new Report();
  const parsed = parseShape(schema, value, found);
  for (const { path, message } of found.errors) {
    const place = dotted([...within, ...path]);
    report.error(file.path, place ? `At ${place}: ${message}` : message);
  }
  return parsed;
}

export const readFile = <T>(schema: z.ZodType<T>, file: UserFile, report: Report): T | undefined =>
  readAs(schema, documentIn(file, report), file, report);

export const header = (kind: string, ...apiVersions: string[]) => ({
  apiVersion: z.enum(apiVersions),
  kind: z.enum([kind]),
});

/** A webhook's kubeconfig. Only the context in use is read. */
export function checkKubeconfig(file: UserFile, settings: ProgramSettings, report: Report): void {
  const named = <Shape extends z.ZodRawShape>(shape: Shape) =>
    z.array(z.object({ name: z.string().default(""), ...shape })).default([]);
  const fields = z.record(z.string(), z.unknown()).default({});
  const schema = z.object({
    kind: z.enum(["Config"]).optional(),
    clusters: named({ cluster: fields }),
    users: named({ user: fields }),
    contexts: named({ context: fields }),
    "current-context": z.string().default(""),
  });
  const config = readFile(schema, file, report);
  if (config === undefined) return;
  const context = config.contexts.find(({ name }) => name === config["current-context"])?.context;
  const cluster = config.clusters.find(({ name }) => name === (context?.cluster ?? ""))?.cluster;
  if (!cluster?.server) {
    report.error(
      file.path,
      "This kubeconfig leads to no server. Have current-context name a context, whose cluster has one.",
    );
    return;
  }
  const user = config.users.find(({ name }) => name === (context?.user ?? ""))?.user;
  const path = existingPath(settings, besideFiles).optional();
  const paths = z.object({
    "certificate-authority": path,
    "client-certificate": path,
    "client-key": path,
    tokenFile: path,
  });
  readAs(paths, { ...cluster, ...user }, file, report);
}

/** For a path that another file names, whose existence that file's schema checks. */
export function checkKubeconfigAt(path: string | undefined, settings: ProgramSettings, report: Report): void {
  const file = fileAt(path ?? "", settings);
  if (file) checkKubeconfig(file, settings, report);
}
