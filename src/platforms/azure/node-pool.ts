import * as pulumi from "@pulumi/pulumi";
import { createChecks } from "../../cluster/checks";
import { announceComponent } from "../../cluster/announce";
import { checkArguments, logWarnings } from "../../cluster/inputs";
import { azure } from ".";
import { checkNodePool } from "../../bootstrap/check-cluster";
import { createNodePool } from "../../cluster/node-pool";
import type { ClusterNode } from "../../cluster/outputs";
import type { AzureNodePoolArgs } from "./description/args";

/** A pool of Windows or Linux agents on Azure virtual machines, for any cluster that kubeadm built. */
export class AzureNodePool extends pulumi.ComponentResource {
  /** Every node of the pool, keyed by name. */
  readonly nodes: pulumi.Output<Record<string, ClusterNode>>;
  /** The administrator's password on Windows nodes. Secret. */
  readonly windowsPassword: pulumi.Output<string>;

  constructor(name: string, args: AzureNodePoolArgs, opts?: pulumi.ComponentResourceOptions) {
    const given = announceComponent({ type: "AzureNodePool", platform: azure.name, name, args });
    const { spec, plan, warnings } = checkArguments(name, () => checkNodePool(given, azure));
    super("hybrid-k8s:index:AzureNodePool", name, {}, opts);
    logWarnings(warnings, this);

    // Loaded only now, so that a program for another platform never loads Azure's SDK.
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    const { poolBuilder } = require("./resources/pool-builder") as typeof import("./resources/pool-builder");
    const checks = createChecks(name, spec, plan.nodes, { parent: this });
    const builder = poolBuilder(name, spec, plan.nodes, this, checks);
    this.nodes = createNodePool(name, spec, plan.nodes, builder, { parent: this }, checks);
    this.windowsPassword = builder.windowsPassword;
    this.registerOutputs({ nodes: this.nodes });
  }
}
