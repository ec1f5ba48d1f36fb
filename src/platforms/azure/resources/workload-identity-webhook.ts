import type { Chart } from "../../../addons/chart";
import { type AddonContext, mastersOf } from "../../../addons/context";
import { masterTolerations, onMasters } from "../../../addons/placement";
import { chartSource } from "../../../plan/charts";
import { mergeValues, type Values } from "../../../support/values";
import type { WorkloadIdentitySpec } from "../description/workload-identity";
import { webhookChart } from "../plan/addons";
import type { AzureCloudFacts } from "./cloud-config";

function webhookValues(context: AddonContext, { tenantId, cloud }: AzureCloudFacts): Values {
  const labelSelector = { matchLabels: { "azure-workload-identity.io/system": "true" } };
  const apart = { weight: 100, podAffinityTerm: { topologyKey: "kubernetes.io/hostname", labelSelector } };
  return {
    azureTenantID: tenantId,
    azureEnvironment: cloud,
    // Labelled pods cannot be created while the webhook is down, so it must not be drained together with them. Also,
    // the masters may be the only Linux nodes.
    nodeSelector: onMasters,
    tolerations: masterTolerations(context),
    replicaCount: Math.min(2, mastersOf(context).length),
    affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [apart] } },
    // The chart's disruption budget has `minAvailable: 1`, which would block every drain of a lone master. The chart
    // omits the field when it is 0.
    podDisruptionBudget: { minAvailable: 0, maxUnavailable: 1 },
  };
}

/** The webhook that gives pods with the label `azure.workload.identity/use` a token for Entra ID. */
export function workloadIdentityChart(
  context: AddonContext,
  cloud: AzureCloudFacts,
  { version, values }: WorkloadIdentitySpec["webhook"],
): Chart {
  return {
    release: "workload-identity-webhook",
    namespace: "azure-workload-identity-system",
    ...chartSource(context.spec, webhookChart, version),
    values: mergeValues(webhookValues(context, cloud), values),
  };
}
