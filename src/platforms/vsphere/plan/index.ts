import { isNodePool } from "../../../description/node-pool/kind";
import type { PlatformPlan } from "../../../platform";
import type { VSphereClusterSpec } from "../description/schema";
import { cloudProviderChart, compatibility, vsphereCloudProviderVersions, vsphereDiskVersions } from "./addons";
import { addressLists } from "./address-lists";
import { idleChanges } from "./idle-changes";
import { planGuests, planVSphereMachine, sizeOf } from "./machine";
import { usage } from "./usage";

export const plan: PlatformPlan<VSphereClusterSpec> = {
  machine: planVSphereMachine,
  capacity: sizeOf,
  fixedValues: ({ vsphere }) => ({ "vsphere.controlPlaneVip": vsphere.controlPlaneVip }),
  vmServer: ({ vsphere }) => vsphere.server.toLowerCase(),
  guests: planGuests,
  addressLists,
  idleChanges,
  // A node pool's description does not have the API's address. Its nodes add that themselves.
  directAddresses: (spec) => (isNodePool(spec) ? [] : [spec.vsphere.controlPlaneVip]),
  images: ({ vsphere }) => [vsphere.kubeVipImage],
  charts: [cloudProviderChart],
  releases: {
    diskCsi: { title: "vSphere's disk driver", versions: vsphereDiskVersions },
    cloudController: { title: "vSphere's cloud provider", versions: vsphereCloudProviderVersions },
  },
  compatibility,
  usage,
};
