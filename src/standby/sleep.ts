// Puts idle nodes to sleep, and wakes those that are wanted. An action follows from the node's state alone, so a service that
// restarts goes on where the last one ended.
import { evictAll } from "../kube/drain";
import { isReporting, type KubeNode, NODES, whyNotReady } from "../kube/nodes";
import { addTaint, hasTaint, removeTaints } from "../kube/taints";
import { persist } from "../kube/wait";
import {
  amendState,
  BEING_DRAINED,
  IDLE_TAINT,
  readState,
  STANDBY_TAINTS,
  type StandbyState,
} from "../lifecycle/standby-state";
import { messageOf } from "../support/text";
import { type Reason, report } from "./events";
import { type Overview, hasJustFailed, isFree, isReady, type Managed, type Means, taintedAt } from "./overview";
import { advance, failureOf, isUnclaimed, secondsInPhase, type Action } from "./phases";
import { NoCapacity } from "./power";
import { restoreNode, savedOf } from "../lifecycle/saved-node";
import { callAnother } from "./spares";

/** The cluster-autoscaler stops expecting a new node after this long. */
const WAKE_SECONDS = 900;

/** The kubelet renews a certificate that is due as it starts, and Netlogon a password. */
const VISIT_SECONDS = 600;

const HOUR_MS = 3_600_000;

/** By default the autoscaler gives a drain up in a quarter of an hour. A taint of its own that is older was left by a crash. */
const LOST_DRAIN_MS = 30 * 60_000;

const AWAKE = { saved: undefined, failure: undefined, isPowered: undefined };

const findNode = ({ api }: Means, name: string) =>
  persist(api, `the Node ${name}`, () => api.find<KubeNode>(`${NODES}/${name}`));

async function stop(means: Means, node: Managed): Promise<void> {
  const { api, power } = means;
  const { name } = node;
  try {
    await power.stop(node.vmId);
  } catch (error) {
    const message = `Its VM could not be stopped. ${messageOf(error)}`;
    // One that is still Ready can serve meanwhile. Any other is tried again.
    const failure = failureOf(means, message);
    if (isReady({ live: await findNode(means, name) }))
      await advance(means, node, ["stopping", "awake"], { ...AWAKE, failure });
    else await advance(means, node, ["stopping", "stopping"], { failure });
    return report(api, name, "StandbyFailed", message);
  }
  if ((await readState(api, name))?.phase !== "stopping") return;
  await persist(api, `the Node ${name} to be deleted`, () => api.remove(`${NODES}/${name}`));
  if (await advance(means, node, ["stopping", "asleep"])) await report(api, name, "StandbyAsleep", "Its VM is off.");
}

async function fallAsleep(means: Means, node: Managed): Promise<void> {
  const { api } = means;
  const { name, policy } = node;
  const isStillIdle = (state: StandbyState) => state.idle === true && isUnclaimed(state);
  const recalled = new Error(`${name} is needed again.`);
  const watched = api.interruptedBy(async () => {
    const state = await readState(api, name);
    if (!state || !isStillIdle(state)) throw recalled;
  });
  await addTaint(api, name, IDLE_TAINT);
  try {
    // The autoscaler has drained it, but does not wait for its volumes to follow.
    await evictAll(watched, name, { seconds: policy.drainSeconds, detach: true });
  } catch (error) {
    if (error === recalled) return;
    await amendState(api, name, (state) => (isStillIdle(state) ? { ...state, idle: undefined } : undefined));
    return report(api, name, "StandbyFailed", `It stays in service. ${messageOf(error)}`);
  }
  const live = await findNode(means, name);
  if (live === undefined || !isFree({ ...node, live })) return;
  const changes = { saved: savedOf(live), sleptAt: api.clock.now(), renewing: undefined, failure: undefined };
  if (!(await advance(means, node, ["awake", "stopping"], changes, isStillIdle))) return;
  await report(api, name, "StandbyStopping", "The load does not need it, so its VM is being stopped.");
  await stop(means, node);
}

/** Sends a node that could not be woken back to sleep. If the load wanted it, another takes its place. */
async function giveUpWaking(means: Means, node: Managed, reason: Reason, message: string): Promise<void> {
  const { api } = means;
  const wasWanted = (await readState(api, node.name))?.idle !== true;
  const live = await findNode(means, node.name);
  const changes = {
    ...(live && { saved: savedOf(live) }),
    idle: true,
    renewing: undefined,
    failure: failureOf(means, message),
  };
  if (!(await advance(means, node, ["starting", "stopping"], changes))) return;
  const other = wasWanted ? await callAnother(means, node, { inItsZone: true }) : undefined;
  const sequel = other ? ` ${other} is started instead.` : wasWanted ? " Its zone has no other standby node." : "";
  await report(api, node.name, reason, message + sequel);
  await stop(means, node);
}

async function start(means: Means, node: Managed): Promise<void> {
  const { api, power } = means;
  const { name, state } = node;
  if (state.saved) await restoreNode(api, state.saved, state.idle === true);
  // Pulumi may have removed the node in the last moment, and found no Node to delete.
  if ((await readState(api, name))?.phase !== "starting") return api.remove(`${NODES}/${name}`);
  try {
    await power.start(node.vmId);
  } catch (error) {
    const reason = error instanceof NoCapacity ? "StandbyNoCapacity" : "StandbyFailed";
    // The platform may fail to tell of a start that has worked, and by then the node may have pods.
    if (!isReporting(await findNode(means, name)))
      return giveUpWaking(means, node, reason, `Its VM could not be started. ${messageOf(error)}`);
  }
  await advance(means, node, ["starting", "starting"], { isPowered: true });
}

async function wake(means: Means, node: Managed, why: string, renewing?: true): Promise<void> {
  const changes = { renewing, isPowered: undefined };
  if (!(await advance(means, node, ["asleep", "starting"], changes, ({ claim }) => claim !== "removal"))) return;
  await Promise.all([report(means.api, node.name, "StandbyStarting", why), start(means, node)]);
}

async function finishWaking(means: Means, node: Managed): Promise<void> {
  if (await advance(means, node, ["starting", "awake"], AWAKE))
    await report(means.api, node.name, "StandbyAwake", "It is Ready.");
}

/** It may have pods by now, so only the autoscaler may send it back to sleep. */
async function adopt(means: Means, node: Managed): Promise<void> {
  const { saved, claim, idle } = node.state;
  const staysIdle = claim !== undefined && idle === true;
  if (saved) await restoreNode(means.api, saved, staysIdle);
  if (await advance(means, node, ["asleep", "awake"], { ...AWAKE, idle: staysIdle || undefined }))
    await report(means.api, node.name, "StandbyAwake", "Something else has started its VM.");
}

/** A few at a time, so that nodes which fell asleep together do not all wake together. */
function isRenewalDue(means: Means, node: Managed, { managed }: Overview): boolean {
  const now = means.api.clock.now();
  const isDue = (other: Managed) =>
    other.state.phase === "asleep" &&
    now - (other.state.sleptAt ?? 0) > means.renewSeconds * 1000 &&
    !other.isTaken &&
    !hasJustFailed(other, now, HOUR_MS);
  if (!isDue(node)) return false;
  const room =
    Math.ceil(managed.length / 50) -
    managed.filter((other) => other.state.renewing && other.state.idle && isFree(other)).length;
  return managed.filter(isDue).indexOf(node) < room;
}

function whileAsleep(means: Means, node: Managed, overview: Overview): Action | undefined {
  const { idle, claim, failure } = node.state;
  if (isReporting(node.live)) return () => adopt(means, node);
  if (!idle) return () => wake(means, node, "Its pool needs it, so its VM is being started.");
  // Pulumi's claim on a node clears its last failure, so each claim gets one attempt to wake it.
  if (claim === "change" && !failure)
    return () => wake(means, node, "Pulumi has a change for it, so its VM is being started.");
  if (!isRenewalDue(means, node, overview)) return undefined;
  return () => wake(means, node, "Its VM is being started for a few minutes, to renew its credentials.", true);
}

function whileStarting(means: Means, node: Managed): Action | undefined {
  if (isReady(node)) return () => finishWaking(means, node);
  if (!node.state.isPowered) return () => start(means, node);
  // The node may need Pulumi's pending change in order to become Ready.
  if (secondsInPhase(means, node) < WAKE_SECONDS || (node.isTaken && isReporting(node.live))) return undefined;
  const message = `It was not Ready ${WAKE_SECONDS} s after its VM had started: ${whyNotReady(node.live) ?? ""}.`;
  return () => giveUpWaking(means, node, "StandbyFailed", message);
}

function whileAwake(means: Means, node: Managed): Action | undefined {
  const { name, live, state } = node;
  const isDrainLost = means.api.clock.now() - taintedAt(node, BEING_DRAINED) > LOST_DRAIN_MS;
  if (!state.idle && (isDrainLost || hasTaint(live, IDLE_TAINT.key)))
    return () => removeTaints(means.api, name, STANDBY_TAINTS);
  if (!state.idle || !isFree(node) || live === undefined) return undefined;
  const isVisiting = state.renewing === true && secondsInPhase(means, node) < VISIT_SECONDS;
  return isVisiting || hasJustFailed(node, means.api.clock.now()) ? undefined : () => fallAsleep(means, node);
}

/** What this node needs next in order to be asleep or awake as it should, if anything. */
export function sleepAction(means: Means, node: Managed, overview: Overview): Action | undefined {
  const { phase, claim } = node.state;
  if (claim === "removal") return undefined;
  if (phase === "asleep") return whileAsleep(means, node, overview);
  if (phase === "starting") return whileStarting(means, node);
  if (phase === "awake") return whileAwake(means, node);
  const mayStop = phase === "stopping" && !hasJustFailed(node, means.api.clock.now(), 60_000);
  return mayStop ? () => stop(means, node) : undefined;
}
