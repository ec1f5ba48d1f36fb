// What a description asks of autoscaling and repair.
import type { Os } from "../../support/node-paths";
import type { ClusterSpec, PoolSpec } from "../schema";

export const repairTimes = { notReadySeconds: 600, restartSeconds: 900 };

/** Whether the standby service may start and stop this pool's VMs. */
export const usesStandby = ({ autoscale, repair }: Pick<PoolSpec, "autoscale" | "repair">): boolean =>
  autoscale !== undefined || repair?.enabled === true;

export const hasStandby = ({ addons, pools }: ClusterSpec): boolean =>
  addons.standby.enabled ?? Object.values(pools).some(usesStandby);

/** A pool's `count`, less the nodes that are `removed`. */
export const nodeCountOf = ({ count, nodes }: PoolSpec): number =>
  count - Object.entries(nodes).filter(([index, { removed }]) => removed && Number(index) < count).length;

/** The largest number of a pool's nodes that can be asleep at once. */
export const sleepersOf = (pool: PoolSpec): number =>
  pool.autoscale ? Math.max(0, nodeCountOf(pool) - pool.autoscale.minCount) : 0;

/** An add-on that is turned on by name may serve node pool components, of which the cluster knows nothing. */
export const mayHaveSleepers = ({ addons, pools }: ClusterSpec, os?: Os): boolean =>
  addons.standby.enabled ?? Object.values(pools).some((pool) => pool.autoscale && pool.os === (os ?? pool.os));
