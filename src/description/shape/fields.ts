// The building blocks of the schema. Each accepts what a person would write, and gives one spelling back.
import { X509Certificate } from "node:crypto";
import type { Input } from "@pulumi/pulumi";
import ipaddr from "ipaddr.js";
import { z } from "zod";
import { quoted } from "../../support/text";
import { isRecord } from "../../support/values";
import { TaintEffect } from "../args";

/** An object with exactly these fields. A field left empty in YAML is null, and counts as absent. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const withoutNulls = (value: unknown, context: z.RefinementCtx) => {
    // zod would take an output for a map, and find fault with each of its members.
    if (isDeferred(value)) {
      context.issues.push({ code: "custom", input: value });
      return z.NEVER;
    }
    return isRecord(value) ? Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null)) : value;
  };
  return z.preprocess(withoutNulls, z.strictObject(shape));
}

const asText = (value: unknown) => (typeof value === "number" || typeof value === "boolean" ? String(value) : value);

/** Text, for which a bare number or boolean will do. */
export const text = z.preprocess(asText, z.string());

/** Text that matches. `expected` completes the sentence "Use ...". */
export function matching(pattern: RegExp, expected: string) {
  const error = (issue: { input?: unknown }) => `${quoted(String(issue.input))} is not valid. Use ${expected}.`;
  return z.preprocess(asText, z.string().regex(pattern, { error }));
}

/** Text that `explain` finds no fault with. */
export function checked(explain: (value: string) => string | undefined) {
  return text.superRefine((value, context) => {
    const message = explain(value);
    if (message !== undefined) context.addIssue({ code: "custom", message });
  });
}

/** One of an enum's values, in any case. */
export function oneOf<Value extends string>(values: Readonly<Record<string, Value>>) {
  const all = Object.values(values);
  const respell = (value: unknown) => {
    const written = asText(value);
    return (typeof written === "string" && all.find((v) => v.toLowerCase() === written.toLowerCase())) || written;
  };
  return z.preprocess(respell, z.enum(all));
}

export function wholeNumber(min: number, max: number) {
  const asNumber = (value: unknown) => (typeof value === "string" && /^\d{1,9}$/.test(value) ? Number(value) : value);
  return z.preprocess(asNumber, z.number().int().min(min).max(max));
}

export const revision = wholeNumber(0, 999_999_999);

export const flag = z.preprocess((value) => (value === "true" ? true : value === "false" ? false : value), z.boolean());

/** True for a Pulumi output or a promise, whose value cannot be checked yet. */
export function isDeferred(value: unknown): value is Exclude<Input<string>, string> {
  if (typeof value !== "object" || value === null) return false;
  return value instanceof Promise || "__pulumiOutput" in value;
}

/** Text that may also come from another resource. */
export function deferrable(schema: z.ZodType<string>): z.ZodType<Input<string>> {
  // No transform: zod would take a promise that passes through one for a check that is still running.
  return z.custom<Input<string>>().superRefine((value: unknown, context) => {
    if (isDeferred(value)) return;
    const messages =
      typeof value === "string"
        ? schema.safeParse(value).error?.issues.map(({ message }) => message)
        : [value === undefined ? "This is required. Add it." : "Expected text here. Put it in quotes."];
    for (const message of messages ?? []) context.addIssue({ code: "custom", message });
  });
}

export const isIpv4 = (value: string): boolean => ipaddr.IPv4.isValidFourPartDecimal(value);

export const ipv4 = checked((value) =>
  isIpv4(value) ? undefined : `${quoted(value)} is not an IPv4 address. Write one such as 10.0.0.10.`,
);

export const cidr = checked((value) => {
  const [, address = "", length] = /^([\d.]+)\/([12]?\d|3[0-2])$/.exec(value) ?? [];
  if (!isIpv4(address)) return `${quoted(value)} is not an IPv4 range. Write one such as 10.0.0.0/16.`;
  const base = ipaddr.IPv4.networkAddressFromCIDR(value).toString();
  return base === address
    ? undefined
    : `${value} does not start at its range's first address. Use ${base}/${length ?? ""}.`;
});

export const domainName = matching(
  /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)*$/,
  "a lower-case DNS name, such as corp.example",
);

/** Active Directory's names are often written in capitals. */
export const anyCaseDomainName = z.preprocess(
  (name) => (typeof name === "string" ? name.toLowerCase() : name),
  domainName,
);

export const sha256 = matching(/^[0-9a-f]{64}$/i, "a SHA-256 digest: 64 hexadecimal digits").transform((digest) =>
  digest.toLowerCase(),
);

/** The message never repeats the value, which may hold a password or a signature. */
export const httpUrl = checked((value) => {
  const url = /^https?:\/\/[!-~]+$/i.test(value) && URL.canParse(value) ? new URL(value) : undefined;
  if (url === undefined) return "This is not a URL. Write one that starts with https:// or http://, without spaces.";
  return url.username || url.password ? "A URL shows in plans and logs. Remove its user name and password." : undefined;
});

export const imageReference = matching(
  /^[a-z0-9][\w.:/-]{0,400}(@sha256:[0-9a-f]{64})?$/,
  "an image reference, such as registry.example/team/name:v1",
);

export const labelKey = matching(
  /^((?=[^/]{1,253}\/)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*\/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/,
  "up to 63 letters, digits, '-', '_' and '.', after an optional prefix such as example.com/",
);

export const labelValue = z.preprocess(
  (value) => value ?? "",
  matching(
    /^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$/,
    "up to 63 letters, digits, '-', '_' and '.', starting and ending with a letter or digit",
  ),
);

export const labels = z.record(labelKey, labelValue);

/** A taint may also be written as kubectl writes it: `key=value:Effect`. */
function fromKubectlNotation(value: unknown) {
  const [, key, taintValue, effect] = (typeof value === "string" && /^([^=:]+)(?:=([^:]*))?:(.+)$/.exec(value)) || [];
  return key === undefined ? value : { key, effect, ...(taintValue ? { value: taintValue } : {}) };
}

export const taint = z.preprocess(
  fromKubectlNotation,
  section({ key: labelKey, value: labelValue.optional(), effect: oneOf(TaintEffect) }),
);

/** A map whose contents something else checks. */
export const freeForm = z.custom<Record<string, unknown>>(isRecord, "Expected a map of names and values here.");

/** What is wrong with a user name or password, in words that never repeat it. */
export function explainCredential(value: string): string | undefined {
  if (value === "") return "This is empty. Give the account's user name and password.";
  return /\p{Cc}/u.test(value) ? "This holds a control character, perhaps a final line break. Remove it." : undefined;
}

export const credential = deferrable(checked(explainCredential));

export const account = { username: credential, password: credential };

function isCertificate(pem: string): boolean {
  try {
    return new X509Certificate(pem).raw.length > 0;
  } catch {
    return false;
  }
}

export const certificatesIn = (text: string): string[] =>
  text.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [];

export const certificates = checked((value) => {
  if (value.includes("PRIVATE KEY")) return "This holds a private key. Give only the authority's certificate.";
  const blocks = certificatesIn(value);
  return blocks.length > 0 && blocks.every(isCertificate)
    ? undefined
    : "This is not a certificate in PEM. Paste the file's text, with its line breaks.";
});
