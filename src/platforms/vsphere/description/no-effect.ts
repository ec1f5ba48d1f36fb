// vSphere's settings that would be accepted and then ignored.
import { hasStandby } from "../../../description/addons/standby";
import { warnOfUnused } from "../../../description/no-effect";
import { systemsOf } from "../../../description/groups";
import type { Report } from "../../../support/problems";
import { type VSphereClusterSpec, vsphereGroups } from "./schema";

/** The kubelet gives a pod at most this many DNS servers, and CoreDNS forwards to those of its own pod. */
const MAX_RESOLVERS = 3;

function checkZones({ vsphere }: VSphereClusterSpec, report: Report): void {
  if (!report.trusts(["vsphere", "zones"])) return;
  const zones = Object.entries(vsphere.zones);
  for (const [name, { computeCluster }] of zones) {
    const [first] = zones.find(([, zone]) => zone.computeCluster === computeCluster) ?? [];
    if (first === name) continue;
    report.warn(
      ["vsphere", "zones", name, "computeCluster"],
      `Zone ${String(first)} has this compute cluster too, and a VM may run on any of its hosts, so the zones are not kept apart. Give each its own.`,
    );
  }
}

export function checkMachineSettings(spec: VSphereClusterSpec, report: Report): void {
  if (new Set(spec.vsphere.dnsServers).size > MAX_RESOLVERS && systemsOf(spec).includes("linux")) {
    report.warn(
      ["vsphere", "dnsServers"],
      `Linux pods, CoreDNS among them, get only the first ${MAX_RESOLVERS} servers. Remove the others. coreDns.forwarders takes more.`,
    );
  }
  for (const { group, path } of vsphereGroups(spec)) {
    if (group.addresses !== undefined || group === spec.controlPlane || !report.trusts([...path, "addresses"]))
      continue;
    const why = "on nodes that get their address from DHCP. Add addresses, or remove it.";
    warnOfUnused(path, { gateway: group.gateway }, why, report);
  }
  checkZones(spec, report);
}

export function checkDriverSettings(spec: VSphereClusterSpec, report: Report): void {
  const { vsphere, addons } = spec;
  if (addons.cloudController.enabled || addons.diskCsi.enabled) return;
  const { driverAccount, caCertificate, thumbprint } = vsphere;
  const why = "while the cloud provider and the disk driver are off, since only they use it. Remove it.";
  // The standby service verifies vCenter as the drivers do, and takes their account unless it has its own.
  const unused = hasStandby(spec)
    ? { driverAccount: vsphere.standbyAccount && driverAccount }
    : { driverAccount, caCertificate, thumbprint };
  warnOfUnused(["vsphere"], unused, why, report);
}
