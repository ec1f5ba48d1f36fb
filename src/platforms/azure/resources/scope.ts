import { getClientConfigOutput } from "@pulumi/azure-native/authorization/getClientConfig";
import { ResourceGroup } from "@pulumi/azure-native/resources/resourceGroup";
import * as pulumi from "@pulumi/pulumi";
import { claim, nameClaims } from "../../../cluster/claims";
import type { Checks } from "../../../cluster/checks";
import { irreplaceable } from "../../../cluster/keys";
import { isNodePool } from "../../../description/node-pool/kind";
import type { NodePlan } from "../../../plan/types";
import type { AzureClusterSpec } from "../description/schema";
import { OWN_TAG_PREFIX } from "../description/schema";
import { withoutVersionAliases } from "./aliases";

/** Where a cluster's resources go, and how they are named. */
export interface Scope {
  /** Starts each name in Pulumi. */
  readonly name: string;
  /** Starts each name in Azure. */
  readonly cluster: string;
  readonly subscriptionId: pulumi.Output<string>;
  readonly tenantId: pulumi.Output<string>;
  /** The arguments that nearly every resource takes. */
  readonly placed: {
    readonly resourceGroupName: pulumi.Output<string>;
    readonly location: string;
    readonly tags: Readonly<Record<string, string>>;
  };
  /** For the network, the API's address and the identities, which the Ledger needs. */
  readonly early: pulumi.ResourceOptions;
  /** For all else, which waits for the Ledger. */
  readonly opts: pulumi.ResourceOptions;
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
  const early = { ...common, dependsOn: checks.guarded };
  // A node pool's Ledger does not depend on its group, and so would not be asked.
  const ofGroup = isNodePool(spec) ? early : irreplaceable(early);
  const tags = { ...azure.tags, [`${OWN_TAG_PREFIX}Cluster`]: cluster };
  const { subscriptionId, tenantId } = getClientConfigOutput({ parent });
  // Pulumi adds a random suffix to a new group's name, so that two stacks of one description do not collide.
  const given = azure.resourceGroupName ?? new ResourceGroup(name, { location, tags }, ofGroup).name;
  const group = pulumi.all([given, subscriptionId]).apply((id) => {
    claim(name, { id, kind: "resource group" }, nameClaims(spec, nodes));
    return id[0];
  });
  return {
    name,
    cluster,
    subscriptionId,
    tenantId,
    placed: { resourceGroupName: group, location, tags },
    early,
    opts: { ...common, dependsOn: checks.approved },
  };
}
