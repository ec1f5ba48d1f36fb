import { ConfigMap, Secret } from "@pulumi/kubernetes/core/v1";
import * as pulumi from "@pulumi/pulumi";
import { type Chart, installChart } from "../../../addons/chart";
import type { AddonContext } from "../../../addons/context";
import { masterTolerations, newNodeTolerations, onMasters } from "../../../addons/placement";
import { pinnedFor } from "../../../plan/addon-versions";
import { vsphereCloudProviderVersions, cloudProviderChart } from "../plan/addons";
import { chartSource } from "../../../plan/charts";
import type { VSphereClusterSpec } from "../description/schema";
import { mergeValues } from "../../../support/values";
import { type Account, cloudControllerCredentials, cloudControllerFiles, configFolder } from "./driver-config";

const namespace = "kube-system";

/** The chart has no node selector. */
const masterAffinity = {
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [
        {
          matchExpressions: Object.entries(onMasters).map(([key, value]) =>
            value ? { key, operator: "In", values: [value] } : { key, operator: "Exists" },
          ),
        },
      ],
    },
  },
};

export function cloudControllerChart(context: AddonContext): Chart {
  const { version, values } = context.spec.addons.cloudController;
  const ours = {
    // The package writes the config file itself: the chart's skips TLS verification, requires zone tags and misspells
    // the CA's key.
    config: { enabled: false },
    daemonset: {
      cmdline: { cloudConfig: { dir: configFolder } },
      affinity: masterAffinity,
      tolerations: [...masterTolerations(context), ...newNodeTolerations],
    },
  };
  return {
    release: "vsphere-cpi",
    namespace,
    ...chartSource(
      context.spec,
      cloudProviderChart,
      version ?? pinnedFor(vsphereCloudProviderVersions, context.spec.kubernetesVersion),
    ),
    values: mergeValues(ours, values),
  };
}

/** It runs on the masters, and follows changes to its Secret and its file by itself. */
export function createCloudController(
  name: string,
  context: AddonContext & { spec: VSphereClusterSpec },
  account: pulumi.Output<Account>,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const { spec } = context;
  const secret = { name: "vsphere-cloud-secret", namespace };
  const stringData = account.apply((resolved) => cloudControllerCredentials(spec, resolved));
  const settings = [
    new Secret(`${name}-vsphere-cpi`, { metadata: secret, stringData }, opts),
    new ConfigMap(
      `${name}-vsphere-cpi`,
      // The name that the chart mounts when it writes no file itself.
      { metadata: { name: "cloud-config", namespace }, data: cloudControllerFiles(spec, secret) },
      opts,
    ),
  ];
  const configured = pulumi.mergeOptions(opts, { dependsOn: settings });
  return [...settings, installChart(name, cloudControllerChart(context), configured)];
}
