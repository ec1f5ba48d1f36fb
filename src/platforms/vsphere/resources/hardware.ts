// A clone inherits neither its firmware nor its controller: the provider sets its own defaults unless told.
import type { VSphereMachinePlan } from "../plan/machine";
import type { ContentLibrarySpec } from "../description/schema";
import type { Hardware, Template } from "./sdk";

/** The oldest virtual hardware that the CSI driver attaches volumes to. */
const MIN_HARDWARE_VERSION = 15;

const linuxGuests = /linux|ubuntu|debian|rhel|centos|sles|suse|fedora|photon|coreos/i;

/** Why nodes of this plan cannot be cloned from this template, if they cannot. */
export function explainTemplate({ guestId, disks }: Template, machine: VSphereMachinePlan): string | undefined {
  const [os, others] = machine.windowsVersion === undefined ? ["Linux", /^win/i] : ["Windows", linuxGuests];
  if (others.test(guestId))
    return `This template's guest is ${guestId}, and these nodes run ${os}. Name a ${os} template.`;
  if (disks.length === 0) return "This template has no disk on its first SCSI controller. Move its system disk there.";
  // A volume would fill the gap, and the provider would take it for one of the template's disks.
  if (disks.some(({ unitNumber }, index) => unitNumber !== index)) {
    return "This template's disks leave a gap on their controller. Number them from SCSI(0:0) without one.";
  }
  return undefined;
}

/** Each disk is declared at no less than its size, since disks never shrink. */
export function hardwareOfTemplate(template: Template, { osDiskSizeGb }: VSphereMachinePlan): Hardware {
  const {
    guestId,
    firmware = "bios",
    scsiType,
    efiSecureBootEnabled,
    vbsEnabled,
    vvtdEnabled,
    nestedHvEnabled,
  } = template;
  return {
    guestId,
    firmware,
    scsiType,
    efiSecureBootEnabled,
    vbsEnabled,
    vvtdEnabled,
    nestedHvEnabled,
    hardwareVersion: template.hardwareVersion < MIN_HARDWARE_VERSION ? MIN_HARDWARE_VERSION : undefined,
    vtpm: template.vtpm ? { version: "2.0" } : undefined,
    // The provider refuses to clone a template that takes vApp properties from a drive, unless the clone has one.
    cdroms: template.vappTransports?.includes("iso") ? [{ clientDevice: true }] : undefined,
    disks: template.disks.map(({ size, unitNumber, thinProvisioned, eagerlyScrub }, index) => ({
      label: `disk${index}`,
      size: index === 0 ? Math.max(size, osDiskSizeGb) : size,
      unitNumber,
      thinProvisioned,
      eagerlyScrub,
    })),
  };
}

export const hardwareOfItem = ({ firmware, scsiType }: ContentLibrarySpec, machine: VSphereMachinePlan): Hardware => ({
  firmware,
  scsiType,
  // A library item's hardware cannot be read. If it takes vApp properties, previews fail unless the VM has a drive.
  cdroms: [{ clientDevice: true }],
  disks: [{ label: "disk0", size: machine.osDiskSizeGb, unitNumber: 0 }],
});
