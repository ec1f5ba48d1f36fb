// How a node's boot files reach an Azure VM. Custom data never changes, so it takes the scripts. The settings and the
// token go in a Run Command, which can be run again with corrected ones.
import type { NodePlan } from "../../../plan/types";
import type { PlatformBootstrap } from "../../../platform";
import { scriptsIn } from "../../../bootstrap/scripts";
import { acrFiles } from "./acr";
import { linuxCustomData, linuxRunCommand } from "./linux-data";
import { windowsCustomData, windowsRunCommand } from "./windows-data";
import { bootScripts, bootSettings, tokenFile } from "../../../bootstrap";
import { linuxBundle } from "../../../bootstrap/linux-node";
import type { NodeContext } from "../../../bootstrap/types";

/** Azure documents this limit for custom data. It states none for a Run Command, which is held to the same. */
export const MAX_AZURE_PAYLOAD_BYTES = 65_535;

export const bootstrap: PlatformBootstrap = {
  recognises: (node) => node.guest === undefined,
  scripts: (os, node) => (node?.preemptible ? scriptsIn(`platforms/azure/bootstrap/${os}/spot`, os) : []),
  windowsLoaderScripts: () => scriptsIn("platforms/azure/bootstrap/windows", "windows"),
  diskScripts: (os) => scriptsIn(`platforms/azure/bootstrap/disk/${os}`, os),
  credentialFiles: acrFiles,
  masterPayload: (node, context) => ({ bytes: runCommandScript(node, context).length, limit: MAX_AZURE_PAYLOAD_BYTES }),
};

/** In base64, as Azure takes it. */
export function customData(node: NodePlan, token: string): string {
  const files = [...bootScripts(bootstrap, node), tokenFile(node.os, token)];
  return (node.os === "linux" ? linuxCustomData(files) : windowsCustomData(files)).toString("base64");
}

/** Anyone who can read the VM can see this script, so its files contain no credentials. */
export function runCommandScript(node: NodePlan, { facts, permit }: Omit<NodeContext, "accounts">): string {
  const files = bootSettings(bootstrap, node, { facts, permit });
  return node.os === "linux" ? linuxRunCommand(node.role, files) : windowsRunCommand(files);
}

/** The name of the Run Command's protected parameter that holds `secretSettings`. */
export const SECRET_SETTINGS = "SECRET_SETTINGS";

/** A bundle of a master's files that contain credentials. They overwrite the versions in `runCommandScript`. */
export const secretSettings = (node: NodePlan, context: NodeContext): string =>
  linuxBundle({ "": bootSettings(bootstrap, node, context).filter(({ secret }) => secret) });
