import { ConfigMap, Namespace, Secret } from "@pulumi/kubernetes/core/v1";
import { CSIDriver, StorageClass } from "@pulumi/kubernetes/storage/v1";
import * as pulumi from "@pulumi/pulumi";
import { grantAccess } from "../../../addons/access";
import { type AddonContext, mastersOf } from "../../../addons/context";
import { pinnedFor } from "../../../plan/addon-versions";
import { vsphereDiskVersions } from "../plan/addons";
import { createController, createDaemonSet } from "../../../addons/workloads";
import type { VSphereClusterSpec } from "../description/schema";
import { needsCsiProxy } from "../description/addons";
import { controllerAccess, namespace, nodeAccess } from "./disk-csi-access";
import * as pods from "./disk-csi-pods";
import { type Account, diskCsiFiles } from "./driver-config";

type Context = AddonContext & { spec: VSphereClusterSpec };

/** The driver does not start without this map, even to leave its optional features off. */
const features = {
  "trigger-csi-fullsync": "false",
  "pv-to-backingdiskobjectid-mapping": "false",
  "high-pv-node-density": "false",
};

export function createDiskCsi(
  name: string,
  context: Context,
  account: pulumi.Output<Account>,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const id = `${name}-vsphere-csi`;
  const after = (dependsOn: pulumi.Resource[]) => pulumi.mergeOptions(opts, { dependsOn });
  const labels = { "pod-security.kubernetes.io/enforce": "privileged" };
  const home = new Namespace(id, { metadata: { name: namespace, labels } }, opts);

  const inside = after([home]);
  const stringData = account.apply((resolved) => diskCsiFiles(context.spec, resolved));
  const settings = [
    new Secret(id, { metadata: { name: pods.configSecretName, namespace }, stringData }, inside),
    new ConfigMap(id, { metadata: { name: pods.featuresName, namespace }, data: features }, inside),
    new CSIDriver(id, { metadata: { name: pods.driverName }, spec: { attachRequired: true } }, opts),
    ...grantAccess(name, controllerAccess, inside),
    ...grantAccess(name, nodeAccess, inside),
  ];
  return [home, ...settings, ...createWorkloads(name, context, after(settings)), createStorageClass(id, opts)];
}

function createWorkloads(name: string, context: Context, opts: pulumi.CustomResourceOptions): pulumi.Resource[] {
  const { addons, kubernetesVersion, vsphere } = context.spec;
  const version = addons.diskCsi.version?.replace(/^v/, "") ?? pinnedFor(vsphereDiskVersions, kubernetesVersion);
  const controller = pods.controllerPod(context, version, vsphere.zoneCategory !== undefined);
  const replicas = Math.min(3, mastersOf(context).length);
  const windows = needsCsiProxy(version) ? pods.proxiedNodePod(version) : pods.hostProcessNodePod(version);
  return [
    createController(name, { app: "vsphere-csi-controller", namespace, pod: controller, replicas }, opts),
    createDaemonSet(name, { app: "vsphere-csi-node", namespace, pod: pods.linuxNodePod(version) }, opts),
    createDaemonSet(name, { app: "vsphere-csi-node-windows", namespace, pod: windows }, opts),
  ];
}

/** It names no file system, so that each node uses its own: ext4 or NTFS. */
function createStorageClass(id: string, opts: pulumi.CustomResourceOptions): StorageClass {
  return new StorageClass(
    id,
    {
      metadata: { name: "vsphere-csi", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
      provisioner: pods.driverName,
      reclaimPolicy: "Delete",
      allowVolumeExpansion: true,
      // A datastore may belong to one zone, so a disk is made once its pod has a node.
      volumeBindingMode: "WaitForFirstConsumer",
    },
    opts,
  );
}
