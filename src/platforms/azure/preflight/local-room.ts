// Whether a size's local storage holds an ephemeral system disk.
import type { Report } from "../../../support/problems";
import { choicesOf, featureOf, type Features } from "./features";
import type { Wanted } from "./types";

/**
 * Where Azure can put an ephemeral disk, in its order of preference. Each row has the placement, the capability that
 * gives its size, and that capability's units per GiB.
 */
const placements = [
  ["CACHEDISK", "CachedDiskBytes", 2 ** 30],
  ["RESOURCEDISK", "MaxResourceVolumeMB", 2 ** 10],
  ["NVMEDISK", "NvmeDiskSizeInMiB", 2 ** 10],
] as const;

export function checkLocalRoom(machine: Wanted, capabilities: Features | undefined, report: Report): void {
  const { vmSize, osDiskSizeGb, trustedLaunch, path } = machine;
  const offered = choicesOf(capabilities, "SupportedEphemeralOSDiskPlacements");
  const rooms = placements
    .filter(([name]) => offered?.includes(name) ?? true)
    .map(([, capability, units]) => Math.floor(Number(featureOf(capabilities, capability) ?? 0) / units))
    .filter((room) => room > 0)
    // Trusted Launch keeps the firmware's state there too.
    .map((room) => room - (trustedLaunch ? 1 : 0));
  const [preferred, most] = [rooms[0], Math.max(...rooms)];
  if (preferred === undefined || osDiskSizeGb <= preferred) return;
  const [at, fix] = [[...path, "osDiskSizeGb"], `Set this to ${preferred} or less, or choose a larger vmSize.`];
  if (osDiskSizeGb > most)
    report.error(at, `${vmSize} has no room for an ephemeral system disk of ${osDiskSizeGb} GB. ${fix}`);
  else report.warn(at, `Azure may put the ephemeral system disk where ${vmSize} has only ${preferred} GB. ${fix}`);
}
