import type { Platform } from "../../platform";
import { bootstrap } from "./bootstrap";
import { description } from "./description";
import { type AzureNodePoolSpec, nodePool } from "./description/node-pool";
import type { AzureClusterSpec } from "./description/schema";
import { plan } from "./plan";
import { starter } from "./starter";

const runCommandIds = { linux: "RunShellScript", windows: "RunPowerShellScript" };

export const azure: Platform<AzureClusterSpec, AzureNodePoolSpec> = {
  name: "azure",
  title: "Azure",
  component: "AzureCluster",
  description,
  nodePool,
  plan,
  bootstrap,
  diagnosis: {
    isProviderIdOf: (id, { name }) => id.endsWith(`/${name}`),
    zoneLabel: (spec, zone) => `${spec.azure.location}-${zone}`,
    howToRun: ({ name, os }, command) =>
      `On Azure: az vm run-command invoke -g GROUP -n ${name} --command-id ${runCommandIds[os]} --scripts '${command}'`,
  },
  // Azure's network fragments larger packets.
  addons: { underlayMtu: 1400 },
  starter,
  loadResources: async () => (await import("./resources/offline.js")).resources,
};
