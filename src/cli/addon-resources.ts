// The add-ons of a description, from the code that deploys them. No machine is planned, so this is quick at any size.
import * as pulumi from "@pulumi/pulumi";
import { createAddons, type AddonContext } from "../addons";
import { Sealed } from "../diff/redact";
import { compareResources } from "../diff/resources";
import type { ResourceChange } from "../diff/types";
import type { NodePlan } from "../plan/types";
import { checkClusterSpec } from "../description";
import { isVSphere } from "../description/node-pool/kind";
import type { ClusterSpec } from "../description/schema";
import type { ClusterFile, FileSecret } from "../description/file";
import { UNKNOWN, withUnknowns } from "../description/file/export";
import { digestOf } from "../support/digest";
import { InvalidInputError, Report } from "../support/problems";
import { dryRun, type PlannedResource, unknownOutput } from "./dry-run";

type Planned = ClusterFile<{ readonly plan: { readonly nodes: readonly NodePlan[] } }>;
type CreateAddons = (name: string, file: Planned, overrides?: Partial<ClusterSpec>) => void;

/** Differs from key to key, and passes for a user's name as well as for a password. */
const standInFor = (secret: FileSecret): string =>
  "literal" in secret ? secret.literal : `${digestOf(secret.key)}@config`;

/** What the platform decides is left unknown. It is the same on both sides, or else the change is refused. */
async function loadAddons(): Promise<CreateAddons> {
  const [{ createAzureAddons }, { createVSphereAddons }] = await Promise.all([
    import("../platforms/azure/resources/addons.js"),
    import("../platforms/vsphere/resources/addons.js"),
  ]);
  return (name, file, overrides) => {
    const args = file.withSecrets((secret) => pulumi.secret(standInFor(secret)));
    const report = new Report();
    const spec = checkClusterSpec(withUnknowns(args, unknownOutput), report);
    if (!spec) throw new InvalidInputError(report.errors);
    Object.assign(spec, overrides);
    const context: AddonContext = { spec, nodes: file.checked.plan.nodes, apiHost: UNKNOWN, underlayMtu: 1500 };
    createAddons(name, context, {});
    if (isVSphere(spec)) {
      createVSphereAddons(name, { ...context, spec }, {});
      return;
    }
    const ids = { tenantId: UNKNOWN, subscriptionId: UNKNOWN, resourceGroup: UNKNOWN, identityClientId: UNKNOWN };
    const network = { vnetName: UNKNOWN, vnetResourceGroup: UNKNOWN, subnetName: UNKNOWN, securityGroupName: UNKNOWN };
    createAzureAddons(
      name,
      context,
      { ...ids, ...network, cloud: spec.azure.cloud, location: spec.azure.location },
      {},
    );
  };
}

/** The add-ons as they are without a mirror, so that each release names its chart. */
export async function publishedAddons(file: Planned): Promise<PlannedResource[]> {
  const create = await loadAddons();
  return dryRun({}, () => {
    create("cluster", file, { mirror: {} });
  });
}

/** @param before Absent for a new cluster. */
export async function compareAddons(before: Planned | undefined, after: Planned): Promise<ResourceChange[]> {
  const create = await loadAddons();
  const program = () => {
    if (before) create("old", before);
    create("new", after);
  };
  const resources = await dryRun({}, program, (secret) => new Sealed(digestOf(secret ?? null)));
  const of = (prefix: string) =>
    resources
      .filter(({ type, name }) => type.startsWith("kubernetes:") && name.startsWith(prefix))
      .map((resource) => ({ ...resource, name: resource.name.slice(prefix.length) }));
  return compareResources(of("old-"), of("new-"));
}
