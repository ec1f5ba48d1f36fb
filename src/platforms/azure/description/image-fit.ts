// Whether an image fits a machine. `validate` goes by what names tell, and the preflight by what Azure says.
import type { Os } from "../../../support/node-paths";
import type { Problem } from "../../../support/problems";

/** A trait that is not known is left out, and fits every machine. */
export interface ImageTraits {
  readonly os?: Os;
  /** The release of Windows Server, such as 2022. */
  readonly release?: string;
  /** The Hyper-V generation: V1 or V2. */
  readonly generation?: string;
  readonly isArm?: boolean;
  readonly diskControllers?: readonly string[];
  readonly diskSizeGb?: number;
}

export interface MachineTraits {
  readonly os: Os;
  readonly windowsVersion?: string;
  readonly osDiskSizeGb?: number;
  readonly vmSize?: string;
  readonly trustedLaunch?: boolean;
  /** What its size can boot. */
  readonly generations?: readonly string[];
  readonly diskControllers?: readonly string[];
}

const titles = { linux: "Linux", windows: "Windows" };

function systemMisfit({ os, release, isArm }: ImageTraits, machine: MachineTraits): Problem | undefined {
  if (os !== undefined && os !== machine.os) {
    const message = `This is a ${titles[os]} image, and these nodes are ${titles[machine.os]}. Give a ${titles[machine.os]} image.`;
    return { path: ["image"], message };
  }
  if (isArm)
    return { path: ["image"], message: "This image is for Arm processors, and nodes are x86-64. Give an x64 image." };
  const { windowsVersion = release } = machine;
  if (release === undefined || release === windowsVersion) return undefined;
  const message = `This is Windows Server ${release}, but windowsVersion is ${String(windowsVersion)}. Change one of them.`;
  return { path: ["image", "sku"], message };
}

function sizeMisfit(image: ImageTraits, machine: MachineTraits): Problem | undefined {
  const { vmSize = "The size", generations, diskControllers } = machine;
  if (image.generation !== undefined && generations?.includes(image.generation) === false) {
    const [given, needed] = image.generation === "V1" ? [1, 2] : [2, 1];
    const message = `${vmSize} boots only generation ${needed} images, and the image is of generation ${given}. Give an image of generation ${needed}, or another vmSize.`;
    return { path: ["image"], message };
  }
  if (diskControllers === undefined || image.diskControllers?.some((type) => diskControllers.includes(type)) !== false)
    return undefined;
  const message = `${vmSize} has only ${diskControllers.join(" and ")} disks, which the image does not support. Give an image whose DiskControllerTypes has that, or another vmSize.`;
  return { path: ["image"], message };
}

function launchMisfit({ generation }: ImageTraits, { trustedLaunch }: MachineTraits): Problem | undefined {
  if (!trustedLaunch || generation !== "V1") return undefined;
  const message = "Trusted Launch needs an image of generation 2, and this one is of generation 1. Give another image.";
  return { path: ["trustedLaunch"], message };
}

function diskMisfit({ diskSizeGb = 0 }: ImageTraits, { osDiskSizeGb = Infinity }: MachineTraits): Problem | undefined {
  if (osDiskSizeGb >= diskSizeGb) return undefined;
  const message = `The image has ${diskSizeGb} GB, and Azure cannot shrink it to ${osDiskSizeGb}. Set at least ${diskSizeGb}, or give a smaller image.`;
  return { path: ["osDiskSizeGb"], message };
}

/** The problems' paths are relative to the pool. For the wrong OS, processor or release, only that is reported. */
export function imageMisfits(image: ImageTraits, machine: MachineTraits): Problem[] {
  const system = systemMisfit(image, machine);
  return system ? [system] : [sizeMisfit, launchMisfit, diskMisfit].flatMap((misfit) => misfit(image, machine) ?? []);
}
