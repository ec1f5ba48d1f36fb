// Brings a node that has joined from what its record says to the wanted settings, in place.
import { isDeepStrictEqual } from "node:util";
import { settingsFiles } from "../bootstrap";
import { platformOfNode } from "../bootstrap/platform-of-node";
import { factsOf } from "../kube/api";
import { drain } from "../kube/drain";
import { TaskUndone } from "../kube/jobs";
import { isBehind, isSilent, type KubeNode, NODES, versionOf, whyNotReady } from "../kube/nodes";
import { forgetShutdown, isHeld, liftHold } from "../kube/preemption";
import { persist, waitFor } from "../kube/wait";
import { allocationOf } from "../kubelet/host";
import { runtimeOf } from "../plan/changes";
import { stepSeconds } from "../plan/steps";
import { minorNumberOf } from "../support/versions";
import { otherMasters, prepareControlPlane, storeSettings } from "./control-plane";
import { checkPeers } from "./etcd";
import { unlessEvicted } from "./evicted";
import { labelNode, withLabelsOf } from "./labels";
import { awaitReady, howToReplace, type Joining, type MemberSettings, runOn, runSteps } from "./member";
import { type Aspect, isSettled, type NodeRecord, recordOf, writeRecord } from "./node-record";
import { putBackIfSettled, whileOutOfService } from "./rollout";
import { checkSkew } from "./skew";
import { lacksAddons } from "./survey";

function awaitKubelet(member: Joining): Promise<KubeNode> {
  const { api, node } = member;
  const advice = `Only a running node can be changed. Start it and run \`pulumi up\` again, or ${howToReplace(member)}.`;
  return waitFor(api, { what: `the kubelet of ${node.name}`, seconds: 60, advice }, async () => {
    const live = await api.find<KubeNode>(`${NODES}/${node.name}`);
    return live === undefined || isSilent(live) ? "The kubelet does not report its status." : live;
  });
}

const runs = ({ token }: Joining, { applied }: NodeRecord, stored: MemberSettings): boolean =>
  applied.settings === recordOf({ ...stored, token }).applied.settings;

/** Whether the node has the files that it should have, though its plan differs. */
function hasWantedFiles(member: Joining, record: NodeRecord, stored: MemberSettings): boolean {
  const filesOf = ({ node, accounts }: MemberSettings) =>
    settingsFiles(platformOfNode(member.context.platforms, node).bootstrap, node, {
      facts: factsOf(member.access),
      accounts,
    });
  return runs(member, record, stored) && isDeepStrictEqual(filesOf(stored), filesOf(member));
}

/** Whether a Job must go to the node. `stored` is what Pulumi last saw it finish. */
export function needsTask(member: Joining, record: NodeRecord, stored?: MemberSettings): boolean {
  const { settings, password } = recordOf(member).applied;
  if (record.applied.password !== password) return true;
  return record.applied.settings !== settings && !(stored && hasWantedFiles(member, record, stored));
}

/** A record with no allocation says that the node has the default one. */
const UNKNOWN_ALLOCATION = "unknown";

/**
 * A node that joined before records existed may hold a CPU or memory manager's checkpoint of any policy. If its kubelet
 * failed on that, the record says so, and the next try deletes the checkpoint.
 */
const afterRollback = (record: NodeRecord, { message }: TaskUndone): NodeRecord =>
  /state checkpoint|policy state file/.test(message)
    ? { ...record, applied: { ...record.applied, allocation: UNKNOWN_ALLOCATION } }
    : record;

/** The record to store while a change runs. It marks each setting that is being changed as unknown. */
function begun(record: NodeRecord, wanted: NodeRecord, live: KubeNode, reallocates: boolean): NodeRecord {
  const unchanged = Object.entries(record.applied).filter(
    ([aspect, digest]) => wanted.applied[aspect as Aspect] === digest,
  );
  const lacksOnlyAddons = whyNotReady(live) !== undefined && whyNotReady(live, { withoutAddons: true }) === undefined;
  // A node that an earlier try broke may look the same as one that waits for its CNI.
  const isFirstTry = record.applied.settings !== undefined;
  return {
    ...withLabelsOf(record, wanted),
    // At once, since the kubelet serves no logs until it has its certificate.
    certificateNames: wanted.certificateNames ?? record.certificateNames,
    applied: {
      ...Object.fromEntries(unchanged),
      settings: undefined,
      allocation: reallocates ? UNKNOWN_ALLOCATION : wanted.applied.allocation,
    },
    preemptible: wanted.preemptible,
    beforeAddons: isFirstTry ? lacksOnlyAddons : record.beforeAddons,
  };
}

/**
 * Throws unless the cluster can spare this master, and returns whether there are others. A master that is already out
 * of service skips the check: otherwise it and a dead master would each wait for the other. That is safe because only
 * `kubeadm upgrade` restarts etcd, and it checks etcd's health itself.
 */
async function hasSparePeers(member: Joining, record: NodeRecord): Promise<boolean> {
  if (isSettled(record)) return checkPeers(member);
  return (await persist(member.api, "the other masters", () => otherMasters(member.api, member.node.name))).length > 0;
}

/**
 * Whether a node that was rolled back is as Ready as it was. It waits, since a master's API server may have restarted.
 */
async function isAsBefore({ api, node, pace }: Joining, before: KubeNode): Promise<boolean> {
  if (whyNotReady(before) !== undefined) return true;
  const wait = {
    what: `${node.name} to be Ready again`,
    status: "Waiting to be Ready after its rollback",
    seconds: pace.readySeconds,
  };
  const look = async () => whyNotReady(await api.find<KubeNode>(`${NODES}/${node.name}`));
  return waitFor(api, wait, look).then(
    () => true,
    () => false,
  );
}

async function sendSettings(member: Joining, record: NodeRecord, live: KubeNode, stored?: MemberSettings) {
  const { api, node, pace, access, accounts } = member;
  const wanted = recordOf(member);
  const differs = (aspect: Aspect) => record.applied[aspect] !== wanted.applied[aspect];
  const upgrading = isBehind(live, node.kubernetesVersion);
  const facts = factsOf(access);
  const hasPeers = node.role === "controlPlane" && (await hasSparePeers(member, record));
  // The records of earlier releases have no allocation.
  const allocation =
    record.applied.allocation ?? (stored && runs(member, record, stored) ? allocationOf(stored.node) : undefined);
  const reallocates = allocation !== wanted.applied.allocation;
  const needsDrain = upgrading || reallocates || (differs("runtime") && runtimeOf(node) !== undefined);
  // A lone master is not drained: the cluster's own pods may have nowhere else to run.
  if (needsDrain && (node.role === "agent" || hasPeers))
    await drain(api, node.name, pace.drainSeconds, { detach: false });
  api.progress.step(
    upgrading ? `Upgrading from ${versionOf(live)} to ${node.kubernetesVersion}.` : "Applying its settings.",
  );
  const during = begun(record, wanted, live, reallocates);
  await writeRecord(api, node.name, during);
  const steps = await prepareControlPlane(api, node, facts, {
    upgrading: upgrading || differs("etcd"),
    hasNewKubeProxy: differs("kubeProxy"),
  });
  // A policy such as LAPS may have taken the account over since, so an unchanged password is not set again.
  const windowsPassword = differs("password") ? member.windowsPassword : undefined;
  const send = () =>
    runOn(
      member,
      // The Job uses the earlier pause image, which the node has. It may need this very change to pull the new one.
      stored?.node ?? node,
      { kind: "change", node, facts, accounts, windowsPassword, clearCheckpoints: reallocates, ...steps },
      pace.changeSeconds + stepSeconds(node, "beforeJoin"),
    );
  // A kubelet with another cgroupRoot ends every pod, the Job's too. The task runs on, and a second Job waits for it.
  const endsItsJob = reallocates && stored?.node.kubelet.config.cgroupRoot !== node.kubelet.config.cgroupRoot;
  try {
    await send().catch((error: unknown) => {
      if (!endsItsJob || error instanceof TaskUndone) throw error;
      return send();
    });
  } catch (error) {
    if (error instanceof TaskUndone && (await isAsBefore(member, live)))
      await writeRecord(api, node.name, afterRollback(record, error));
    throw error;
  }
  // Stored only after the task has succeeded, so that kubeadm never reads settings that were rolled back.
  if (node.controlPlane) await storeSettings(api, node.controlPlane, facts);
  return during;
}

/** Notes that the node has all its settings. */
async function settle(member: Joining, { untracked }: NodeRecord): Promise<void> {
  const { api, node } = member;
  await writeRecord(api, node.name, { ...recordOf(member), untracked });
  if (node.preemptible) await liftHold(api, node.name);
}

async function changeRunning(member: Joining, record: NodeRecord, stored?: MemberSettings): Promise<void> {
  const { api, node } = member;
  const live = await awaitKubelet(member);
  if (isHeld(live) && minorNumberOf(node.kubernetesVersion) > minorNumberOf(versionOf(live)) + 1) {
    throw new Error(
      `${node.name} stayed at ${versionOf(live)} while it was evicted, and cannot skip a minor version. Stop its VM, or ${howToReplace(member)}. Then run \`pulumi up\` again.`,
    );
  }
  if (versionOf(live) !== node.kubernetesVersion) await checkSkew(member, live);
  await whileOutOfService(member, async () => {
    if (node.preemptible) await forgetShutdown(api, node.name);
    const during = await sendSettings(member, record, live, stored);
    await runSteps(member);
    await labelNode(member, during);
    const withoutAddons =
      during.beforeAddons === true ||
      (whyNotReady(live) !== undefined && (await lacksAddons(member.context, member.access)));
    await awaitReady(member, { withoutAddons });
    await settle(member, record);
  });
  await putBackIfSettled(api, node.name);
}

export const change = (member: Joining, record: NodeRecord, stored?: MemberSettings): Promise<void> =>
  unlessEvicted(member, record, (watched) => changeRunning(watched, record, stored));

/** For a node that needs no task. It stays in service, or returns to it. */
export async function relabel(member: Joining, record: NodeRecord): Promise<void> {
  const { api, node } = member;
  api.progress.step("Updating its labels and taints, if they differ. It stays in service.");
  const during = withLabelsOf(record, recordOf(member));
  await writeRecord(api, node.name, during);
  await labelNode(member, during);
  await settle(member, record);
  await putBackIfSettled(api, node.name);
}
