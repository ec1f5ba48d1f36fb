import { getClientConfigOutput } from "@pulumi/azure-native/authorization/getClientConfig";
import { ResourceGroup } from "@pulumi/azure-native/resources/resourceGroup";
import * as pulumi from "@pulumi/pulumi";
import { claim, nameClaims } from "../../../cluster/claims";
import { allOf, type Checks } from "../../../cluster/checks";
import type { Vetting } from "../../../cluster/infrastructure";
import { irreplaceable } from "../../../cluster/keys";
import { isNodePool } from "../../../description/node-pool/kind";
import type { NodePlan } from "../../../plan/types";
import type { AzureClusterSpec } from "../description/schema";
import { OWN_TAG_PREFIX } from "../description/schema";
import { withoutVersionAliases } from "./aliases";
import { startPreflight } from "./preflight";

/** Where a cluster's resources go, and how they are named. */
export interface Scope {
  /** The prefix of resource names in Pulumi. */
  readonly name: string;
  /** The prefix of resource names in Azure. */
  readonly cluster: string;
  readonly subscriptionId: pulumi.Output<string>;
  readonly tenantId: pulumi.Output<string>;
  /** The arguments that nearly every resource takes. */
  readonly placed: {
    readonly resourceGroupName: pulumi.Output<string>;
    readonly location: string;
    readonly tags: Readonly<Record<string, string>>;
  };
  /** Options for the resources that the Ledger depends on: the network, the API's address and the identities. */
  readonly early: pulumi.ResourceOptions;
  /** Options for every other resource, which waits for the Ledger to approve the update. */
  readonly opts: pulumi.ResourceOptions;
  readonly vetting?: Vetting;
}

export function createScope(
  name: string,
  spec: AzureClusterSpec,
  nodes: readonly NodePlan[],
  parent: pulumi.Resource,
  checks: Checks,
): Scope {
  const { name: cluster, azure } = spec;
  const { location } = azure;
  const common = { parent, transformations: [withoutVersionAliases] };
  const { guarded } = checks;
  const first = { ...common, dependsOn: guarded };
  // `irreplaceable` relies on the Ledger to refuse a replacement. A node pool's Ledger does not depend on the resource
  // group, so it would not be consulted.
  const ofGroup = isNodePool(spec) ? first : irreplaceable(first);
  const tags = { ...azure.tags, [`${OWN_TAG_PREFIX}Cluster`]: cluster };
  const { subscriptionId, tenantId } = getClientConfigOutput({ parent });
  // Pulumi adds a random suffix to a new group's name, so that two stacks of one description do not collide.
  const given = azure.resourceGroupName ?? new ResourceGroup(name, { location, tags }, ofGroup).name;
  const group = pulumi.all([given, subscriptionId]).apply((id) => {
    claim(name, { id, kind: "resource group" }, nameClaims(spec, nodes));
    return id[0];
  });
  const vetting = startPreflight({ name, spec, nodes, parent, subscriptionId, group: given, guarded });
  return {
    name,
    cluster,
    subscriptionId,
    tenantId,
    placed: { resourceGroupName: group, location, tags },
    early: { ...common, dependsOn: allOf(guarded, vetting?.vetted) },
    opts: { ...common, dependsOn: checks.approved },
    vetting,
  };
}
