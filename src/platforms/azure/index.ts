import type { Platform } from "../../platform";
import { bootstrap } from "./bootstrap";
import { description } from "./description";
import { type AzureNodePoolSpec, nodePool } from "./description/node-pool";
import type { AzureClusterSpec } from "./description/schema";
import { diagnosis } from "./diagnosis";
import { plan } from "./plan";
import { starter } from "./starter";

export const azure: Platform<AzureClusterSpec, AzureNodePoolSpec> = {
  name: "azure",
  title: "Azure",
  component: "AzureCluster",
  description,
  nodePool,
  plan,
  bootstrap,
  diagnosis,
  // Azure's network fragments larger packets.
  addons: { underlayMtu: 1400 },
  starter,
  loadResources: async () => (await import("./resources/offline.js")).resources,
};
