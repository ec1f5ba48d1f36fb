// The advanced settings that a description may give a VM.
import { z } from "zod";
import { checked, matching } from "../../../description/shape/fields";
import type { Path, Report } from "../../../support/problems";
import type { VSphereClusterSpec, VSphereGroupSpec } from "./schema";

const value = checked((text) =>
  text.length > 4096 || /\p{Cc}/u.test(text) ? "Use one line of up to 4096 characters." : undefined,
);

export const extraConfig = z.record(
  matching(/^[A-Za-z][\w.:-]{0,199}$/, "the key of an advanced setting, such as numa.vcpu.preferHT"),
  value,
);

/** Keys that the package or another argument decides. vSphere reads keys in any case. */
const owned: readonly (readonly [key: RegExp, fix: string])[] = [
  [/^guestinfo\./i, "A node gets its boot data in guestinfo. Remove it. To give a node a file, use steps."],
  [/^disk\.enableUUID$/i, "The package always turns this on, for the CSI driver. Remove it."],
  [/^(uuid\.|vc\.uuid$|displayName$)/i, "Kubernetes knows a node by its VM's name and UUID. Remove it."],
  [/^numvcpus$/i, "Use cpus instead."],
  [/^memSize$/i, "Use memoryMb instead."],
  [/^cpuid\.coresPerSocket/i, "Use coresPerSocket instead."],
  [/^sched\.cpu\.min$/i, "Use cpuReservationMhz instead."],
  [/^sched\.mem\.(min|minSize|pin)$/i, "Use memoryReservationMb instead."],
  [/^uefi\.secureBoot\.enabled$/i, "Use secureBoot instead."],
  [/^(firmware|guestOS|virtualHW\.version)$/i, "A node has its template's. Change the template instead."],
  [
    /^(scsi|sata|ide|nvme|ethernet)[\d:]+\.(present|fileName|virtualDev|networkName|address|addressType)$/i,
    "The package decides a node's disks and its adapter. Remove it.",
  ],
];

export function checkExtraConfig(spec: VSphereClusterSpec, group: VSphereGroupSpec, path: Path, report: Report): void {
  const seen = new Map<string, string>();
  for (const [key, given] of Object.entries(group.extraConfig)) {
    const at = [...path, "extraConfig", key];
    const twin = seen.get(key.toLowerCase());
    seen.set(key.toLowerCase(), key);
    const [, fix] = owned.find(([pattern]) => pattern.test(key)) ?? [];
    const setting = `${key}=${given}`.toLowerCase();
    if (fix !== undefined) report.error(at, fix);
    else if (twin !== undefined) report.error(at, `To vSphere, this is the same key as ${twin}. Remove one.`);
    else if (setting === "devices.hotplug=false" && spec.addons.diskCsi.enabled) {
      report.warn(
        at,
        "The CSI driver could not attach volumes to these nodes. Remove it, unless their pods use no volumes.",
      );
    } else if (setting === "isolation.tools.setinfo.disable=true") {
      report.warn(at, "A node writes to guestinfo to wipe its secrets, which this may prevent. Remove it.");
    }
  }
}
