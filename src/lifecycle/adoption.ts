// Registers a running agent with a cluster that was restored from a snapshot. The agent's certificate is still valid.
// But the snapshot may lack its Node, or hold the Node of an earlier machine, and a kubelet registers only when it
// starts.
import type { Api } from "../kube/api";
import { isReporting, type KubeNode, NODES } from "../kube/nodes";
import { durationOf } from "../kube/progress";
import { removeTaints } from "../kube/taints";
import { persist, remindDuring, waitFor } from "../kube/wait";
import { withLabelsOf } from "./labels";
import { findNode, type Joining, type MemberSettings } from "./member";
import { type NodeRecord, recordOf, writeRecord } from "./node-record";
import { isOfAnotherMachine, ownershipOf } from "./ownership";
import { restoreNode, savedOf } from "./saved-node";
import { amendState, readState, removeState, STANDBY_TAINTS } from "./standby-state";

/** After this long, Kubernetes has marked a Node as silent if its kubelet was Ready in the snapshot and is off now. */
const GRACE_SECONDS = 70;

/** A kubelet that has long been without its API server tries again within about half of this. */
const RECONNECT_SECONDS = 90;

const UNINITIALIZED = {
  key: "node.cloudprovider.kubernetes.io/uninitialized",
  value: "true",
  effect: "NoSchedule",
} as const;

/** The Node as the agent's kubelet would register it. */
function registrationOf({ node, machineId, token }: Joining): KubeNode {
  const labels = {
    "kubernetes.io/hostname": node.name,
    "kubernetes.io/os": node.os,
    "kubernetes.io/arch": "amd64",
    ...(node.windows ? { "node.kubernetes.io/windows-build": node.windows.build } : {}),
    ...node.labels,
  };
  const annotations = {
    "volumes.kubernetes.io/controller-managed-attach-detach": "true",
    ...ownershipOf(machineId, token),
  };
  const ofCloud = node.kubelet.flags.includes("--cloud-provider=external") ? [UNINITIALIZED] : [];
  return { metadata: { name: node.name, labels, annotations }, spec: { taints: [...node.taints, ...ofCloud] } };
}

/** Deletes the Node's pods too, so that they start again: some, such as Calico's, must annotate the new Node. */
async function removeEarlierNode(api: Api, name: string): Promise<void> {
  const pods = await api.list<{ metadata: { namespace: string; name: string } }>("/api/v1/pods", {
    fieldSelector: `spec.nodeName=${name}`,
  });
  await api.remove(`${NODES}/${name}`);
  for (const { metadata } of pods) await api.remove(`/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`);
}

/** Gives the Node as it is now, or as it was made. */
async function ensureNode(member: Joining): Promise<KubeNode> {
  const { api, node, machineId } = member;
  const live = await findNode(member);
  if (live !== undefined && !isOfAnotherMachine(live, machineId)) return live;
  if (live) await persist(api, `the earlier Node ${node.name} to be deleted`, () => removeEarlierNode(api, node.name));
  const saved = (await readState(api, node.name))?.saved;
  const made = saved === undefined || isOfAnotherMachine(saved, machineId) ? registrationOf(member) : saved;
  await restoreNode(api, made, false);
  return made;
}

function isRunning({ api, node }: Joining): Promise<boolean> {
  const look = async () =>
    isReporting(await api.find<KubeNode>(`${NODES}/${node.name}`))
      ? undefined
      : "The kubelet does not report its status.";
  return waitFor(api, { what: `the kubelet of ${node.name}`, seconds: RECONNECT_SECONDS }, look).then(
    () => true,
    () => false,
  );
}

/** `stored` is what Pulumi last saw the node finish. A later run may have been cut short, so its settings count as unknown. */
export async function adopt(member: Joining, stale: NodeRecord | undefined, stored: MemberSettings): Promise<void> {
  const { api, node, token } = member;
  api.progress.step("Reconnecting it to the restored cluster.");
  const made = await ensureNode(member);
  await removeState(api, node.name);
  await removeTaints(api, node.name, STANDBY_TAINTS);
  const maySleep = stored.standby?.minCount !== undefined;
  if (maySleep || node.preemptible) {
    const grace = api.clock.sleep(Math.max(0, (stale?.restoredAt ?? 0) + GRACE_SECONDS * 1000 - api.clock.now()));
    await remindDuring(
      api,
      "Waiting for Kubernetes to notice whether its VM is off",
      `limit ${durationOf(GRACE_SECONDS)}`,
      grace,
    );
  }
  // The standby service then starts its VM.
  if (!(await isRunning(member)) && maySleep)
    await amendState(api, node.name, () => ({ phase: "asleep", idle: true, claim: "change", saved: savedOf(made) }));
  // An edit that turns autoscaling off gives no id, and the service needs one to start the VM for the last time.
  const vmId = member.vmId ?? (stale?.machine === member.machineId ? stale.vmId : undefined);
  const known = recordOf({ ...member, ...stored, token, vmId });
  const record = { ...known, applied: { ...known.applied, settings: undefined } };
  await writeRecord(api, node.name, withLabelsOf(record, stale ?? known));
}
