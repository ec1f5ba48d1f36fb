// What a cluster uses of its platform, as `hybrid-k8s plan` reports it. All of it is plain JSON.
import type { Os } from "../../support/node-paths";
import type { NodePlan, Role } from "../types";

export interface Disk {
  readonly use: "system" | "containerd";
  readonly sizeGb: number;
  /** Its type, or where it is kept. */
  readonly storage: string;
}

export interface Quota {
  /** As the platform lists it. */
  readonly name: string;
  /** For a name that does not explain itself. */
  readonly meaning?: string;
}

/** One node's machine. Within a pool, only `storage` and `computeCluster` may differ. */
export interface Hardware {
  /** The platform's name for its size. */
  readonly size?: string;
  /** Absent where the description does not tell for sure, as is `memoryMb`. */
  readonly cores?: number;
  readonly memoryMb?: number;
  readonly image?: string;
  readonly disks: readonly Disk[];
  /** Options that change its price, such as `spot`. */
  readonly pricing?: readonly string[];
  /** The quotas that it counts against. `cores` is absent where it is not known. */
  readonly quotas?: readonly (Quota & { readonly cores?: number })[];
  readonly computeCluster?: string;
}

export interface Amount {
  readonly steady: number;
  /** While every pool that adds first has its extra machines. */
  readonly peak: number;
  /** Something could not be counted, so both figures may be higher. */
  readonly isLowerBound?: true;
}

/** A range or a single address that the cluster has. It has no `used` where the description does not decide that. */
export interface AddressUse {
  readonly use: string;
  readonly range: string;
  readonly used?: Amount;
  readonly available?: number;
  readonly holdsApi?: true;
}

/** Counts these nodes, and at the peak their successors too. */
export type CountNodes = (nodes: readonly NodePlan[]) => Amount;

export interface PoolUsage extends Pick<Hardware, "size" | "cores" | "memoryMb" | "image" | "pricing"> {
  readonly name: string;
  readonly role: Role;
  readonly os: Os;
  readonly windowsVersion?: string;
  readonly count: number;
  /** The fewest nodes that are awake. */
  readonly minCount: number;
  /** The most extra machines during a replacement. */
  readonly surge: number;
  /** Of each node, with every storage that the pool's zones use. */
  readonly disks: readonly (Omit<Disk, "storage"> & { readonly storage: readonly string[] })[];
  /** The number of nodes in each. */
  readonly zones: readonly { readonly name: string; readonly count: number }[];
  readonly namePrefix: string;
  /** The prefix was made from a hash, since the pool sets none and the usual one does not suit Windows. */
  readonly isShortened: boolean;
  readonly nodes: readonly string[];
}

export interface Totals {
  readonly nodes: Amount;
  readonly cores: Amount;
  readonly memoryMb: Amount;
  readonly diskGb: Amount;
}

export interface Usage {
  /** The masters, then the pools by name. A pool with no node is left out. */
  readonly pools: readonly PoolUsage[];
  readonly totals: Totals;
  /** With all nodes asleep that may sleep. Absent if none may. */
  readonly leastAwake?: { readonly nodes: number; readonly cores: number };
  readonly storage: readonly { readonly name: string; readonly diskGb: Amount }[];
  readonly quotas: readonly (Quota & { readonly cores: Amount })[];
  readonly computeClusters: readonly { readonly name: string; readonly cores: Amount; readonly memoryMb: Amount }[];
  /** What has a price of its own, beside the machines and their disks. */
  readonly alsoBilled: readonly { readonly kind: string; readonly count: number }[];
  readonly addresses: readonly AddressUse[];
}
