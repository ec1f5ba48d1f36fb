import { type Chart } from "../../../addons/chart";
import { mergeValues, type Values } from "../../../support/values";
import { type AddonContext, mastersOf } from "../../../addons/context";
import { masterTolerations, onMasters } from "../../../addons/placement";
import { pinnedFor } from "../../../plan/addon-versions";
import { azureCloudControllerVersions, cloudProviderChart } from "../plan/addons";
import { chartSource } from "../../../plan/charts";
import { cloudConfigSecretName } from "./cloud-config";

/** A new master has both of these taints until the CNI and the node manager have run. */
const newNodeTolerations = ["node.kubernetes.io/not-ready", "node.cloudprovider.kubernetes.io/uninitialized"].map(
  (key) => ({ key, operator: "Exists", effect: "NoSchedule" }),
);

function controllerValues(context: AddonContext, imageTag: string): Values {
  return {
    // Service load balancers are named CLUSTER and CLUSTER-internal. It leaves others, such as CLUSTER-api, alone.
    infra: { clusterName: context.spec.name },
    cloudControllerManager: {
      imageTag,
      // It reads the Secret only when all three of these are set.
      cloudConfig: "",
      cloudConfigSecretName,
      enableDynamicReloading: "true",
      // The controller manager hands out pod ranges, and an overlay needs no routes.
      allocateNodeCidrs: "false",
      configureCloudRoutes: "false",
      clusterCIDR: context.spec.network.podCidr,
      replicas: Math.min(2, mastersOf(context).length),
      // It listens on the host's network, so an old pod must go before a new one can start on the same master.
      updateStrategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
      nodeSelector: onMasters,
      tolerations: [...masterTolerations(context), ...newNodeTolerations],
    },
    cloudNodeManager: { imageTag },
  };
}

/** The cloud controller on the masters, and a node manager on every Linux and Windows node. */
export function cloudControllerChart(context: AddonContext): Chart {
  const { version, values } = context.spec.addons.cloudController;
  const pinned = pinnedFor(azureCloudControllerVersions, context.spec.kubernetesVersion);
  return {
    release: "cloud-provider-azure",
    namespace: "kube-system",
    ...chartSource(context.spec, cloudProviderChart, version ?? pinned.chart),
    values: mergeValues(controllerValues(context, pinned.image), values),
  };
}
