// Brings a new machine into its cluster, or finishes a join that an earlier run began.
import { factsOf } from "../kube/api";
import { hasJoined, isSilent, type KubeNode, NODES } from "../kube/nodes";
import { persist, waitFor } from "../kube/wait";
import { stepSeconds } from "../plan/steps";
import { messageOf } from "../support/text";
import { admit, closeAdmission, withdrawRecordedToken } from "./admit";
import { change, needsTask, relabel } from "./change";
import { forgetMachine, giveBack, holdIfIdle, whileClaimed } from "./claims";
import type { Context } from "./context";
import { prepareJoin } from "./control-plane";
import { isSuccessor } from "./cover";
import { unlessEvicted } from "./evicted";
import { recordFounding } from "./founding";
import { labelNode, withLabelsOf } from "./labels";
import { hasLeft, leave } from "./leave";
import { awaitReady, type Candidate, findNode, type Joining, memberOf, runSteps } from "./member";
import {
  joinTokenOf,
  type NodeRecord,
  readRecord,
  recordOf,
  tokenIdOf,
  withUnknownSettings,
  writeRecord,
} from "./node-record";
import { isOfAnotherMachine, isOwn, machineOf, nameIsTaken, ownershipOf } from "./ownership";
import { finishRestore } from "./restore-tidy";
import { isOutOfService, putBackIfSettled } from "./rollout";
import { forgetSetup, wasOffered } from "./setup-secret";
import { checkSkew } from "./skew";
import { lacksAddons } from "./survey";

/** A join failed after the machine had got a Node. Pulumi must keep its Member, so that it is drained before it goes. */
export class Unfinished extends Error {}

/** While `kubeadm init` runs, the API answers before the administrator has any rights. */
async function firstLook({ api, node, pace, context, access }: Joining): Promise<KubeNode | undefined> {
  const { founding } = context.memory.of(access);
  const startingSeconds = founding ? pace.joinSeconds : 0;
  const status = `Waiting for ${founding ? "the first master to start " : ""}the API server`;
  const wait = { what: `the API server, for ${node.name}`, status, seconds: pace.joinSeconds, startingSeconds };
  return (await waitFor(api, wait, async () => ({ live: await api.find<KubeNode>(`${NODES}/${node.name}`) }))).live;
}

/** A machine that vanished has left its Node behind, and a master its etcd member too. Gives whether there was one. */
async function removePredecessor(member: Joining, live?: KubeNode, found?: NodeRecord): Promise<boolean> {
  const { node, machineId } = member;
  const recorded = found?.machine === machineId ? undefined : found;
  const mayBeInEtcd = node.role === "controlPlane" && recorded !== undefined && recorded.departure !== "left";
  const hasNode = isOfAnotherMachine(live, machineId) || (live !== undefined && recorded !== undefined);
  if (hasNode || mayBeInEtcd) await leave({ ...member, machineId: recorded?.machine ?? machineOf(live) ?? "" });
  return hasNode;
}

/**
 * Whether this master replaces a dead one. While the dead master's Node exists, the Ledger assumes that the new one has
 * joined and does not run its setup again, so it may have older settings.
 */
async function followsDeadMaster({ node, context, access }: Joining): Promise<boolean> {
  const earlier =
    node.role === "controlPlane" ? (await context.memory.of(access).survey)?.nodes.get(node.name) : undefined;
  return earlier !== undefined && isSilent(earlier);
}

/**
 * Whether an earlier run of a restore built this master. No later run sets it up again, so it may have older settings.
 */
function resumesRestore({ node, context, access }: Joining): boolean {
  const { restoring } = context.memory.of(access);
  return node.role === "controlPlane" && restoring !== undefined && restoring.stage !== "due";
}

/**
 * Only a replacement is waited for until it is Ready. A new node may need add-ons that are installed after the Members.
 */
const isReplacement = async (member: Joining) => isSuccessor(member) || (await isOutOfService(member));

/** Finishes a node that joined with the wanted settings, and so needs no change. */
async function finishNew(member: Joining, record: NodeRecord): Promise<void> {
  const { api, node, context, access } = member;
  await runSteps(member);
  if (await isReplacement(member)) {
    const withoutAddons = await lacksAddons(context, access);
    await writeRecord(api, node.name, { ...record, beforeAddons: withoutAddons });
    await awaitReady(member, { withoutAddons });
  }
  await writeRecord(api, node.name, { ...recordOf(member), untracked: true });
  await putBackIfSettled(api, node.name);
}

async function enter(member: Joining, record: NodeRecord, isIn: boolean, mayBeOutdated: boolean): Promise<void> {
  const { api, node, machineId, token, pace, access, context } = member;
  if (isIn) await closeAdmission(member);
  else {
    await checkSkew(member);
    await prepareJoin(api, node, factsOf(access));
    await admit(member, pace.joinSeconds + stepSeconds(node, "beforeJoin"));
  }
  if (node.role === "controlPlane")
    await persist(api, "the API server", () => recordFounding(api, context.memory.of(access).founding));
  await labelNode(member, record, ownershipOf(machineId, token));
  await holdIfIdle(member);
  await persist(api, `the setup of ${node.name} to be deleted`, () => forgetSetup(api, node.name));
  if (!mayBeOutdated) await unlessEvicted(member, record, (watched) => finishNew(watched, record));
  else await (needsTask(member, record) ? change : relabel)(member, record);
}

/** Notes in the record that Pulumi is about to store the Member. */
async function track({ api, node }: Joining): Promise<void> {
  const record = await readRecord(api, node.name);
  if (record) await writeRecord(api, node.name, { ...record, untracked: undefined });
}

async function joinAwake(member: Joining, live: KubeNode | undefined, found: NodeRecord | undefined): Promise<void> {
  const { api, node, machineId, token } = member;
  const earlier = found?.machine === machineId ? found : undefined;
  if (earlier?.departure) throw hasLeft(node.name);
  // The first release wrote no record. Its only trace of an earlier attempt is the RoleBinding of the setup Secret.
  const isRetry =
    earlier !== undefined || (await persist(api, "the API server", () => wasOffered(api, node.name, token)));
  const hasOurRecord = found?.tokenId === tokenIdOf(token);
  if (live && !isOwn(live, node, token, isRetry || hasOurRecord)) throw nameIsTaken(node.name);
  await withdrawRecordedToken(api, found, joinTokenOf(member));
  const isIn = !(await removePredecessor(member, live, found)) && hasJoined(live, node.role === "controlPlane");
  if (earlier === undefined && found !== undefined) await forgetMachine(member, true);
  const wanted = recordOf(member);
  const fresh = { ...withUnknownSettings(wanted), beforeAddons: !(await isReplacement(member)) };
  const record = { ...withLabelsOf(earlier ?? fresh, wanted), joinTokenId: wanted.joinTokenId, untracked: true };
  await writeRecord(api, node.name, record);
  try {
    // An earlier run, or the founding of the cluster, may have given it other settings than today's.
    await enter(member, record, isIn, isIn || isRetry || resumesRestore(member) || (await followsDeadMaster(member)));
    if (earlier === undefined && found !== undefined) await giveBack(member);
    await track(member);
  } catch (error) {
    // If the API does not answer, assume that the Node exists.
    if ((await api.find(`${NODES}/${node.name}`).catch(() => true)) === undefined) throw error;
    await track(member).catch(() => undefined);
    throw new Unfinished(messageOf(error));
  }
}

export async function join(context: Context, candidate: Candidate): Promise<void> {
  const member = memberOf(context, candidate);
  if (member.node.role === "controlPlane") await finishRestore(member);
  const live = await firstLook(member);
  const found = await readRecord(member.api, member.node.name);
  if (found?.machine !== member.machineId || found.departure) await joinAwake(member, live, found);
  // The machine may have joined in an earlier run, and fallen asleep since.
  else await whileClaimed(member, found, async () => joinAwake(member, await findNode(member), found));
  member.api.progress.finish("Done.");
}
