// Reads the current context of a kubeconfig. No message quotes the file, which holds a private key.
import { createPrivateKey, X509Certificate } from "node:crypto";
import path from "node:path";
import { parse } from "yaml";
import type { Access } from "./api";
import { InvalidFileError, refuseFile } from "../description/file/problems";
import { readText } from "../description/file/text";
import { InvalidInputError, type Path } from "../support/problems";
import { quoted } from "../support/text";
import { isRecord, type Values } from "../support/values";

/** Ignoring one of these would reach the cluster in another way, or as another user, than kubectl does. */
const UNSUPPORTED = ["insecure-skip-tls-verify", "proxy-url", "tls-server-name", "as"];

interface Section {
  readonly file: string;
  readonly fields: Values;
}

function parseConfig(file: string, text: string): Section {
  try {
    const fields: unknown = parse(text, { logLevel: "error" }) ?? {};
    if (isRecord(fields)) return { file, fields };
  } catch {
    // The parser's message quotes the line.
  }
  refuseFile(file, "This is not a kubeconfig.");
}

/** As for kubectl, the first file that has the name wins. */
function named(configs: readonly Section[], kind: string, name: unknown, namedIn: string): Section {
  for (const { file, fields } of configs) {
    const entries = fields[`${kind}s`];
    const entry = (Array.isArray(entries) ? entries : []).filter(isRecord).find((item) => item.name === name)?.[kind];
    if (!isRecord(entry)) continue;
    const unsupported = UNSUPPORTED.find((key) => entry[key]);
    if (unsupported) refuseFile(file, `Its ${kind} sets ${unsupported}, which is not supported.`);
    return { file, fields: entry };
  }
  refuseFile(namedIn, `It has no ${kind} named ${quoted(typeof name === "string" ? name : "")}.`);
}

function pemOf({ file, fields }: Section, key: string, check: (pem: string) => unknown): string {
  const [data, location] = [fields[`${key}-data`], fields[key]];
  let pem: string;
  if (typeof data === "string") pem = Buffer.from(data, "base64").toString();
  else if (typeof location === "string") pem = readText(path.resolve(path.dirname(file), location));
  else refuseFile(file, `It has no ${key}.`);
  try {
    check(pem);
  } catch {
    refuseFile(file, `Its ${key} is not valid PEM.`);
  }
  return pem;
}

function serverOf({ file, fields: { server } }: Section): string {
  const url = typeof server === "string" && URL.canParse(server) ? new URL(server) : undefined;
  if (url?.protocol !== "https:") refuseFile(file, "Its server is not an https:// address.");
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function credentialsOf(user: Section): Pick<Access, "clientCertificate" | "clientKey" | "token"> {
  const { token, exec, "auth-provider": authProvider } = user.fields;
  if (typeof token === "string" && /^[!-~]+$/.test(token)) return { token };
  if (exec ?? authProvider)
    refuseFile(user.file, "Its user signs in with a plugin. Only a client certificate or a token works here.");
  const clientCertificate = pemOf(user, "client-certificate", (pem) => new X509Certificate(pem));
  const clientKey = pemOf(user, "client-key", createPrivateKey);
  const certificate = new X509Certificate(clientCertificate);
  if (!certificate.checkPrivateKey(createPrivateKey(clientKey)))
    refuseFile(user.file, "Its client-key does not belong to its client-certificate.");
  if (Date.parse(certificate.validTo) < Date.now()) refuseFile(user.file, "Its client certificate has expired.");
  return { clientCertificate, clientKey };
}

function accessIn(configs: readonly Section[]): Access {
  const current = configs.find(({ fields }) => fields["current-context"]);
  if (!current) refuseFile(configs.map(({ file }) => file).join(path.delimiter), "It has no current-context.");
  const context = named(configs, "context", current.fields["current-context"], current.file);
  const cluster = named(configs, "cluster", context.fields.cluster, context.file);
  return {
    server: serverOf(cluster),
    ...credentialsOf(named(configs, "user", context.fields.user, context.file)),
    caCertificate: pemOf(cluster, "certificate-authority", (pem) => new X509Certificate(pem)),
  };
}

/** Throws `InvalidFileError`, with the cause alone. */
export const accessInFiles = (files: readonly string[]): Access =>
  accessIn(files.map((file) => parseConfig(file, readText(file))));

/** Of a kubeconfig that is the argument at this path. Nodes are given its server too. */
export function accessInKubeconfig(text: string, at: Path): Access {
  try {
    const access = accessIn([parseConfig("", text)]);
    const { origin, hostname } = new URL(access.server);
    if (origin === access.server && /^[a-z0-9.-]+$/.test(hostname)) return access;
    refuseFile("", "Nodes need the API server's own IPv4 address or DNS name, with no path after it.");
  } catch (error) {
    if (!(error instanceof InvalidFileError)) throw error;
    const fix =
      "Give the text of an administrator's kubeconfig, as `kubectl config view --minify --flatten` prints it.";
    throw new InvalidInputError(error.problems.map(({ message }) => ({ path: at, message: `${message} ${fix}` })));
  }
}
