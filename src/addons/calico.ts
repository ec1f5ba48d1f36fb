import { CustomResourcePatch } from "@pulumi/kubernetes/apiextensions/customResourcePatch";
import * as pulumi from "@pulumi/pulumi";
import { type Chart, installChart } from "./chart";
import { mergeValues, type Values } from "../support/values";
import { compareVersions } from "../support/versions";
import type { AddonContext } from "./context";
import { customMasterTolerations, movableDespite, skipAwait, tolerateEverything } from "./placement";
import { calicoValuesOf, calicoVersionOf } from "../plan/calico/values";
import { calicoDefinitions, calicoOperator } from "../plan/calico-charts";
import { chartSource, type PublishedChart } from "../plan/charts";

const placementOf = (context: AddonContext): Values => ({
  // Windows networking waits for Calico's controllers and API server, which may have only masters to run on.
  controlPlaneTolerations: customMasterTolerations(context),
  // controlPlaneTolerations would also replace Typha's tolerations. Typha must tolerate NotReady nodes, because no node
  // becomes Ready until Typha runs.
  typhaDeployment: { spec: { template: { spec: { tolerations: tolerateEverything } } } },
});

/** From 3.32 the CRDs have a chart of their own. Before that, they are in the operator's chart. */
export function calicoCharts(context: AddonContext): { definitions?: Chart; operator: Chart } {
  const version = calicoVersionOf(context.spec).replace(/^v?(?=\d)/, "v");
  const source = (chart: PublishedChart) => ({
    ...chartSource(context.spec, chart, version),
    namespace: "tigera-operator",
  });
  const values = mergeValues(
    movableDespite("var-lib-calico", context),
    calicoValuesOf(context.spec, context.apiHost, placementOf(context)),
  );
  const operator = { ...source(calicoOperator), release: "calico", values };

  if (compareVersions(version, "3.32.0") < 0) return { operator };
  return {
    definitions: {
      ...source(calicoDefinitions),
      release: "calico-crds",
      values: {},
      definitionsOnly: true,
    },
    operator,
  };
}

/**
 * Stops nodes from borrowing addresses from each other's blocks, which Windows cannot route. A forced patch works
 * whether or not Calico has already created the object with its own default.
 */
function requireStrictAffinity(name: string, opts: pulumi.CustomResourceOptions): pulumi.Resource {
  return new CustomResourcePatch(
    `${name}-calico-ipam`,
    {
      apiVersion: "crd.projectcalico.org/v1",
      kind: "IPAMConfig",
      metadata: { name: "default", annotations: { ...skipAwait, "pulumi.com/patchForce": "true" } },
      spec: { strictAffinity: true, autoAllocateBlocks: true },
    },
    opts,
  );
}

export function createCalico(
  name: string,
  context: AddonContext,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const after = (resource: pulumi.Resource) => pulumi.mergeOptions(opts, { dependsOn: [resource] });
  const charts = calicoCharts(context);
  if (!charts.definitions) {
    const operator = installChart(name, charts.operator, opts);
    return [operator, requireStrictAffinity(name, after(operator))];
  }
  const definitions = installChart(name, charts.definitions, opts);
  const affinity = requireStrictAffinity(name, after(definitions));
  return [definitions, affinity, installChart(name, charts.operator, after(affinity))];
}
