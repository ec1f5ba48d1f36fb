import { StorageClass } from "@pulumi/kubernetes/storage/v1";
import type * as pulumi from "@pulumi/pulumi";
import { type Chart } from "../../../addons/chart";
import { mergeValues, type Values } from "../../../support/values";
import { type AddonContext, mastersOf } from "../../../addons/context";
import { masterTolerations, tolerateEverything } from "../../../addons/placement";
import { pinnedFor } from "../../../plan/addon-versions";
import { azureDiskVersions, diskChart } from "../plan/addons";
import { chartSource } from "../../../plan/charts";
import { cloudConfigSecretName } from "./cloud-config";

function driverValues(context: AddonContext): Values {
  const masters = mastersOf(context).length;
  const { controlPlane, pools } = context.spec;
  // The driver derives a node's volume limit from the VM size, and does not see containerd's disk. The chart has one
  // setting to reserve a slot, which applies to all nodes.
  const hasOwnDisk = [controlPlane, ...Object.values(pools)].some((group) => group.containerdDiskSizeGb !== undefined);
  return {
    controller: {
      cloudConfigSecretName,
      // Only the masters' identity may create and attach disks.
      runOnControlPlane: true,
      tolerations: masterTolerations(context),
      replicas: Math.min(2, masters),
      // An update starts a new pod first, and on a lone master the old one would hold its host ports for ever.
      hostNetwork: masters > 1,
    },
    // The node plugin needs the cloud config to read its zone and size from the instance metadata service, which takes
    // no identity. It may start before kube-proxy, and then cannot fetch the Secret. It must exit and retry, or it
    // would register without a zone.
    node: {
      cloudConfigSecretName,
      allowEmptyCloudConfig: false,
      ...(hasOwnDisk ? { reservedDataDiskSlotNum: 1 } : {}),
    },
    // The chart's default does not tolerate our Windows taint.
    windows: { useHostProcessContainers: true, tolerations: tolerateEverything },
  };
}

export function diskCsiChart(context: AddonContext): Chart {
  const { version, values } = context.spec.addons.diskCsi;
  return {
    release: "azuredisk-csi-driver",
    namespace: "kube-system",
    ...chartSource(context.spec, diskChart, version ?? pinnedFor(azureDiskVersions, context.spec.kubernetesVersion)),
    values: mergeValues(driverValues(context), values),
  };
}

/** It names no file system, so that each node uses its own: ext4 or NTFS. */
export function createStorageClass(name: string, opts: pulumi.CustomResourceOptions): StorageClass {
  return new StorageClass(
    `${name}-managed-csi`,
    {
      metadata: { name: "managed-csi", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
      provisioner: "disk.csi.azure.com",
      // Unlike a premium disk, it attaches to every VM size.
      parameters: { skuName: "StandardSSD_LRS" },
      reclaimPolicy: "Delete",
      allowVolumeExpansion: true,
      // A disk belongs to one zone, so it is made once its pod has a node.
      volumeBindingMode: "WaitForFirstConsumer",
    },
    opts,
  );
}
