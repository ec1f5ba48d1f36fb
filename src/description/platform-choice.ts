// Which platform a description is for, and what in it belongs to the other one.
import type { Path, Problem } from "../support/problems";
import { isRecord, mapValues } from "../support/values";
import type { PoolArgs } from "./args";
import type { AzurePoolArgs } from "../platforms/azure/description/args";
import type { VSpherePoolArgs } from "../platforms/vsphere/description/args";

export type PlatformName = "azure" | "vsphere";

const titles = { azure: "Azure", vsphere: "vSphere" };

type Advice<Args> = Record<Exclude<keyof Args, keyof PoolArgs>, string>;
const REMOVE = "Remove it.";

/** Each platform's machine fields, with what to do about one that is found on the other. */
const machineFields: Record<PlatformName, Record<string, string>> = {
  azure: {
    vmSize: "Use cpus and memoryMb.",
    image: "Use template.",
    osDiskType: "Use datastore.",
    tags: REMOVE,
    spot: REMOVE,
    spotMaxPrice: REMOVE,
  } satisfies Advice<AzurePoolArgs>,
  vsphere: {
    cpus: "Use vmSize.",
    memoryMb: "Use vmSize.",
    template: "Use image.",
    contentLibrary: "Use image.",
    datastore: "Use osDiskType.",
    network: "Use azure.subnetId.",
    subnet: "Use azure.subnetId.",
    addresses: "Remove it: Azure gives out the addresses.",
    gateway: REMOVE,
    folder: REMOVE,
    resourcePool: REMOVE,
  } satisfies Advice<VSpherePoolArgs>,
};

export interface Separated {
  readonly platform: PlatformName;
  /** The description without what belongs to the other platform. */
  readonly description: unknown;
  readonly problems: readonly Problem[];
}

/** `expected` is the platform of the component that was given the description. */
export function separatePlatform(input: unknown, expected?: PlatformName): Separated {
  if (!isRecord(input)) return { platform: expected ?? "azure", description: input, problems: [] };
  const has = (name: PlatformName) => input[name] !== undefined && input[name] !== null;
  const platform = expected ?? (has("vsphere") && !has("azure") ? "vsphere" : "azure");
  const other = platform === "azure" ? "vsphere" : "azure";
  const problems: Problem[] = [];
  if (has(other)) {
    const message = has(platform)
      ? "A cluster is on one platform, and this has both azure and vsphere. Remove one of them."
      : `This component builds on ${titles[platform]}. Use ${other === "azure" ? "AzureCluster" : "VSphereCluster"}.`;
    problems.push({ path: [other], message });
  }
  const isClear = has(platform) && !has(other);
  const ownFields = (group: unknown, path: Path) => {
    if (!isRecord(group)) return group;
    const foreign = Object.entries(machineFields[other]).filter(([key]) => key in group);
    for (const [key, advice] of foreign.filter(([name]) => isClear && (group[name] ?? null) !== null)) {
      const message = `This field is for ${titles[other]}, and the cluster is on ${titles[platform]}. ${advice}`;
      problems.push({ path: [...path, key], message });
    }
    return without(
      group,
      foreign.map(([key]) => key),
    );
  };
  const { controlPlane, pools } = input;
  const description = {
    ...without(input, [other]),
    controlPlane: ownFields(controlPlane, ["controlPlane"]),
    pools: isRecord(pools) ? mapValues(pools, (pool, name) => ownFields(pool, ["pools", name])) : pools,
  };
  if (!has(platform) && !has(other) && expected === undefined) {
    problems.push({ path: [platform], message: "A platform is required. Add an azure block or a vsphere block." });
    return { platform, description: { ...description, azure: { location: "westeurope" } }, problems };
  }
  return { platform, description, problems };
}

const without = (record: Readonly<Record<string, unknown>>, keys: readonly string[]) =>
  Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));
