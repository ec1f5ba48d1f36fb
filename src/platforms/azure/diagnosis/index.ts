import type { PlatformDiagnosis } from "../../../platform";
import type { AzureClusterSpec } from "../description/schema";

const runCommandIds = { linux: "RunShellScript", windows: "RunPowerShellScript" };

/** A node can write its own provider id, so only the characters that Azure allows in a group's name may reach a command. */
const groupOf = (providerId = ""): string | undefined =>
  /\/resourceGroups\/([\p{L}\p{N}_().-]+)\//iu.exec(providerId)?.[1];

export const diagnosis: PlatformDiagnosis<AzureClusterSpec> = {
  isProviderIdOf: (id, { name }) => id.endsWith(`/${name}`),
  zoneLabel: (spec, zone) => `${spec.azure.location}-${zone}`,
  howToRun({ name, os, providerId }, command) {
    const group = groupOf(providerId);
    const where = group ? "On Azure" : "On Azure, with the GROUP that `az vm list -o table` shows";
    return `${where}: az vm run-command invoke -g '${group ?? "GROUP"}' -n ${name} --command-id ${runCommandIds[os]} --scripts '${command}'`;
  },
};
