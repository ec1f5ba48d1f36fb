import type { Platform } from "../../platform";
import { bootstrap } from "./bootstrap";
import { description } from "./description";
import { nodePool, type VSphereNodePoolSpec } from "./description/node-pool";
import type { VSphereClusterSpec } from "./description/schema";
import { plan } from "./plan";
import { starter } from "./starter";

const calicoValues = {
  // vmxnet3 miscalculates offloaded checksums inside VXLAN: ping works, and TCP does not.
  defaultFelixConfiguration: { enabled: true, featureDetectOverride: "ChecksumOffloadBroken=true" },
  // Left to itself, Calico may end a master's tunnel at one of kube-vip's addresses, which move.
  installation: { calicoNetwork: { nodeAddressAutodetectionV4: { kubernetes: "NodeInternalIP" } } },
};

export const vsphere: Platform<VSphereClusterSpec, VSphereNodePoolSpec> = {
  name: "vsphere",
  title: "vSphere",
  component: "VSphereCluster",
  description,
  nodePool,
  plan,
  bootstrap,
  diagnosis: {
    // The cloud provider takes the label from a tag of this category.
    zoneLabel: (spec, zone) => (spec.vsphere.zoneCategory === undefined ? undefined : zone),
    // The Linux administrator has no password, and so cannot sign in at the console.
    howToRun: ({ os }, command) => `On vSphere, ${os === "windows" ? "at the VM's console" : "over SSH"}: ${command}`,
  },
  addons: {
    underlayMtu: 1500,
    calicoValues,
    announcesAddresses: (spec: VSphereClusterSpec) => spec.vsphere.loadBalancerAddresses.length > 0,
  },
  starter,
  loadResources: async () => (await import("./resources/offline.js")).resources,
};
