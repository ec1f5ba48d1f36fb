// Cluster files in a Pulumi program.
import * as pulumi from "@pulumi/pulumi";
import { announceFile } from "../cluster/announce";
import { exportDescription } from "../description/file/export";
import { platforms, readCluster } from ".";
import type { AzureClusterArgs } from "./azure/description/args";
import { formatProblem, InvalidFileError, type FileProblem } from "../description/file";
import type { VSphereClusterArgs } from "./vsphere/description/args";

/** A cluster file's contents. `"vsphere" in args` tells the platforms apart. */
export type ClusterFileArgs = AzureClusterArgs | VSphereClusterArgs;

/** The secret under `KEY` or `NAMESPACE:KEY`, if the stack has it. */
function configuredSecret(key: string, config: pulumi.Config): pulumi.Output<string> | undefined {
  const colon = key.indexOf(":");
  return (colon < 0 ? config : new pulumi.Config(key.slice(0, colon))).getSecret(key.slice(colon + 1));
}

function load(file: string, config: pulumi.Config): ClusterFileArgs {
  const { checked, warnings, locate, withSecrets } = readCluster(file);
  const missing: FileProblem[] = [];
  const args = withSecrets((secret) => {
    if ("literal" in secret) return pulumi.secret(secret.literal);
    const value = configuredSecret(secret.key, config);
    const message = `The stack's config has no such key. Run \`pulumi config set --secret ${secret.key}\`.`;
    if (!value) missing.push(locate({ path: secret.path, message }));
    return value;
  });
  if (missing.length > 0) throw new InvalidFileError(file, missing);

  // The component repeats the check and logs its warnings. Only those about the file would be lost.
  const ofCheck = new Set(checked.warnings.map(({ message }) => message));
  for (const warning of warnings) if (!ofCheck.has(warning.message)) void pulumi.log.warn(formatProblem(file, warning));
  // A block that was left empty would pass for the platform.
  return Object.fromEntries(Object.entries(args as object).filter(([, value]) => value !== null)) as ClusterFileArgs;
}

/**
 * Reads a cluster file (YAML or JSON) into a cluster's arguments. A bad file stops the program, with the line of each
 * problem.
 *
 * @param config Where each `{ secret: KEY }` is looked up. By default, the project's config.
 */
export function loadClusterFile(file: string, config = new pulumi.Config()): ClusterFileArgs {
  try {
    const args = load(file, config);
    announceFile({ file, args });
    return args;
  } catch (error) {
    // Pulumi prints a RunError without a stack trace.
    throw error instanceof InvalidFileError
      ? Object.assign(new pulumi.RunError(error.message), { cause: error })
      : error;
  }
}

/**
 * A cluster's arguments as the text of a JSON cluster file, which the `hybrid-k8s` commands can read. It needs no stack.
 * Each secret becomes a reference, and any other output or promise becomes `"[unknown]"`.
 */
export function exportClusterFile(args: ClusterFileArgs): string {
  return exportDescription(args, platforms);
}
