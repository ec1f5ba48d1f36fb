import type { Path, Report } from "../../support/problems";
import { isRecord } from "../../support/values";
import { pathsIn, type SecretFields } from "../accounts/secrets";

/** A secret as a file gives it: the name of a key of the stack's config, or the value itself. */
export type FileSecret = { readonly path: Path } & ({ readonly key: string } | { readonly literal: string });

/** `KEY` or `NAMESPACE:KEY`, as `pulumi config set` takes it. */
const configKey = /^([\w.-]+:)?[\w.-]+$/;

export const valueAt = (root: unknown, path: Path): unknown =>
  path.reduce((value, key) => (isRecord(value) ? value[key] : undefined), root);

/** A copy of `root` with another value at a path that exists. */
export function replaceAt(root: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  if (Array.isArray(root)) return root.with(Number(key), replaceAt(root[Number(key)], rest, value));
  return isRecord(root) ? { ...root, [key]: replaceAt(root[key], rest, value) } : root;
}

/** The well-formed secrets of a description. Messages repeat nothing of what is written there. */
export function findSecrets(description: unknown, fields: SecretFields, report: Report): FileSecret[] {
  const present = (patterns: readonly Path[]) => patterns.flatMap((pattern) => pathsIn(description, pattern));
  const referring = present(fields.optional).filter((path) => isRecord(valueAt(description, path)));
  return [...present(fields.always), ...referring].flatMap((path): FileSecret[] => {
    const value = valueAt(description, path);
    if (value === undefined || value === null) return [];
    if (typeof value === "string") {
      const fix = "Write { secret: KEY }, and run `pulumi config set --secret KEY`.";
      report.warn(path, `This secret is in the file as plain text. ${fix}`);
      return [{ path, literal: value }];
    }
    const key = isRecord(value) && Object.keys(value).length === 1 ? value.secret : undefined;
    if (typeof key === "string" && configKey.test(key)) return [{ path, key }];
    report.error(path, "Write { secret: KEY }, where KEY names a key of the stack's config, or text in quotes.");
    return [];
  });
}
