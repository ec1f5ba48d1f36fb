// What a platform's component hands to `createCluster` or `createNodePool`, and what it gets back.
import type * as pulumi from "@pulumi/pulumi";
import type { ClusterFacts, NodeAccounts, RestorePermit } from "../bootstrap/types";
import type { NodePlan } from "../plan/types";
import type { JoinKeys } from "./keys";
import type { MachineFacts } from "./outputs";

export interface MachineOptions {
  readonly dependsOn: pulumi.Output<pulumi.Resource[]>;
  readonly replacementTrigger: pulumi.Output<string>;
  readonly deleteBeforeReplace: true;
}

/** What a platform needs in order to boot a node. */
export interface Boot {
  /** The nodes to build. Under `addFirst`, an agent may have another name and address than the described ones. */
  readonly nodes: readonly NodePlan[];
  readonly keys: JoinKeys;
  readonly facts: pulumi.Output<ClusterFacts>;
  /** The masters' accounts. An agent fetches its own from the cluster. */
  readonly accounts?: pulumi.Output<NodeAccounts>;
  /** True only in a run that began before the cluster had ever answered, or in one that restores it. */
  readonly founding: pulumi.Output<boolean>;
  readonly restore?: RestorePermit;
  /** A change of this value must boot the node anew. It is the `bootDigest` until the node has joined, and then stays. */
  attempt(node: NodePlan): pulumi.Output<string>;
  /** The options of a node's machine. With them it is replaced in its turn, and also once it has left the cluster. */
  machineOptions(node: NodePlan): MachineOptions;
}

export interface Machine {
  readonly node: NodePlan;
  readonly vm: pulumi.CustomResource;
  /** Changes when the VM is built anew, though its name stays. */
  readonly instanceId: pulumi.Output<string>;
  /** The token with which this machine joins, which no earlier machine of its name had. By default, `keys.joinToken`. */
  readonly joinToken?: pulumi.Output<string>;
  /** The resource that starts the node's setup. */
  readonly booted: pulumi.Resource;
  readonly facts: MachineFacts;
  /** Its `facts.addresses` are those that it reports, so they are empty after a refresh while it is off. */
  readonly reportsAddresses?: boolean;
}

/**
 * A platform's own check of the machines that an update would create. Each output rejects to refuse, and is otherwise
 * an empty list for `dependsOn`.
 */
export interface Vetting {
  /** The Ledger waits for this, and so never remembers a description that was refused here. */
  readonly vetted: pulumi.Output<pulumi.Resource[]>;
  /** The same for the machines that the Ledger has found to have left the cluster. `Checks.approved` waits for this. */
  vetRebuilds(rebuilds: pulumi.Output<Readonly<Record<string, string>> | undefined>): Promise<pulumi.Resource[]>;
}

export interface MachineBuilder {
  readonly windowsPassword: pulumi.Output<string>;
  readonly pullIdentity?: pulumi.Output<object>;
  /** The id of the identity as which the masters sign in to the platform's own store of snapshots. */
  readonly storeIdentity?: pulumi.Output<string>;
  /** Changes when a node's machine must be built anew. */
  generation(node: NodePlan): pulumi.Input<string>;
  /** Changes when a node that has not joined is worth booting anew. Without it, each run boots it anew. */
  readonly bootDigest?: (node: NodePlan) => string;
  /** Settings outside the nodes' plans whose change the machines must also take in turn. */
  readonly changedInTurn?: readonly string[];
  readonly vetting?: Vetting;
  createMachines(boot: Boot): Machine[];
}

export interface Infrastructure extends MachineBuilder {
  readonly apiHost: pulumi.Output<string>;
  /** The standby service takes `ofStandby`, with which it does not wait for the agents. */
  createAddons(opts: pulumi.CustomResourceOptions, ofStandby: pulumi.CustomResourceOptions): pulumi.Resource[];
}
