import * as pulumi from "@pulumi/pulumi";
import type { ClusterArgs } from "../description/args";
import type { AzureClusterArgs } from "../platforms/azure/description/args";
import type { ClusterFile } from "../description/file";
import { UNKNOWN } from "../description/file/export";
import type { VSphereClusterArgs } from "../platforms/vsphere/description/args";
import { tokenOf } from "../platforms/vsphere/resources/sdk";
import { dryRun, unknownOutput, type Lookups, type PlannedResource } from "./dry-run";

interface Platform {
  /** Loads the component on demand, so that no cluster pays for another platform's SDK. */
  readonly load: () => Promise<(args: ClusterArgs) => pulumi.ComponentResource>;
  readonly lookups: Lookups;
}

const found = { id: UNKNOWN };

/** Keyed by the block of a description that chooses the platform. */
const platforms: Readonly<Record<string, Platform>> = {
  azure: {
    load: async () => {
      const { AzureCluster } = await import("../platforms/azure/cluster.js");
      return (args) => new AzureCluster(args.name, args as AzureClusterArgs);
    },
    lookups: {
      "azure-native:authorization:getClientConfig": {
        clientId: UNKNOWN,
        objectId: UNKNOWN,
        subscriptionId: UNKNOWN,
        tenantId: UNKNOWN,
      },
    },
  },
  vsphere: {
    load: async () => {
      const { VSphereCluster } = await import("../platforms/vsphere/cluster.js");
      return (args) => new VSphereCluster(args.name, args as VSphereClusterArgs);
    },
    lookups: {
      [tokenOf("getDatacenter")]: found,
      [tokenOf("getComputeCluster")]: { ...found, resourcePoolId: UNKNOWN },
      [tokenOf("getResourcePool")]: found,
      [tokenOf("getDatastore")]: found,
      [tokenOf("getNetwork")]: found,
      [tokenOf("getFolder")]: found,
      [tokenOf("getContentLibrary")]: found,
      [tokenOf("getContentLibraryItem")]: found,
      [tokenOf("getVirtualMachine")]: {
        ...found,
        guestId: UNKNOWN,
        firmware: UNKNOWN,
        scsiType: UNKNOWN,
        disks: [{ size: 0, unitNumber: 0 }],
      },
    },
  },
};

/** The resources that the real component registers for a checked file. */
export async function planResources(file: ClusterFile<{ readonly spec: object }>): Promise<PlannedResource[]> {
  const platform = Object.entries(platforms).find(([block]) => Reflect.get(file.checked.spec, block))?.[1];
  if (!platform) throw new Error("The description names no platform that can be planned.");
  const create = await platform.load();
  return dryRun(platform.lookups, () => {
    // Only the stack knows a `{ secret: KEY }`, so here it has no value, like an output in a preview.
    const args = file.withSecrets((secret) => pulumi.secret("literal" in secret ? secret.literal : unknownOutput()));
    create(args as ClusterArgs);
  });
}
