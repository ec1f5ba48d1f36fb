import { CustomResourcePatch } from "@pulumi/kubernetes/apiextensions/customResourcePatch";
import * as pulumi from "@pulumi/pulumi";
import { type Chart, installChart } from "./chart";
import { mergeValues, type Values } from "../support/values";
import { compareVersions } from "../support/versions";
import type { AddonContext } from "./context";
import { customMasterTolerations, skipAwait, tolerateEverything } from "./placement";
import { calicoVersions, pinnedFor } from "../plan/addon-versions";
import { calicoDefinitions, calicoOperator } from "../plan/calico-charts";
import { chartSource, type PublishedChart } from "../plan/charts";

const vxlanOverheadBytes = 50;

/** A Windows node gets one block only. Calico's /26 holds 60 pods there, fewer than the kubelet's default of 110. */
const blockSize = 25;

function calicoValues(context: AddonContext): Values {
  const { podCidr, serviceCidr } = context.spec.network;
  return {
    // Calico for Windows starts before kube-proxy, so it cannot use the API server's Service.
    kubernetesServiceEndpoint: { host: context.apiHost, port: "6443" },
    installation: {
      cni: { type: "Calico", ipam: { type: "Calico" } },
      serviceCIDRs: [serviceCidr],
      calicoNetwork: {
        bgp: "Disabled",
        windowsDataplane: "HNS",
        mtu: context.spec.platform.addons.underlayMtu - vxlanOverheadBytes,
        ipPools: [{ cidr: podCidr, blockSize, encapsulation: "VXLAN", natOutgoing: "Enabled" }],
      },
      // Windows networking waits for Calico's controllers and API server, which may have only masters to run on.
      controlPlaneTolerations: customMasterTolerations(context),
      // That list would also replace Typha's, and no node becomes Ready until Typha runs on one that is not.
      typhaDeployment: { spec: { template: { spec: { tolerations: tolerateEverything } } } },
    },
    // The operator reads strict affinity through this server before it starts Calico on Windows.
    apiServer: { enabled: true },
    // Flow logs and their web page: more pods on small masters, and none that networking needs.
    goldmane: { enabled: false },
    whisker: { enabled: false },
  };
}

/** From 3.32 the definitions are a chart of their own. Before that, the operator's chart holds them. */
export function calicoCharts(context: AddonContext): { definitions?: Chart; operator: Chart } {
  const { addons, kubernetesVersion, platform } = context.spec;
  const version = (addons.calico.version ?? pinnedFor(calicoVersions, kubernetesVersion)).replace(/^v?(?=\d)/, "v");
  const source = (chart: PublishedChart) => ({
    ...chartSource(context.spec, chart, version),
    namespace: "tigera-operator",
  });
  const ours = mergeValues(calicoValues(context), platform.addons.calicoValues);
  const values = mergeValues(ours, addons.calico.values);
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
