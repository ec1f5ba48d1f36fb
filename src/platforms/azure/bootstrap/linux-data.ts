import type { Role } from "../../../plan/types";
import { gzip } from "../../../bootstrap/encoding";
import { cloudConfig, linuxBundle } from "../../../bootstrap/linux-node";
import { readScript } from "../../../bootstrap/scripts";
import type { MasterKeyName, NodeFile } from "../../../bootstrap/types";

/** The VM's custom data. The launcher waits for the last of these files, then writes the join token into it. */
export const linuxCustomData = (files: readonly NodeFile[]): Buffer => gzip(cloudConfig(files));

/** Bash that defines `launch`, which unpacks a bundle of files and runs a script. */
function linuxLauncher(role: Role): string {
  const parts = role === "agent" ? ["launcher.sh"] : ["launcher.sh", "master-launcher.sh"];
  return parts.map((name) => readScript(`platforms/azure/bootstrap/linux/${name}`)).join("");
}

/** The script of the Run Command that stores these settings files, then runs a master's setup or starts an agent's loader. */
export function linuxRunCommand(role: Role, files: readonly NodeFile[]): string {
  const script = role === "agent" ? "loader.sh start" : "setup.sh prepare";
  return `${linuxLauncher(role)}launch ${script} <<<'${linuxBundle({ "": files })}'\n`;
}

/** A protected parameter reaches the launcher as the environment variable of this name. */
export const keyParameterName = (key: MasterKeyName): string => key.toUpperCase().replace(/\W/g, "_");
