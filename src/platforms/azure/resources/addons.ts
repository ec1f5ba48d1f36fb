import * as pulumi from "@pulumi/pulumi";
import { installChart } from "../../../addons/chart";
import type { AddonContext } from "../../../addons/context";
import { type AzureCloudFacts, createCloudConfig } from "./cloud-config";
import { cloudControllerChart } from "./cloud-controller";
import { createStorageClass, diskCsiChart } from "./disk-csi";

export type { AzureCloudFacts };

/** Azure's cloud controller, node managers and disk driver. None waits for a pod. */
export function createAzureAddons(
  name: string,
  context: AddonContext,
  cloud: AzureCloudFacts,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const { cloudController, diskCsi } = context.spec.addons;
  if (!cloudController.enabled && !diskCsi.enabled) return [];

  const config = createCloudConfig(name, cloud, opts);
  // The disk driver reads the Secret once, at its start.
  const configured = pulumi.mergeOptions(opts, { dependsOn: [config] });
  return [
    config,
    ...(cloudController.enabled ? [installChart(name, cloudControllerChart(context), configured)] : []),
    ...(diskCsi.enabled ? [installChart(name, diskCsiChart(context), configured), createStorageClass(name, opts)] : []),
  ];
}
