// Whether snapshots reach the store, going by what the masters have noted.
import type { ClusterSpec } from "../description";
import { snapshotStoreOf } from "../description/snapshots";
import type { Problem } from "../support/problems";
import type { LiveCluster } from "./objects";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

/** The masters look hourly whether one is due, and may skip a turn during an update. */
const GRACE_HOURS = 2;

/** Such as `5 min`, `7 h 5 min` or `3 days`. */
export function ageOf(time: string, now: number): string {
  const minutes = Math.max(0, Math.floor((now - Date.parse(time)) / MINUTE));
  const hours = Math.floor(minutes / 60);
  if (hours >= 48) return `${Math.floor(hours / 24)} days`;
  return hours > 0 ? `${hours} h ${minutes % 60} min` : `${minutes} min`;
}

export interface NewestSnapshot {
  readonly name: string;
  readonly takenAt: string;
  readonly ageSeconds: number;
}

export function newestSnapshot({ snapshots = {}, now }: LiveCluster): NewestSnapshot | undefined {
  const { newest: name, takenAt = "" } = snapshots;
  const age = now - Date.parse(takenAt);
  return name && !Number.isNaN(age) ? { name, takenAt, ageSeconds: Math.max(0, Math.floor(age / 1000)) } : undefined;
}

function overdue(everyHours: number, cluster: LiveCluster): Problem[] {
  const newest = newestSnapshot(cluster);
  if (everyHours === 0 || (newest && newest.ageSeconds * 1000 <= (everyHours + GRACE_HOURS) * HOUR)) return [];
  const state = newest
    ? `The newest in the store is ${ageOf(newest.takenAt, cluster.now)} old, and one is due every ${everyHours} h.`
    : "No master has reported one in the store. If the store is new, run `pulumi up`.";
  const message = `${state} Run \`hybrid-k8s backup --to-store\`, which sends one or says why it cannot.`;
  return [{ path: ["snapshots", "age"], message }];
}

/** A master clears its recorded failure once it has sent a snapshot. */
function failed({ snapshots = {} }: LiveCluster): Problem[] {
  const { failure, failedAt = "an unknown time" } = snapshots;
  if (!failure) return [];
  const message = `At ${failedAt}, on ${failure.replace(/\.?\s*$/, ".")} Once that is fixed, run \`hybrid-k8s backup --to-store\`.`;
  return [{ path: ["snapshots", "store"], message }];
}

export const storeChecks = (spec: ClusterSpec, cluster: LiveCluster): Problem[] =>
  snapshotStoreOf(spec) ? [...failed(cluster), ...overdue(spec.etcdSnapshots.everyHours, cluster)] : [];
