// Brings a new machine into its cluster, in two parts: `join` until it has a Node, and `finishJoin` for all after that.
import { factsOf } from "../kube/api";
import { ensureNamespace } from "../kube/namespace";
import { hasJoined } from "../kube/nodes";
import { persist } from "../kube/wait";
import { stepSeconds } from "../plan/steps";
import { admit, type Candidate } from "./admit";
import { change } from "./change";
import type { Context } from "./context";
import { prepareJoin } from "./control-plane";
import { recordFounding } from "./founding";
import { leave } from "./leave";
import { awaitReady, findNode, labelNode, memberOf, runSteps } from "./member";
import { isOfAnotherMachine, isOwn, nameIsTaken, ownershipOf } from "./ownership";
import { isOutOfService, putBack } from "./rollout";
import { forgetSetup, wasOffered } from "./setup-secret";

export interface Joined {
  /** An earlier run let the node in or gave it its setup, so it may run that run's settings. */
  readonly mayBeOutdated: boolean;
}

export async function join(context: Context, candidate: Candidate): Promise<Joined> {
  const member = memberOf(context, candidate);
  const { api, node, machineId, token, pace, access } = member;
  const live = await findNode(member, pace.joinSeconds);
  const isRetry = await persist(api, "the API server", () => wasOffered(api, node.name, token));
  if (live && !isOwn(live, node, token, isRetry)) throw nameIsTaken(node.name);
  // A machine that vanished has left its Node behind, and a master its etcd member too.
  if (isOfAnotherMachine(live, machineId)) await leave(member);
  else if (hasJoined(live, node.role === "controlPlane")) return { mayBeOutdated: true };
  await prepareJoin(api, node, factsOf(access));
  await admit(member, pace.joinSeconds + stepSeconds(node, "beforeJoin"));
  return { mayBeOutdated: isRetry };
}

export async function finishJoin(context: Context, candidate: Candidate, { mayBeOutdated }: Joined): Promise<void> {
  const member = memberOf(context, candidate);
  const { api, node, machineId, token, access } = member;
  await persist(api, "the package's namespace", () => ensureNamespace(api));
  if (node.role === "controlPlane")
    await persist(api, "the API server", () => recordFounding(api, context.memory.of(access).founding));
  await labelNode(member, undefined, ownershipOf(machineId, token));
  await persist(api, `the setup of ${node.name} to be deleted`, () => forgetSetup(api, node.name));
  const isReplacement = await isOutOfService(member);
  if (mayBeOutdated) await change(member);
  else await runSteps(member);
  // A new node is not waited for here: the add-ons that make it Ready may come only after the Members.
  if (!isReplacement) return;
  await awaitReady(member);
  await putBack(api, node.name);
}
