import { win32 } from "node:path";
import type { NodePlan } from "../../../plan/types";
import { nodePaths } from "../../../support/node-paths";
import { toBase64 } from "../../../bootstrap/encoding";
import type { NodeFile } from "../../../bootstrap/types";
import { windowsBundle, windowsLauncher } from "../../../bootstrap/windows-node";

/**
 * Makes cloudbase-init restart Windows and run the user data again. After an ordinary failing exit code, it would never
 * run it again.
 */
const RESTART_AND_RETRY = 1003;

const isScript = ({ path }: NodeFile) => win32.dirname(path) === nodePaths.windows.scripts;

const unindented = (script: string) => script.replace(/^ +/gm, "");

/** Our own scripts go as plain text, which the user data's gzip packs tighter than a bundle. Settings stay data. */
function userDataOf(files: readonly NodeFile[]): string {
  const bundle = windowsBundle(files.filter((file) => !isScript(file))).toString("base64");
  const sources = files.filter(isScript).map(({ path, content }) => `'${win32.basename(path)}' = @'\n${content}\n'@`);
  return [
    "#ps1_sysnative",
    unindented([windowsLauncher(), "$sources = @{", ...sources, "}"].join("\n")),
    `if ((Start-NodeSetup -Script first-boot.ps1 -Sources $sources -Bundles '${bundle}') -eq 0) { exit 0 }`,
    "Start-Sleep 60",
    `exit ${RESTART_AND_RETRY}\n`,
  ].join("\n");
}

/**
 * What cloudbase-init reads. The secrets are in the metadata, under keys that only our scripts know: user data is
 * written to a temporary file, and PowerShell copies a script like this one into the event log even with logging off.
 * There is no `network`, because cloudbase-init finds an adapter by a name or MAC address that is not known yet.
 */
export function windowsGuestData(
  node: NodePlan,
  files: readonly NodeFile[],
  password: string,
): { metadata: object; userData: string } {
  const token = files.find(({ path }) => path === nodePaths.windows.joinToken);
  if (token === undefined) throw new Error(`The files of ${node.name} lack its join token.`);
  return {
    metadata: {
      "instance-id": node.name,
      "local-hostname": node.name,
      "hybrid-k8s-token": toBase64(token.content),
      "hybrid-k8s-password": toBase64(password),
    },
    userData: userDataOf(files.filter((file) => file !== token)),
  };
}
