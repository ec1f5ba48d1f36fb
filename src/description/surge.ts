import { Replacement } from "./args";
import type { ClusterSpec, PoolSpec } from "./schema";
import { sum } from "../support/sum";

/** The most machines that a pool builds beyond its count, to replace its nodes. */
export const surgeOf = (pool: Pick<PoolSpec, "count"> & Partial<Pick<PoolSpec, "replacement" | "maxSurge">>): number =>
  pool.replacement === Replacement.AddFirst ? Math.min(pool.maxSurge ?? 1, pool.count) : 0;

/** The same for all pools, which are replaced side by side. */
export const totalSurgeOf = ({ pools }: ClusterSpec): number => sum(Object.values<PoolSpec>(pools).map(surgeOf));
