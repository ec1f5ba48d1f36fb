// Whether a node that Pulumi knows needs anything, and what. The cluster's record of it decides.
import { isCordonedByUs } from "../kube/drain";
import { isBehind, isMasterNode } from "../kube/nodes";
import { isHeld } from "../kube/preemption";
import { withoutSources } from "../plan/member-plan";
import { differ } from "../support/differ";
import { adopt } from "./adoption";
import { change, needsTask, relabel } from "./change";
import { giveBack, whileClaimed } from "./claims";
import type { Context } from "./context";
import { isEvicted } from "./evicted";
import { refuseWhileFounding } from "./founding";
import { join } from "./join";
import { hasLeft, isLastMaster, wentWithRestore } from "./leave";
import { type Candidate, findNode, type Joining, memberOf, type MemberSettings } from "./member";
import { type NodeRecord, readRecord, recordOf, withUnknownSettings } from "./node-record";
import { isOfAnotherMachine, nameIsTaken } from "./ownership";
import { isOutOfService } from "./rollout";
import { firstSurvey } from "./survey";

/** A node's settings, as its last run left them. */
export interface StoredMember extends MemberSettings {
  /** The machine has a Node, but its join failed. */
  readonly unfinished?: boolean;
  /** Absent in the state of the first release, whose Members kept no record and are deleted in a teardown too. */
  readonly recorded?: boolean;
}

/** New credentials, limits or timeouts change nothing on the node, nor does the layer that a kubelet setting is in. */
function isEdited(stored: MemberSettings, wanted: MemberSettings): boolean {
  const [before, after] = [stored, wanted].map((it) => ({ ...it, node: withoutSources(it.node) }));
  return !before || !after || differ(before, after, ["node", "windowsPassword", "accounts"]);
}

export async function needsUpdate(context: Context, stored: StoredMember, wanted: Candidate): Promise<boolean> {
  const { name } = stored.node;
  if (isEdited(stored, wanted)) {
    refuseWhileFounding(context.memory, stored.access, name);
    return true;
  }
  if (differ(stored, wanted, ["standby"])) return true;
  if (Array.isArray(wanted.lastAddresses) && differ(stored, wanted, ["lastAddresses"])) return true;
  if (!stored.recorded) return context.memory.program !== undefined;
  const survey = await firstSurvey(context, context.memory.of(stored.access).access ?? stored.access);
  // A preview or a refresh must work without the API, and reports no change. An update runs the step, which waits for
  // the API.
  if (survey === undefined) return context.memory.program?.isPreview === false;
  const [live, record] = [survey.nodes.get(name), survey.records.get(name)];
  if (record === undefined || record.untracked || survey.holders.has(name)) return true;
  if (record.restoredAt !== undefined) return true;
  if (survey.states.get(name)?.claim !== undefined || differ(record, recordOf(wanted), ["standby"])) return true;
  if (wanted.vmId !== undefined && wanted.vmId !== record.vmId) return true;
  const isPending = typeof wanted.certificateNames === "string";
  const lacksNames = !isPending && differ(record, recordOf(wanted), ["certificateNames"]);
  const settled = recordOf({ ...stored, token: wanted.token });
  const isOutdated =
    lacksNames ||
    isBehind(live, wanted.node.kubernetesVersion) ||
    differ(record, settled, ["applied", "labels", "taints", "departure"]);
  // An evicted node cannot be changed. It needs a step only to add or remove the taint that marks it as outdated.
  if (isEvicted(live, record)) return live !== undefined && isOutdated !== isHeld(live);
  return isOutdated || isCordonedByUs(live) || isHeld(live);
}

/** Pulumi asks this before it deletes the machine, and in a preview too. */
export async function approveReplacement(context: Context, stored: StoredMember): Promise<void> {
  const { node, access } = stored;
  const { memory } = context;
  // A targeted destroy asks the same, only to find out what depends on the machine.
  if (memory.program === undefined) return;
  refuseWhileFounding(memory, access, node.name);
  const component = memory.of(access);
  (component.replacing ??= new Set()).add(node.name);
  const survey = node.role === "controlPlane" ? await firstSurvey(context, component.access ?? access) : undefined;
  if (wentWithRestore(context, stored, survey?.records.get(node.name))) return;
  const masters = [...(survey?.nodes.values() ?? [])].filter(isMasterNode).map(({ metadata }) => metadata.name);
  if (masters.length === 1 && masters[0] === node.name) throw isLastMaster(node.name);
}

/** Whether a sleeping node can be updated without waking it: its record changes, and its Node does not. */
const mayStayAsleep = (wanted: Candidate, record: NodeRecord) =>
  wanted.standby?.minCount !== undefined && !differ(record, recordOf(wanted), ["applied", "labels", "taints"]);

/** A Node and its record are both missing only if the cluster has gone back to before the node joined. */
async function adoptIfRestored(member: Joining, stored: StoredMember): Promise<void> {
  if (member.node.role !== "agent" || !stored.recorded) return;
  const record = await readRecord(member.api, member.node.name);
  if (record ? record.restoredAt !== undefined : (await findNode(member)) === undefined)
    await adopt(member, record, stored);
}

export async function updateMember(context: Context, stored: StoredMember, wanted: Candidate): Promise<void> {
  const member = memberOf(context, wanted);
  await adoptIfRestored(member, stored);
  if (stored.unfinished) return join(context, wanted);
  const { name } = wanted.node;
  const live = await findNode(member);
  if (isOfAnotherMachine(live, wanted.machineId)) throw nameIsTaken(name);
  // The first release kept no record. It left Leases on a node whose change failed.
  const assumed = async (): Promise<NodeRecord> => {
    const record = recordOf({ ...stored, token: wanted.token });
    return (await isOutOfService(member)) ? withUnknownSettings(record) : record;
  };
  // After a manual restore of etcd, the record may be that of an earlier machine.
  const found = await readRecord(member.api, name).then((it) => (it?.machine === wanted.machineId ? it : undefined));
  if (found?.departure) throw hasLeft(name);
  const record = { ...(found ?? (await assumed())), untracked: undefined };
  const isCurrent = !needsTask(member, record, stored) && !isBehind(live, wanted.node.kubernetesVersion);
  if (!isCurrent) refuseWhileFounding(context.memory, wanted.access, name);
  if (isCurrent && mayStayAsleep(member, record)) await relabel(member, record).then(() => giveBack(member));
  else await whileClaimed(member, record, () => (isCurrent ? relabel(member, record) : change(member, record, stored)));
  member.api.progress.finish("Done.");
}
