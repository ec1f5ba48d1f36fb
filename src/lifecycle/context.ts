import { type Access, Api, type Transport } from "../kube/api";
import type { Timing } from "../kube/clock";
import type { Progress } from "../kube/progress";
import type { Platform } from "../platform";
import type { SnapshotStore, StoreAccess } from "../snapshots/store";
import type { RunMemory } from "./run";

/** All that the lifecycle uses of the world outside it. One context serves one run: a preview, an update or a destroy. */
export interface Context extends Timing {
  readonly progress: Progress;
  /** Without `timeoutSeconds`, a request gets the transport's usual time. */
  readonly connect: (access: Access, timeoutSeconds?: number) => Transport;
  readonly openStore: (access: StoreAccess) => SnapshotStore;
  /** The user's environment variables. */
  readonly environment: Readonly<Record<string, string | undefined>>;
  readonly randomId: () => string;
  readonly platforms: readonly Platform[];
  readonly memory: RunMemory;
}

const PROBE_SECONDS = 8;

export const apiOf = (context: Context, access: Access): Api => new Api(context.connect(access), context);

/** A client that gives up soon, for a cluster that may be dead or not yet built. */
export const probeOf = (context: Context, access: Access): Api =>
  new Api(context.connect(access, PROBE_SECONDS), context);
