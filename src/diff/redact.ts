// Every value passes through here on its way into a report.
import { UNKNOWN } from "../description/file/export";
import { isRecord, type Json } from "../support/values";

export const SECRET = "[secret]";

/** A secret that can be compared with another, and never shown. */
export class Sealed {
  constructor(readonly identity: string) {}

  toJSON(): string {
    return SECRET;
  }
}

/** Helm values and containerd's configuration are free-form, so their credentials are known only by how a name ends. */
const secretName =
  /(passw(or)?d|passphrase|secret|token|credential|(private|api|access|account|secret|client|license|encryption|signing)[-_]?key)s?([-_]?(data|value|json|base64))?$/i;
const secretWord = /(^|[-_])(auth|authorization|cookie|pass|pwd)$/i;

const namesSecret = (key: string): boolean => secretWord.test(key) || secretName.test(key);

/** A URL may carry a password before its host, and a signature in its query. */
const withoutUrlSecrets = (text: string): string =>
  text.replace(/(?<=:\/\/)[^\s/]+(?=@)/g, SECRET).replace(/(:\/\/[^\s?]{0,2000}\?)[^\s"']+/g, `$1${SECRET}`);

/** As in a flag, a variable or a connection string. A switch, such as a feature gate, is no secret. */
const assignment = /(?<![\w.-])([\w.-]+)=(?!(?:true|false)\b)/g;

/** Where an assigned secret ends cannot be told, so the rest of the text goes with it. */
function withoutAssignedSecret(text: string): string {
  for (const { 0: start, 1: name = "", index } of text.matchAll(assignment)) {
    if (namesSecret(name)) return text.slice(0, index + start.length) + SECRET;
  }
  return text;
}

export const redactText = (text: string): string =>
  withoutAssignedSecret(withoutUrlSecrets(text)).replace(/\b(Bearer|Basic) \S+/g, `$1 ${SECRET}`);

/** The value as a report may show it. `keys` lead to it. */
export function redact(value: unknown, keys: readonly string[]): Json {
  if (value instanceof Sealed) return SECRET;
  if (Array.isArray(value)) return value.map((item) => redact(item, keys));
  if (isRecord(value)) {
    const own = typeof value.name === "string" ? [...keys, value.name] : keys;
    const given = Object.entries(value).filter(([, field]) => field !== undefined);
    return Object.fromEntries(given.map(([key, field]) => [redactText(key), redact(field, [...own, key])]));
  }
  if (typeof value === "boolean" || value === null || value === undefined) return value ?? null;
  // The `value` of an environment variable goes by the variable's name, and a `key` by what it is the key of.
  const name = keys.at(/^(value|key)$/.test(keys.at(-1) ?? "") ? -2 : -1) ?? "";
  if (typeof value === "number") return /passw(or)?d$/i.test(name) ? SECRET : value;
  if (typeof value !== "string") return UNKNOWN;
  return namesSecret(name) || value.includes("PRIVATE KEY-----") ? SECRET : redactText(value);
}
