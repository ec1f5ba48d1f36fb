import { type Access, allow, read } from "../../../addons/access";

export const namespace = "vmware-system-csi";

const storage = "storage.k8s.io";
const snapshots = "snapshot.storage.k8s.io";
const cns = "cns.vmware.com";

export const controllerAccess: Access = {
  account: "vsphere-csi-controller",
  namespace,
  everywhere: [
    allow("", ["nodes", "pods"], read),
    allow("", ["configmaps"], [...read, "create"]),
    allow("", ["events"], [...read, "create", "update", "patch"]),
    allow("", ["persistentvolumes"], [...read, "create", "update", "patch", "delete"]),
    allow("", ["persistentvolumeclaims"], [...read, "update"]),
    allow("", ["persistentvolumeclaims/status"], ["patch"]),
    allow("coordination.k8s.io", ["leases"], [...read, "create", "update", "delete"]),
    allow(storage, ["storageclasses", "csinodes"], read),
    allow(storage, ["volumeattachments"], [...read, "patch"]),
    allow(storage, ["volumeattachments/status"], ["patch"]),
    allow(snapshots, ["volumesnapshots"], ["get", "list"]),
    allow(snapshots, ["volumesnapshotclasses"], read),
    allow(snapshots, ["volumesnapshotcontents"], [...read, "create", "update", "patch", "delete"]),
    allow(snapshots, ["volumesnapshotcontents/status"], ["update", "patch"]),
    // The driver creates its CustomResourceDefinitions when it starts.
    allow("apiextensions.k8s.io", ["customresourcedefinitions"], ["get", "create", "update"]),
    allow(cns, ["csinodetopologies"], [...read, "update"]),
    allow(cns, ["triggercsifullsyncs"], [...read, "create", "update"]),
    allow(cns, ["cnsvolumeinfoes"], [...read, "create", "delete"]),
    allow(cns, ["cnsvspherevolumemigrations"], [...read, "create", "update", "delete"]),
    allow(cns, ["cnsvolumeoperationrequests"], ["get", "list", "create", "update", "delete"]),
  ],
};

/** A node has no vCenter account. It asks the controller for its topology through a CSINodeTopology object. */
export const nodeAccess: Access = {
  account: "vsphere-csi-node",
  namespace,
  everywhere: [allow("", ["nodes"], ["get"]), allow(cns, ["csinodetopologies"], ["get", "watch", "create", "patch"])],
  inNamespace: [allow("", ["configmaps"], read)],
};
