// How a node's boot files reach a vSphere VM: all at once, in guestinfo.
import type { NodePlan } from "../../../plan/types";
import { gzip, toBase64, toYaml } from "../../../bootstrap/encoding";
import { bootFiles } from "../../../bootstrap";
import type { NodeContext, NodeSecrets } from "../../../bootstrap/types";
import { linuxGuestData } from "./linux-data";
import { windowsGuestData } from "./windows-data";

/** The most that one guestinfo value may hold, as it is stored. */
export const MAX_GUESTINFO_BYTES = 64 * 1024;

export interface GuestSecrets extends NodeSecrets {
  readonly windowsPassword?: string;
}

export function guestInfo(node: NodePlan, context: NodeContext, secrets: GuestSecrets): Record<string, string> {
  const files = bootFiles(node, context, secrets);
  const { metadata, userData } =
    node.os === "linux" ? linuxGuestData(node, files) : windowsGuestData(node, files, secrets.windowsPassword ?? "");
  return {
    "guestinfo.metadata": toBase64(toYaml(metadata)),
    // The cloud provider prefers a node's static address only when it finds it in exactly this encoding.
    "guestinfo.metadata.encoding": "base64",
    "guestinfo.userdata": gzip(userData).toString("base64"),
    "guestinfo.userdata.encoding": "gzip+base64",
  };
}
