import type { PlatformDescription } from "../../../platform";
import { checkAzure } from "./rules";
import { agentFields, azureClusterSchema, type AzureClusterSpec } from "./schema";
import { containerStoreOf, tokenCommand } from "./snapshots";
import { publishedIssuer } from "./workload-identity";

export const description: PlatformDescription<AzureClusterSpec> = {
  schema: azureClusterSchema,
  placeholder: { location: "westeurope" },
  machineFields: Object.keys(agentFields),
  imageField: "image",
  insteadOf: {
    cpus: "Use vmSize.",
    memoryMb: "Use vmSize.",
    template: "Use image.",
    contentLibrary: "Use image.",
    datastore: "Use osDiskType.",
    network: "Use azure.subnetId, and subnetName for a pool in another subnet.",
    subnet: "Use azure.subnetId, and subnetName for a pool in another subnet.",
    addresses: "Remove it: Azure gives out the addresses.",
  },
  // The load balancer's probe does not support TLS 1.3, by a user's report from 2023.
  probesOverTls12: true,
  // Azure reserves five addresses in every subnet, and a private load balancer uses one.
  spareAddresses: 6,
  issuer: publishedIssuer,
  snapshotContainer: { path: ["azure", "snapshotContainer"], of: containerStoreOf, tokenCommand },
  check: checkAzure,
};
