import * as pulumi from "@pulumi/pulumi";
import type { CheckedCluster } from "../bootstrap/check-cluster";
import type { ClusterArgs } from "../description/args";
import type { ClusterFile } from "../description/file";
import { withUnknowns } from "../description/file/export";
import { dryRun, unknownOutput, type PlannedResource } from "./dry-run";

/** The resources that the real component registers for a checked file. */
export async function planResources(file: ClusterFile<CheckedCluster>): Promise<PlannedResource[]> {
  const resources = await file.checked.spec.platform.loadResources();
  return dryRun(resources.lookups, () => {
    // Only the stack knows a `{ secret: KEY }`, so here it has no value, like an output in a preview.
    const args = file.withSecrets((secret) => pulumi.secret("literal" in secret ? secret.literal : unknownOutput()));
    resources.createCluster(withUnknowns(args, unknownOutput) as ClusterArgs);
  });
}
