// A stack's config, from the project's files alone. Pulumi's CLI would need a login and the stack's key.
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { readDocument } from "../description/file/document";
import { UNKNOWN } from "../description/file/export";
import { InvalidFileError, refuseFile } from "../description/file/problems";
import { readText } from "../description/file/text";
import { either } from "../support/text";
import { isRecord, mapValues } from "../support/values";
import { PLACEHOLDER, type Request } from "./program-messages";
import { type Project, shown } from "./program-project";

export interface StackOptions {
  readonly stack?: string;
  /** Values that win over the stack's, by `KEY` or `NAMESPACE:KEY`. `[unknown]` stands for a secret. */
  readonly config?: Readonly<Record<string, string>>;
}

export interface Stack extends Pick<Request, "stack" | "organization" | "config"> {
  /** Where the config may differ from a deployment's. */
  readonly notes: readonly string[];
}

/** What `pulumi stack select` saved. Recent releases save one for each backend, and several are no choice. */
function selectedStack({ file, settings }: Project): string | undefined {
  const home = process.env.PULUMI_HOME ?? path.join(os.homedir(), ".pulumi");
  const digest = createHash("sha1").update(file).digest("hex");
  const workspace = path.join(home, "workspaces", `${settings.name}-${digest}-workspace.json`);
  if (!fs.existsSync(workspace)) return undefined;
  const { stack, stacks } = readDocument(workspace, ({ value }) => value).value;
  const [only, other] = new Set(isRecord(stacks) ? Object.values(stacks) : [stack]);
  return typeof only === "string" && other === undefined ? only : undefined;
}

const configFolderOf = ({ file, settings }: Project) => path.resolve(path.dirname(file), settings.stackConfigDir);

function onlyStack(project: Project): string | undefined {
  const folder = configFolderOf(project);
  const stacks = (fs.existsSync(folder) ? fs.readdirSync(folder) : [])
    .filter((name) => path.extname(name) === path.extname(project.file))
    .flatMap((name) => /^Pulumi\.(.+)(?<!\.deploy)\.\w+$/.exec(name)?.[1] ?? []);
  if (stacks.length > 1) refuseFile(shown(project.file), `No stack is selected. Add --stack with ${either(stacks)}.`);
  return stacks[0];
}

/** Pulumi keeps a value's spelling, so that 1.30 stays 1.30. Inside a list or a map, values have their types. */
function readStackFile(file: string): Record<string, unknown> {
  const isBlank = !/^\s*[^\s#]/m.test(readText(file));
  if (isBlank) return {};
  const { value, errors } = readDocument(file, (scalar, at) => (at.length === 2 ? scalar.written : scalar.value));
  if (errors.length > 0) throw new InvalidFileError(file, errors);
  return value;
}

function withoutSecrets(value: unknown): unknown {
  if (value === UNKNOWN) return PLACEHOLDER;
  if (Array.isArray(value)) return value.map(withoutSecrets);
  if (!isRecord(value)) return value;
  return Object.keys(value).join() === "secure" ? PLACEHOLDER : mapValues(value, withoutSecrets);
}

function configOf({ settings }: Project, ...layers: unknown[]): Record<string, string> {
  const defaults = mapValues(settings.config ?? {}, (entry) =>
    isRecord(entry) ? (entry.default ?? entry.value) : entry,
  );
  const entries = [defaults, ...layers].filter(isRecord).flatMap((layer) => Object.entries(layer));
  return Object.fromEntries(
    entries.flatMap(([key, written]) => {
      const value = withoutSecrets(written);
      if (value === undefined) return [];
      const fullKey = key.includes(":") ? key.replace(":config:", ":") : `${settings.name}:${key}`;
      return [[fullKey, typeof value === "string" ? value : JSON.stringify(value)]];
    }),
  );
}

export function readStack(project: Project, options: StackOptions): Stack {
  const chosen = options.stack ?? process.env.PULUMI_STACK ?? selectedStack(project) ?? onlyStack(project);
  if (!chosen) {
    const notes = ["The project has no stack yet, so the program ran without a stack's config."];
    return { config: configOf(project, options.config), notes };
  }
  // It may be ORGANIZATION/STACK or ORGANIZATION/PROJECT/STACK.
  const parts = chosen.split("/");
  const stack = parts.pop() ?? chosen;
  const file = shown(path.join(configFolderOf(project), `Pulumi.${stack}${path.extname(project.file)}`));
  const settings = fs.existsSync(file) ? readStackFile(file) : undefined;
  const notes = [
    ...(settings ? [] : [`There is no ${file}, so the program ran without the stack's config.`]),
    ...(settings?.environment
      ? [`${file} imports environments, whose config was not read. Give what the program needs of it with --config.`]
      : []),
  ];
  return { stack, organization: parts[0], config: configOf(project, settings?.config, options.config), notes };
}
