import type { PlatformPlan } from "../../../platform";
import type { AzureClusterSpec } from "../description/schema";
import { capacityOf } from "../description/sizes";
import { credentialProvider } from "./acr";
import { cloudProviderChart, diskChart, webhookChart, webhookImages } from "./addons";
import { comparable, planAzureMachine, sizeOf } from "./machine";
import { preemptibleLabels } from "./spot";
import { usage } from "./usage";

export const plan: PlatformPlan<AzureClusterSpec> = {
  machine: (spec, node) => comparable(planAzureMachine(spec, node)),
  capacity(spec, group) {
    const { vmSize, osDiskSizeGb } = sizeOf(spec, group);
    return { ...capacityOf(vmSize), osDiskSizeGb, sizeField: "vmSize" };
  },
  fixedValues: ({ azure: { location, apiAccess, resourceGroupName = "", subnetId }, network }) => ({
    "azure.location": location,
    "azure.apiAccess": apiAccess,
    "azure.resourceGroupName": resourceGroupName,
    "azure.subnetId": subnetId ?? "",
    "network.nodeCidr": subnetId === undefined ? network.nodeCidr : "",
  }),
  // The instance metadata service, and the address of the VM agent, DHCP and DNS.
  directAddresses: () => ["169.254.169.254", "168.63.129.16"],
  credentialProvider,
  preemptibleLabels,
  images: webhookImages,
  charts: [cloudProviderChart, diskChart, webhookChart],
  usage,
};
