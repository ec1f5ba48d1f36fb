import type { Provider } from "@pulumi/kubernetes/provider";
import * as pulumi from "@pulumi/pulumi";
import { checkCluster } from "..";
import { vsphere } from ".";
import { createCluster } from "../../cluster";
import { announceComponent } from "../../cluster/announce";
import { checkArguments, logWarnings } from "../../cluster/inputs";
import type { ClusterNode } from "../../cluster/outputs";
import type { VSphereClusterArgs } from "./description/args";
import { claimInVCenter } from "./resources/claims";
import { infrastructureOf } from "./resources/infrastructure";

/** A Kubernetes cluster of Linux masters and Windows and Linux agents, on vSphere virtual machines. */
export class VSphereCluster extends pulumi.ComponentResource {
  /** The administrator's kubeconfig. Secret. */
  readonly kubeconfig: pulumi.Output<string>;
  /** With `access.oidc`, a kubeconfig for colleagues. It holds no secret, and signs them in with kubelogin. */
  readonly oidcKubeconfig?: pulumi.Output<string>;
  /** A Kubernetes provider for this cluster, in TypeScript only. In other languages, make one from `kubeconfig`. */
  readonly provider: Provider;
  /** The API server's URL. */
  readonly apiEndpoint: pulumi.Output<string>;
  /** Every node, keyed by name. */
  readonly nodes: pulumi.Output<Record<string, ClusterNode>>;
  /** The earliest expiry date of the masters' and the administrator's certificates, as YYYY-MM-DD. */
  readonly certificateExpiry: pulumi.Output<string>;
  /** The administrator's password on Windows nodes. Secret. */
  readonly windowsPassword: pulumi.Output<string>;

  constructor(name: string, args: VSphereClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    const given = announceComponent({ type: "VSphereCluster", platform: vsphere.name, name, args });
    const { spec, plan, warnings } = checkArguments(name, () => checkCluster(given, vsphere));
    claimInVCenter(name, spec, plan.nodes);
    super("hybrid-k8s:index:VSphereCluster", name, {}, opts);
    logWarnings(warnings, this);

    const infrastructure = infrastructureOf(name, spec, plan.nodes, this);
    const cluster = createCluster(name, spec, plan.nodes, infrastructure, { parent: this }, infrastructure.checks);

    this.kubeconfig = cluster.kubeconfig;
    this.oidcKubeconfig = cluster.oidcKubeconfig;
    this.provider = cluster.provider;
    this.apiEndpoint = cluster.apiEndpoint;
    this.nodes = cluster.nodes;
    this.certificateExpiry = cluster.certificateExpiry;
    this.windowsPassword = infrastructure.windowsPassword;
    this.registerOutputs({ apiEndpoint: this.apiEndpoint });
  }
}
