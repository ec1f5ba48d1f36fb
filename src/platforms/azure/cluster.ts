import type { Provider } from "@pulumi/kubernetes/provider";
import * as pulumi from "@pulumi/pulumi";
import { checkCluster } from "..";
import { azure } from ".";
import { createCluster } from "../../cluster";
import { createChecks } from "../../cluster/checks";
import { announceComponent } from "../../cluster/announce";
import { checkArguments, logWarnings } from "../../cluster/inputs";
import type { ClusterNode } from "../../cluster/outputs";
import type { AzureClusterArgs } from "./description/args";

/** A Kubernetes cluster of Linux masters and Windows and Linux agents, on Azure virtual machines. */
export class AzureCluster extends pulumi.ComponentResource {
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
  /** The resource group that holds the machines. */
  readonly resourceGroupName: pulumi.Output<string>;
  /** The id of the nodes' subnet. */
  readonly subnetId: pulumi.Output<string>;
  /** The id of the application security group that every node is in. */
  readonly applicationSecurityGroupId: pulumi.Output<string>;
  /** The id of the agents' network security group. */
  readonly networkSecurityGroupId: pulumi.Output<string>;
  /** The resource id of the agents' managed identity. */
  readonly agentIdentityId: pulumi.Output<string>;
  /** The principal id of the agents' managed identity, which has no role but AcrPull on `containerRegistryIds`. */
  readonly agentPrincipalId: pulumi.Output<string>;
  /** With the standby service, the principal id of its managed identity. A node pool with `autoscale` or `repair` needs it. */
  readonly standbyPrincipalId?: pulumi.Output<string>;
  /** With `azure.workloadIdentity`, the issuer of the service accounts' tokens, as a federated credential must name it. */
  readonly issuerUrl?: pulumi.Output<string>;
  /** With `azure.workloadIdentity`, the issuer's discovery document and public key, as JSON, by their paths under `issuerUrl`. */
  readonly issuerDocuments?: pulumi.Output<Record<string, string>>;

  constructor(name: string, args: AzureClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    const given = announceComponent({ type: "AzureCluster", platform: azure.name, name, args });
    const { spec, plan, warnings } = checkArguments(name, () => checkCluster(given, azure));
    super("hybrid-k8s:index:AzureCluster", name, {}, opts);
    logWarnings(warnings, this);

    // Loaded only now, so that a program for another platform never loads Azure's SDK.
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    const sdk = require("./resources/infrastructure") as typeof import("./resources/infrastructure");
    const inside = { parent: this };
    const checks = createChecks(name, spec, plan.nodes, inside);
    const around = sdk.createSurroundings(name, spec, plan.nodes, this, checks);
    const { scope } = around;
    const cluster = createCluster(name, spec, plan.nodes, sdk.infrastructureOf(plan.nodes, around), inside, checks);
    const issuer = sdk.publishIssuer(scope, spec, around.issuerStorage, cluster.serviceAccountKey);

    this.kubeconfig = cluster.kubeconfig;
    this.oidcKubeconfig = cluster.oidcKubeconfig;
    this.provider = cluster.provider;
    this.apiEndpoint = cluster.apiEndpoint;
    this.nodes = cluster.nodes;
    this.certificateExpiry = cluster.certificateExpiry;
    this.windowsPassword = around.windowsPassword;
    this.resourceGroupName = scope.placed.resourceGroupName;
    this.subnetId = around.network.subnetId;
    this.applicationSecurityGroupId = around.security.nodesGroupId;
    this.networkSecurityGroupId = around.security.groups.agent.id;
    this.agentIdentityId = around.identities.agent.id;
    this.agentPrincipalId = around.identities.agent.principalId;
    this.standbyPrincipalId = around.standby?.principalId;
    this.issuerUrl = issuer?.url;
    this.issuerDocuments = issuer?.documents;
    this.registerOutputs({ apiEndpoint: this.apiEndpoint });
  }
}
