// Rules that span several fields of a vSphere description.
import { hasStandby } from "../../../description/addons/standby";
import { checkOutside, eachOf } from "../../../description/network/outside";
import { dotted, type Path, type Report } from "../../../support/problems";
import { either, quoted } from "../../../support/text";
import { type VSphereClusterSpec, type VSphereGroupSpec, vsphereGroups } from "./schema";
import { checkVSphereAddons } from "./addons";
import { checkAddresses } from "./addresses";
import { checkExtraConfig } from "./extra-config";
import { checkHardware } from "./hardware";
import { checkDriverSettings, checkMachineSettings } from "./no-effect";
import { checkSleepersAddresses, checkStandbyAccount } from "./standby";

export function checkVSphere(spec: VSphereClusterSpec, report: Report): void {
  checkTrust(spec, report);
  checkCategories(spec, report);
  if (spec.controlPlane.cpus === 1)
    report.error(["controlPlane", "cpus"], "kubeadm needs two CPUs on a master. Use 2 or more.");
  checkVSphereMachines(spec, report);
  checkVSphereAddons(spec, report);
  checkDriverSettings(spec, report);
  checkStandbyAccount(spec, report);
  checkOutside(spec, [{ value: spec.vsphere.kubeVipImage, path: ["vsphere", "kubeVipImage"] }], report);
}

export function checkVSphereMachines(spec: VSphereClusterSpec, report: Report): void {
  checkTemplates(spec, report);
  for (const { group, path } of vsphereGroups(spec)) checkTemplateName(spec, group, path, report);
  for (const { group, path } of vsphereGroups(spec)) checkZones(spec, group, path, report);
  for (const { group, path } of vsphereGroups(spec)) {
    checkHardware(spec, group, path, report);
    checkExtraConfig(spec, group, path, report);
  }
  checkAddresses(spec, report);
  checkMachineSettings(spec, report);
  checkSleepersAddresses(spec, report);
  const { server, dnsServers } = spec.vsphere;
  const servers = [{ value: server, path: ["vsphere", "server"] }, ...eachOf(dnsServers, ["vsphere", "dnsServers"])];
  checkOutside(spec, servers, report);
}

function checkTrust(spec: VSphereClusterSpec, report: Report): void {
  const { vsphere, addons } = spec;
  const ways = ["caCertificate", "thumbprint", "insecure"] as const;
  const [first, ...others] = ways.filter((way) => vsphere[way]);
  for (const way of others) {
    report.error(["vsphere", way], `vsphere.${String(first)} already says how to verify vCenter. Remove one of them.`);
  }
  const hasDrivers = addons.cloudController.enabled || addons.diskCsi.enabled;
  const clients = hasDrivers ? "The drivers in the cluster" : hasStandby(spec) && "The standby service";
  if (first === "insecure") {
    report.warn(
      ["vsphere", "insecure"],
      "Without verification, a server that impersonates vCenter would get your password. Give caCertificate or thumbprint instead.",
    );
  } else if (first === undefined && clients && ways.every((way) => report.trusts(["vsphere", way]))) {
    report.warn(
      ["vsphere", "caCertificate"],
      `${clients} will trust only public authorities. If vCenter has its own, give caCertificate or thumbprint.`,
    );
  }
}

function checkCategories({ vsphere }: VSphereClusterSpec, report: Report): void {
  const { regionCategory, zoneCategory, region, zones } = vsphere;
  const reason = [
    zoneCategory !== undefined && "zoneCategory",
    regionCategory !== undefined && "regionCategory",
    Object.keys(zones).length > 0 && "zones",
    region !== undefined && "region",
  ].find(Boolean);
  if (!reason) return;
  for (const key of (["regionCategory", "zoneCategory"] as const).filter((name) => vsphere[name] === undefined)) {
    report.error(
      ["vsphere", key],
      `vsphere.${reason} is set, and nodes are labelled only when both regionCategory and zoneCategory are. Add ${key}.`,
    );
  }
  if (zoneCategory !== undefined && zoneCategory === regionCategory) {
    report.error(["vsphere", "zoneCategory"], "This is also the regionCategory. Give zones a category of their own.");
  }
}

function checkZones({ vsphere }: VSphereClusterSpec, group: VSphereGroupSpec, path: Path, report: Report): void {
  if (!report.trusts(["vsphere", "zones"])) return;
  const known = Object.keys(vsphere.zones);
  group.zones.forEach((zone, index) => {
    if (known.includes(zone)) return;
    const fix = known.length > 0 ? `Add it there, or use ${either(known)}.` : "Add it there, with its computeCluster.";
    report.error([...path, "zones", index], `vsphere.zones has no zone ${quoted(zone)}. ${fix}`);
  });
}

/**
 * Only warns, since a name proves nothing. But without vCenter, or for a library item, the name is the only hint of the
 * Windows release.
 */
function checkTemplateName(spec: VSphereClusterSpec, group: VSphereGroupSpec, path: Path, report: Report): void {
  const { os, windowsVersion = "2022", template = spec.vsphere.templates.windows } = group;
  const named = /win[a-z _-]*(2019|2022|2025)(?![\d]|-\d\d\b)/i.exec(template ?? "")?.[1];
  if (os !== "windows" || named === undefined || named === windowsVersion) return;
  report.warn(
    [...path, "windowsVersion"],
    `The template's name says Windows Server ${named}, and a node that does not run ${windowsVersion} never joins. Change one of them.`,
  );
}

function checkTemplates(spec: VSphereClusterSpec, report: Report): void {
  let sharer: { version: string; path: Path } | undefined;
  for (const { group, path } of vsphereGroups(spec)) {
    const { os = "linux", windowsVersion: version = "2022" } = group;
    if (group.template !== undefined || !report.trusts([...path, "template"])) continue;
    if (spec.vsphere.templates[os] === undefined) {
      report.error(
        ["vsphere", "templates", os],
        `The nodes of ${dotted(path)} have nothing to be cloned from. Name a template here, or in ${dotted(path)}.template.`,
      );
    } else if (os === "windows" && report.trusts([...path, "windowsVersion"])) {
      sharer ??= { version, path };
      if (sharer.version === version) continue;
      report.error(
        [...path, "template"],
        `This pool runs Windows Server ${version}, and ${dotted(sharer.path)} runs ${sharer.version} from the same template. Give one of them its own.`,
      );
    }
  }
}
