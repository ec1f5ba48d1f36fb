import { nodePaths } from "../../../support/node-paths";
import type { NodeFile } from "../../../bootstrap/types";
import { windowsBundle, windowsLauncher } from "../../../bootstrap/windows-node";
import { scriptsIn } from "../../../bootstrap/scripts";

const CUSTOM_DATA_PATH = "C:\\AzureData\\CustomData.bin";
const MAX_CUSTOM_DATA_BYTES = 65_535;

/** The VM's custom data, which Azure stores on the node and does not run. It carries the loader, and the key to the join token. */
export function windowsCustomData(files: NodeFile[]): Buffer {
  const bundle = windowsBundle(files);
  if (bundle.length > MAX_CUSTOM_DATA_BYTES) {
    throw new Error(
      `A Windows node's custom data is ${String(bundle.length)} bytes, and Azure takes at most ${String(MAX_CUSTOM_DATA_BYTES)}.`,
    );
  }
  return bundle;
}

/** The script of the Run Command that unpacks the custom data and these files, then installs the loader. */
export function windowsRunCommand(files: NodeFile[]): string {
  const secret = files.find((file) => file.path.startsWith(`${nodePaths.windows.secrets}\\`));
  if (secret) throw new Error(`${secret.path} cannot go in a Run Command, which any reader of the VM can see.`);
  // This script is sent with the command, because the custom data of a VM from an earlier release does not have it.
  const settings = windowsBundle([
    ...files,
    ...scriptsIn("platforms/azure/bootstrap/windows/command", "windows"),
  ]).toString("base64");
  return `param([string]$TokenCode)\n${windowsLauncher()}exit (Start-NodeSetup -Script join-token.ps1 -BundleFile '${CUSTOM_DATA_PATH}' -Bundles '${settings}')\n`;
}
