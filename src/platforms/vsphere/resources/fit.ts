// Whether what vCenter has fits the nodes that are to be made from it.
import { groupPathOf } from "../../../plan/group-path";
import type { NodePlan } from "../../../plan/types";
import type { Path, Report } from "../../../support/problems";
import { quoted } from "../../../support/text";
import type { ContentLibrarySpec, VSphereClusterSpec } from "../description/schema";
import { vsphereGroupOf, type VSphereMachinePlan } from "../plan/machine";
import type { Hardware, Lookups, Template } from "./sdk";

/** One of the nodes that a template is for, and where the description names that template. */
export interface Use {
  readonly spec: VSphereClusterSpec;
  readonly node: NodePlan;
  readonly machine: VSphereMachinePlan;
  readonly path: Path;
}

export interface SeenTemplate extends Template {
  readonly hasIdeDisk?: boolean;
}

const linuxGuests = /linux|ubuntu|debian|rhel|centos|sles|suse|fedora|photon|coreos/i;

/** vSphere adds a guest id before Windows is released, and names it after the previous release: 2019srvNext is 2022. */
const windowsGuests: Readonly<Record<string, string | undefined>> = {
  windows2019srv_64Guest: "2019",
  windows2019srvNext_64Guest: "2022",
  windows2022srvNext_64Guest: "2025",
};

/** What a disk with an MBR can use. */
const MAX_MBR_GB = 2048;

/** The disks that fit on one SCSI controller, as the provider counts them. */
const DISKS_OF_CONTROLLER = 15;

/** Why nodes of this plan cannot be cloned from this template, if they cannot. */
export function explainTemplate(template: SeenTemplate, machine: VSphereMachinePlan): string | undefined {
  const { guestId, disks, scsiType, hasIdeDisk } = template;
  const [os, others] = machine.windowsVersion === undefined ? ["Linux", /^win/i] : ["Windows", linuxGuests];
  if (others.test(guestId))
    return `This template's guest is ${guestId}, and these nodes run ${os}. Name a ${os} template.`;
  if (disks.length === 0) return "This template has no disk on its first SCSI controller. Move its system disk there.";
  // A volume would fill the gap, and the provider would take it for one of the template's disks.
  if (disks.some(({ unitNumber }, index) => unitNumber !== index)) {
    return "This template's disks leave a gap on their controller. Number them from SCSI(0:0) without one.";
  }
  if (hasIdeDisk) return "The provider would not clone this template's IDE disk. Move it to the first SCSI controller.";
  if (scsiType === "buslogic")
    return "The provider cannot make a BusLogic controller. Change it to VMware Paravirtual.";
  return undefined;
}

/** The guest id is only what somebody chose from a list, and older hosts do not list every release. */
function doubtsOf(template: Template, { spec, machine: { windowsVersion } }: Use): string[] {
  const { guestId, vappTransports, scsiType, guestIpAddresses } = template;
  const release = windowsGuests[guestId];
  return [
    windowsVersion !== undefined &&
      release !== undefined &&
      release !== windowsVersion &&
      `vCenter has this template as Windows Server ${release}, and a node that does not run ${windowsVersion} never joins. Correct windowsVersion, the template, or its guest OS setting.`,
    /^(?!.*64).*Guest$/.test(guestId) &&
      `vCenter has this template as a 32-bit system, ${guestId}, and nodes are x86-64. Correct the template, or its guest OS setting.`,
    Boolean(guestIpAddresses?.length) &&
      "This VM is running, so its clones would not start as new machines. Prepare it, and convert it to a template.",
    Boolean(vappTransports?.length) &&
      "This template has vApp properties, which cloud-init prefers to guestinfo. Remove them, or set `datasource_list: [VMware]` in the guest.",
    spec.addons.diskCsi.enabled &&
      scsiType.startsWith("lsilogic") &&
      "The CSI driver attaches volumes to a VMware Paravirtual controller. Give this template one.",
  ].filter((doubt) => doubt !== false);
}

function checkFirmware(firmware: string | undefined, { node, machine }: Use, report: Report): void {
  if (firmware !== "bios" || node.os !== "windows" || machine.osDiskSizeGb <= MAX_MBR_GB) return;
  report.warn(
    [...groupPathOf(node), "osDiskSizeGb"],
    `The template boots with BIOS, so Windows can use only ${MAX_MBR_GB} GB of its disk. Lower this, or use a template with EFI.`,
  );
}

function checkOptions(template: Template, { node, machine }: Use, report: Report): void {
  const { firmware = "bios", vbsEnabled, disks } = template;
  const refuse = (field: string, message: string) => {
    report.error([...groupPathOf(node), field], message);
  };
  if (machine.secureBoot && firmware === "bios")
    refuse("secureBoot", "Secure boot needs EFI, and the template boots with BIOS. Use another, or remove this.");
  if (machine.secureBoot === false && vbsEnabled)
    refuse("secureBoot", "The template has virtualization-based security, which needs secure boot. Remove this.");
  if (machine.containerdDiskSizeGb !== undefined && disks.length >= DISKS_OF_CONTROLLER)
    refuse("containerdDiskSizeGb", "The template's disks fill its first SCSI controller. Use one with fewer disks.");
}

/** Tags are attached once a VM has been built, so a refusal by vCenter would come late. */
export function explainCategory(category: Lookups["getTagCategory"]["result"], tags: number): string | undefined {
  const { cardinality, associableTypes = [] } = category;
  if (associableTypes.length > 0 && !associableTypes.some((type) => /(^|:)VirtualMachine$/.test(type)))
    return "This category's tags cannot be attached to VMs. Add that object type to it in vCenter, or remove it.";
  return cardinality === "SINGLE" && tags > 1 ? "This category allows one tag on a VM. List only one." : undefined;
}

export function checkTemplate(template: SeenTemplate, use: Use, report: Report): void {
  const { spec, node, machine, path } = use;
  const fault = explainTemplate(template, machine);
  if (fault !== undefined) report.error(path, fault);
  for (const doubt of doubtsOf(template, use)) report.warn(path, doubt);
  checkFirmware(template.firmware, use, report);
  checkOptions(template, use, report);
  const { osDiskSizeGb } = vsphereGroupOf(spec, node);
  const size = template.disks[0]?.size ?? 0;
  if (osDiskSizeGb !== undefined && osDiskSizeGb < size) {
    report.warn(
      [...groupPathOf(node), "osDiskSizeGb"],
      `The template's disk has ${size} GB and cannot shrink, so new nodes get that.`,
    );
  }
}

/** Its type is all that vCenter tells of a library's item. */
export function checkItem(type: string | undefined, library: ContentLibrarySpec, use: Use, report: Report): void {
  if (type !== undefined && type !== "ovf" && type !== "vm-template") {
    report.error(use.path, `This item is of the type ${quoted(type)}, not a VM. Name an OVF or a VM template.`);
  }
  checkFirmware(library.firmware, use, report);
}

/** Only warns, since a node that is replaced frees its room first. A VM's swap file is as large as the memory that it has not reserved. */
export function checkRoom(
  freeBytes: string | undefined,
  { disks }: Hardware,
  { memoryMb, memoryReservationMb = 0 }: { memoryMb: number; memoryReservationMb?: number },
  path: Path,
  report: Report,
): void {
  const thick = disks.filter(({ thinProvisioned }) => thinProvisioned === false);
  const needed = Math.ceil(thick.reduce((sum, { size }) => sum + size, (memoryMb - memoryReservationMb) / 1024));
  const free = Math.floor(Number(freeBytes) / 2 ** 30);
  if (free < needed) {
    report.warn(path, `This datastore has ${free} GB free, and one more node takes at least ${needed}. Make room.`);
  }
}
