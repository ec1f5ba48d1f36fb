// Takes a node from the standby service while Pulumi works on it, and gives it back. Pulumi has no power over VMs: it
// claims a sleeping node, and the service wakes that.
import type { Api } from "../kube/api";
import { releaseLeases } from "../kube/leases";
import { isReporting, type KubeNode, NODES } from "../kube/nodes";
import { addTaint, removeTaints } from "../kube/taints";
import { waitFor } from "../kube/wait";
import { howToReplace, type Member } from "./member";
import type { NodeRecord } from "./node-record";
import { restoreNode } from "./saved-node";
import { CHECK_THE_SERVICE, REPAIR_HOLDER } from "./standby-service";
import {
  amendState,
  IDLE_TAINT,
  isDormant,
  readState,
  removeState,
  STANDBY_TAINTS,
  type StandbyState,
} from "./standby-state";

/** Before the change, since the service would otherwise put the saved labels and taints back after it. */
async function useSaved(api: Api, name: string, { saved, idle = false }: StandbyState): Promise<void> {
  if (saved) await restoreNode(api, saved, idle);
  await amendState(api, name, (state) =>
    state.phase === "stopping"
      ? undefined
      : { ...state, phase: state.phase === "asleep" ? "awake" : state.phase, saved: undefined },
  );
}

/** Claims a node for a change, and waits until its kubelet runs. `otherwise` completes "or ...". */
export async function rouse(api: Api, name: string, seconds: number, otherwise: string): Promise<void> {
  await amendState(api, name, (state) => ({ ...state, claim: "change", failure: undefined }));
  const advice = `Run \`pulumi up\` again once that is mended, or ${otherwise}.`;
  await waitFor(
    api.about(name),
    { what: `${name} to wake`, status: "Waiting to wake from standby", seconds, advice },
    async () => {
      const state = await readState(api, name);
      if (state === undefined || !isDormant(state)) return undefined;
      // Somebody may have started its VM by hand, because the service does not run.
      if (state.phase !== "stopping" && isReporting(await api.find<KubeNode>(`${NODES}/${name}`))) {
        await useSaved(api, name, state);
        return undefined;
      }
      if (state.failure)
        throw new Error(`${name} is asleep, and could not be woken. ${state.failure.message} ${advice}`);
      return state.phase === "starting"
        ? "Its VM is starting."
        : `The standby service has not started its VM. ${CHECK_THE_SERVICE}`;
    },
  );
}

/** For a node that has all its settings. One that was asleep goes back to sleep, if it still may. */
export async function giveBack({ api, node: { name }, standby }: Member): Promise<void> {
  const state = await readState(api, name);
  if (state === undefined) return;
  const maySleep = standby?.minCount !== undefined;
  if (standby === undefined || (state.idle && !maySleep)) await removeTaints(api, name, STANDBY_TAINTS);
  if (standby?.repair === undefined) await releaseLeases(api, REPAIR_HOLDER + name);
  if (standby === undefined) await removeState(api, name);
  else await amendState(api, name, (now) => ({ ...now, claim: undefined, idle: maySleep ? now.idle : undefined }));
}

/** Does `work` on a node that has joined, and that the service may have put to sleep or may be repairing. */
export async function whileClaimed(member: Member, record: NodeRecord, work: () => Promise<void>): Promise<void> {
  const { api, node, pace, standby } = member;
  if (record.standby === undefined && (await readState(api, node.name)) === undefined) return work();
  try {
    await rouse(api, node.name, pace.readySeconds, `start its VM yourself, or ${howToReplace(member)}`);
    await work();
  } catch (error) {
    // A node that may no longer sleep stays claimed, since the service may be about to lose its rights.
    if (standby?.minCount !== undefined || record.standby?.minCount === undefined)
      await amendState(api, node.name, (state) => ({ ...state, claim: undefined })).catch(() => undefined);
    throw error;
  }
  await giveBack(member);
}

/** Keeps the service from starting, stopping or repairing a machine that is about to go. */
export async function claimForRemoval({ api, node }: Member, record: NodeRecord | undefined): Promise<void> {
  if (record?.standby !== undefined) await amendState(api, node.name, (state) => ({ ...state, claim: "removal" }));
}

/** For a node whose machine has gone. Its successor keeps only this: whether the load needs it. */
export async function forgetMachine({ api, node }: Member, hasSuccessor: boolean): Promise<void> {
  const state = await readState(api, node.name);
  if (state === undefined) return;
  if (hasSuccessor && state.idle)
    await amendState(api, node.name, () => ({ phase: "awake", idle: true, claim: "removal" }));
  else await removeState(api, node.name);
}

/** Keeps pods off the successor of a sleeping node, which will sleep too. */
export async function holdIfIdle({ api, node, standby }: Member): Promise<void> {
  if (standby?.minCount !== undefined && (await readState(api, node.name))?.idle)
    await addTaint(api, node.name, IDLE_TAINT);
}
