// Whether a machine's image exists, and fits it.
import type { Report } from "../../../support/problems";
import { imageMisfits } from "../description/image-fit";
import { same } from "./arm";
import { choicesOf } from "./features";
import { findImage, type FoundImage } from "./image-lookup";
import type { Sku } from "./sizes";
import type { Image, Place, Wanted } from "./types";

/** An id is not shown, since it may be a secret. */
function explainAbsence({ id, publisher, offer, sku, version = "latest" }: Image, location: string): string {
  if (id !== undefined)
    return `Azure has no such image in ${location}. Check the id, and that a version of it is replicated to that region.`;
  return `Azure has no image ${[publisher, offer, sku, version].join(":")} in ${location}, or has withdrawn it. Give one that \`az vm image list --all\` shows.`;
}

function checkTerms({ path }: Wanted, { id, purchasePlan = false }: Image, found: FoundImage, report: Report): void {
  const at = [...path, "image"];
  if (found.isSpecialized)
    report.error(at, "This image is specialized, so it takes no name, account or boot data. Give a generalized one.");
  if (id === undefined && found.hasPlan !== purchasePlan) {
    const message = found.hasPlan
      ? "This image has a purchase plan. Accept its terms with `az vm image terms accept`, and set this to true."
      : "This image has no purchase plan, and Azure refuses a VM that names one. Remove this.";
    report.error([...at, "purchasePlan"], message);
  }
  // Only warnings from here on: a Pulumi transformation may give the VM what the image needs.
  if (id !== undefined && found.hasPlan)
    report.warn(
      at,
      "This image has a purchase plan, which a VM from a gallery is not given. Give an image without one.",
    );
  if (same(found.state, "ScheduledForDeprecation"))
    report.warn(at, "This image is to be withdrawn, and no node can be built from it after that. Move to a later one.");
}

function checkSecurityType({ path, trustedLaunch }: Wanted, { id }: Image, found: FoundImage, report: Report): void {
  const { securityType, generation } = found;
  if (!trustedLaunch) {
    // This is not sure to fail: a transformation may give the VM what the image needs.
    if (!["TrustedLaunch", "ConfidentialVM"].some((type) => same(type, securityType))) return;
    const cause = `This image boots only VMs of the security type ${String(securityType)}, and these nodes have none.`;
    const fix = same(securityType, "TrustedLaunch") ? "Set trustedLaunch: true." : "Give another image.";
    report.warn([...path, "image"], `${cause} ${fix}`);
  } else if (generation !== "V1" && !/TrustedLaunch/i.test(securityType ?? "")) {
    // A gallery image must be marked as supporting Trusted Launch. A marketplace image may work without the mark.
    report[id === undefined && securityType === undefined ? "warn" : "error"](
      [...path, "trustedLaunch"],
      "The image is not marked as supporting Trusted Launch. Give one whose SecurityType is TrustedLaunchSupported.",
    );
  }
}

function checkDevices(machine: Wanted, { supportsAcceleration, luns }: FoundImage, report: Report): void {
  if (machine.acceleratedNetworking && supportsAcceleration === false) {
    const message = "The image is marked as lacking the drivers for this. Remove it, or give another image.";
    report.error([...machine.path, "acceleratedNetworking"], message);
  }
  if (machine.containerdDiskSizeGb !== undefined && luns.length > 0) {
    const message = "The image brings data disks of its own. Remove this, or give an image without them.";
    report.error([...machine.path, "containerdDiskSizeGb"], message);
  }
}

/** `size` is undefined if Azure's list of sizes lacks it, or could not be read. */
export async function checkImage(place: Place, machine: Wanted, size: Sku | undefined, report: Report): Promise<void> {
  const { image, path } = machine;
  if (image === undefined) throw new Error("its id is not known before the update");
  const found = await findImage(place, image);
  if (found === undefined || same(found.state, "Deprecated")) {
    report[machine.imageMayCome ? "warn" : "error"]([...path, "image"], explainAbsence(image, place.location));
    return;
  }
  const generations = choicesOf(size?.capabilities, "HyperVGenerations");
  const diskControllers = choicesOf(size?.capabilities, "DiskControllerTypes");
  for (const misfit of imageMisfits(found, { ...machine, generations, diskControllers }))
    report.error([...path, ...misfit.path], misfit.message);
  checkTerms(machine, image, found, report);
  checkSecurityType(machine, image, found, report);
  checkDevices(machine, found, report);
}
