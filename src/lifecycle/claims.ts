// Keeps the standby service away from a node while Pulumi works on it. The provider cannot start VMs, so it marks a
// sleeping node as claimed, and the service then starts that node's VM.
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

/**
 * Restores the Node that the service saved. This comes before the change, or the service would later put the old labels
 * and taints back.
 */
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
  const advice = `Run \`pulumi up\` again once that is fixed, or ${otherwise}.`;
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

/**
 * Ends the claim on a node that is up to date. If it was asleep, it goes back to sleep unless autoscaling is now off.
 */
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

/** Clears the standby state of a node whose machine is gone. A successor inherits only whether the node was idle. */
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
