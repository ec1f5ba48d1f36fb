import * as pulumi from "@pulumi/pulumi";
import { announceComponent } from "../../cluster/announce";
import { checkArguments, logWarnings } from "../../cluster/inputs";
import { vsphere } from ".";
import { checkNodePool } from "../../bootstrap/check-cluster";
import { createNodePool } from "../../cluster/node-pool";
import type { ClusterNode } from "../../cluster/outputs";
import type { VSphereNodePoolArgs } from "./description/args";
import { claimInVCenter } from "./resources/claims";
import { machineBuilder } from "./resources/infrastructure";

/** A pool of Windows or Linux agents on vSphere virtual machines, for any cluster that kubeadm built. */
export class VSphereNodePool extends pulumi.ComponentResource {
  /** Every node of the pool, keyed by name. */
  readonly nodes: pulumi.Output<Record<string, ClusterNode>>;
  /** The administrator's password on Windows nodes. Secret. */
  readonly windowsPassword: pulumi.Output<string>;

  constructor(name: string, args: VSphereNodePoolArgs, opts?: pulumi.ComponentResourceOptions) {
    const given = announceComponent({ type: "VSphereNodePool", platform: vsphere.name, name, args });
    const { spec, plan, warnings } = checkArguments(name, () => checkNodePool(given, vsphere));
    claimInVCenter(name, spec, plan.nodes);
    super("hybrid-k8s:index:VSphereNodePool", name, {}, opts);
    logWarnings(warnings, this);

    const builder = machineBuilder(name, spec, plan.nodes, this);
    this.nodes = createNodePool(name, spec, plan.nodes, builder, { parent: this }, builder.checks);
    this.windowsPassword = builder.windowsPassword;
    this.registerOutputs({ nodes: this.nodes });
  }
}
