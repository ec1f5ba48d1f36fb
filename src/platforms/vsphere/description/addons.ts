// What the vSphere cloud provider and CSI driver ask of a description.
import type { Report } from "../../../support/problems";
import { compareVersions } from "../../../support/versions";
import type { VSphereClusterSpec } from "./schema";

/** From 3.5 the driver's Windows plugin is a HostProcess container with csi-proxy built in. */
export const needsCsiProxy = (driverVersion: string): boolean => compareVersions(driverVersion, "3.5.0") < 0;

/**
 * The CSI driver fails on a user name of any other form, even if vCenter accepts it. The message never repeats the
 * name.
 */
export function explainDriverUser(username: string): string | undefined {
  return /^([a-z0-9.-]+\\[\w.-]+|[\w.-]+@[a-z0-9.-]+)$/i.test(username)
    ? undefined
    : "The CSI driver takes only user@domain or domain\\user, of letters, digits, '.', '_' and '-'. Write it like k8s@vsphere.local.";
}

/** The account that is stored in the cluster, and where it was given. */
export function driverAccountOf({ vsphere }: VSphereClusterSpec) {
  const { username, password } = vsphere.driverAccount ?? vsphere;
  return { username, password, path: vsphere.driverAccount ? ["vsphere", "driverAccount"] : ["vsphere"] };
}

export function checkVSphereAddons(spec: VSphereClusterSpec, report: Report): void {
  const { cloudController, diskCsi } = spec.addons;
  if ((cloudController.enabled || diskCsi.enabled) && spec.vsphere.datacenter.includes(",")) {
    report.error(["vsphere", "datacenter"], "The drivers would take the comma for a list. Rename the datacenter.");
  }
  if (diskCsi.enabled) checkDiskCsi(spec, report);
}

function checkDiskCsi(spec: VSphereClusterSpec, report: Report): void {
  const { username, path } = driverAccountOf(spec);
  const fault = typeof username === "string" ? explainDriverUser(username) : undefined;
  if (fault) report.error([...path, "username"], fault);

  const { version, values } = spec.addons.diskCsi;
  if (Object.keys(values).length > 0) {
    report.error(
      ["addons", "diskCsi", "values"],
      "vSphere's driver has no chart to take values. Remove them, or set enabled to false and install your own.",
    );
  }
  if (version !== undefined && needsCsiProxy(version) && !spec.csiProxy.enabled && hasWindows(spec)) {
    report.error(
      ["csiProxy", "enabled"],
      `vSphere's driver ${version} reaches Windows disks through csi-proxy. Set this to true, or use driver 3.5.0 or later.`,
    );
  }
}

const hasWindows = ({ pools }: VSphereClusterSpec) => Object.values(pools).some(({ os }) => os === "windows");
