// Finds the account for a cluster file's store, with no help from the cluster.
import { exec, execFile, type PromiseWithChild } from "node:child_process";
import { promisify } from "node:util";
import { InvalidFileError } from "../description/file/problems";
import { valueAt } from "../description/file/secret-references";
import { UNKNOWN } from "../description/file/export";
import { explainAccessKey, snapshotStoreOf } from "../description/snapshots";
import type { Described } from "../diff/described";
import type { StoreLocation } from "../snapshots/store";
import { messageOf } from "../support/text";
import { isRecord } from "../support/values";

const variables = {
  accessKeyId: "HYBRID_K8S_ACCESS_KEY_ID",
  secretAccessKey: "HYBRID_K8S_SECRET_ACCESS_KEY",
  token: "HYBRID_K8S_STORAGE_TOKEN",
} as const;

/** @param fix What to do instead, as a sentence. */
async function outputOf(title: string, running: PromiseWithChild<{ stdout: string }>, fix: string): Promise<string> {
  // It must not wait for an answer to a question that nobody sees.
  running.child.stdin?.end();
  try {
    return (await running).stdout.trim();
  } catch (error) {
    const said = error instanceof Error && "stderr" in error ? String(error.stderr).trim() : "";
    const cause = (said || messageOf(error)).replace(/\s+/g, " ").replace(/\.?$/, ".");
    throw new Error(`\`${title}\` failed: ${cause} ${fix}`, { cause: error });
  }
}

/** Whose config has the bucket's keys. By default, the selected stack of the working folder's project. */
interface KeySource {
  readonly stack?: string;
  readonly folder?: string;
}

/** The variable, or else the file's text, or else the stack's config. */
async function keyOf({ file }: Described, field: "accessKeyId" | "secretAccessKey", { stack, folder }: KeySource) {
  const variable = variables[field];
  const given = process.env[variable];
  if (given) return given;
  const description = file.withSecrets((secret) => ("key" in secret ? secret : secret.literal));
  const written = valueAt(description, ["etcdSnapshots", "s3", field]);
  if (written === UNKNOWN) throw new Error(`The file does not give etcdSnapshots.s3.${field}. Set ${variable}.`);
  if (!isRecord(written)) return String(written);
  const key = String(written.key);
  const args = ["config", "get", "--non-interactive", ...(stack === undefined ? [] : [`--stack=${stack}`]), "--", key];
  const where = folder === undefined ? "Run this in the Pulumi project's folder, with" : "Add";
  const fix = `${where} --stack if none is selected. Or set ${variable}.`;
  return outputOf(`pulumi config get ${key}`, promisify(execFile)("pulumi", args, { cwd: folder }), fix);
}

async function tokenOf(command: string): Promise<string> {
  const given = process.env[variables.token];
  if (given) return given.trim();
  // On Windows it may be a script, which only a shell runs.
  return outputOf(command, promisify(exec)(command), `Sign in, or set ${variables.token}.`);
}

export async function locationOf(path: string, described: Described, keys: KeySource): Promise<StoreLocation> {
  const { spec, file } = described;
  const refusal = (at: string[], message: string) => new InvalidFileError(path, [file.locate({ path: at, message })]);
  const store = snapshotStoreOf(spec);
  const { trustedCertificates } = spec;
  const container = spec.platform.description.snapshotContainer;
  if (store?.kind === "blob" && container)
    return { ...store, trustedCertificates, signIn: { token: await tokenOf(container.tokenCommand) } };
  if (store?.kind !== "s3") {
    const fields = ["etcdSnapshots.s3", ...(container ? [container.path.join(".")] : [])].join(" or ");
    throw refusal(["etcdSnapshots"], `There is no store, so snapshots stay on the masters. Add ${fields}.`);
  }
  const checked = async (field: "accessKeyId" | "secretAccessKey") => {
    const value = await keyOf(described, field, keys);
    const message = explainAccessKey(value);
    if (message !== undefined) throw refusal(["etcdSnapshots", "s3", field], message);
    return value;
  };
  const accessKeyId = await checked("accessKeyId");
  return { ...store, trustedCertificates, accessKeyId, secretAccessKey: await checked("secretAccessKey") };
}
