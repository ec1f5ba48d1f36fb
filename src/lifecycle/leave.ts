// Takes a node out of its cluster. Pulumi does not ask for this when the whole cluster goes: see `deletedWith` in cluster/fleet.ts.
import { drain } from "../kube/drain";
import { releaseLeases } from "../kube/leases";
import { listMasters, NODES } from "../kube/nodes";
import { persist, waitFor } from "../kube/wait";
import { withdrawRecordedToken } from "./admit";
import { claimForRemoval, forgetMachine } from "./claims";
import type { Context } from "./context";
import { awaitCover } from "./cover";
import { checkPeers, leaveEtcd } from "./etcd";
import { refuseWhileFounding } from "./founding";
import { findNode, type Member, memberOf } from "./member";
import { type NodeRecord, readRecord, writeRecord } from "./node-record";
import { isOfAnotherMachine } from "./ownership";
import { whileOutOfService } from "./rollout";
import { forgetSetup } from "./setup-secret";
import { glance } from "./survey";
import type { StoredMember } from "./update";

/** The environment variable with which a user says that a node pool's cluster no longer exists. */
const CLUSTER_IS_GONE = "HYBRID_K8S_CLUSTER_IS_GONE";

export const IRREPLACEABLE =
  "The cluster's keys, address and network cannot be replaced: its nodes would be cut off, or disagree. Run `pulumi up` without --replace, and with the earlier description. To build the cluster anew, run `pulumi destroy` first.";

export const isLastMaster = (name: string): Error =>
  new Error(
    `${name} is the last master, and etcd would be lost with it. Raise controlPlane.count first, and run \`pulumi up\`.`,
  );

export const hasLeft = (name: string): Error =>
  new Error(
    `The machine of ${name} has left the cluster, and cannot join again. \`pulumi up\` without --target rebuilds it.`,
  );

/** Removes a drained node. Its record says so first, so that a later run rebuilds the machine if that is still there. */
async function depart(member: Member): Promise<void> {
  const { api, node, machineId } = member;
  const record = { machine: machineId, applied: {}, labels: [], taints: [] };
  const found = await readRecord(api, node.name);
  const tokenId = found?.tokenId;
  await withdrawRecordedToken(api, found);
  await writeRecord(api, node.name, { ...record, tokenId, departure: "leaving" });
  if (node.role === "controlPlane") await leaveEtcd(member);
  api.progress.step("Deleting its Node.");
  await persist(api, `the Node ${node.name} to be deleted`, async () => {
    await api.remove(`${NODES}/${node.name}`);
    await forgetSetup(api, node.name);
  });
  await writeRecord(api, node.name, { ...record, tokenId, departure: "left" });
}

/** Drains the node, and removes it from etcd and the cluster. It keeps its Leases, for the caller to release. */
export async function leave(member: Member): Promise<void> {
  const { api, node, pace } = member;
  await whileOutOfService(member, async () => {
    if (node.role === "controlPlane" && !(await checkPeers(member))) throw isLastMaster(node.name);
    await drain(api, node.name, pace.drainSeconds, { detach: true });
    await depart(member);
  });
}

/** A node pool may outlive its cluster. This fails soon then, and says how to go on. */
async function requireHost({ api, node }: Member): Promise<void> {
  const advice = `Run \`pulumi up\` or \`pulumi destroy\` again once it answers. If the cluster no longer exists, set ${CLUSTER_IS_GONE}=true.`;
  await waitFor(api, { what: "the API server", seconds: 30, advice }, () =>
    api.find(`${NODES}/${node.name}`).then(() => undefined),
  );
}

const BRIEF_DRAIN_SECONDS = 60;

/**
 * A Member that the first release stored is deleted alike in a full destroy and in a targeted one. So this does what is
 * safe for both: while the API answers, it drains for a short time and leaves etcd in order, and it never fails.
 */
async function leaveIfPossible(member: Member): Promise<void> {
  const { api, node, pace, context, access } = member;
  const masters = await glance(context, access, listMasters).catch(() => []);
  if (!masters.some(({ metadata }) => metadata.name !== node.name)) return;
  const seconds = Math.min(pace.drainSeconds, BRIEF_DRAIN_SECONDS);
  await drain(api, node.name, seconds, { detach: false }).catch(() => undefined);
  await depart(member).catch(() => undefined);
}

/** A run that is killed in a restore leaves the earlier masters' Members in the state. The new cluster has no record of them. */
export const wentWithRestore = ({ memory }: Context, stored: StoredMember, record: NodeRecord | undefined): boolean =>
  stored.node.role === "controlPlane" &&
  memory.of(stored.access).hasRestores === true &&
  record?.machine !== stored.machineId;

/** Prepares for the deletion of a node's machine. `stored` is from the node's last change, and may be out of date. */
export async function removeMember(context: Context, stored: StoredMember): Promise<void> {
  const { name, pool } = stored.node;
  const {
    current,
    access = stored.access,
    replacing,
    machines,
    isUndermined,
    restoring,
  } = context.memory.of(stored.access);
  const isPool = access.nodePool !== undefined;
  // `--replace` of the Member alone: its successor has taken the same machine over.
  if (machines?.get(name) === stored.machineId) return;
  // A restore replaces every master at once, so there is no cluster to leave.
  if (stored.node.role === "controlPlane" && restoring && restoring.stage !== "unconfirmed") return;
  // A node pool cannot tell a cluster that has gone from one that it cannot reach, and has to be told.
  if (isPool && context.environment[CLUSTER_IS_GONE] === "true") return;
  // Node pools are exempt, because a targeted destroy of a pool looks the same.
  if (isUndermined && !isPool && stored.recorded) throw new Error(IRREPLACEABLE);
  refuseWhileFounding(context.memory, stored.access, name);
  const limits = { pace: current?.pace ?? stored.pace, poolLimit: current?.poolLimits[pool] ?? stored.poolLimit };
  const member = memberOf(context, { ...stored, ...limits, access });
  if (isPool) await requireHost(member);
  else if (!stored.recorded && context.memory.program === undefined) return leaveIfPossible(member);
  const [live, record] = [await findNode(member), await readRecord(member.api, name)];
  if (isOfAnotherMachine(live, stored.machineId) || wentWithRestore(context, stored, record)) return;
  await awaitCover(member, live, record);
  await claimForRemoval(member, record);
  if (live !== undefined || record?.departure !== "left") await leave(member);
  await forgetMachine(member, replacing?.has(name) === true);
  // A node that is being replaced stays out of service until its successor is Ready.
  if (!replacing?.has(name)) await releaseLeases(member.api, name);
  member.api.progress.finish("Done. It has left the cluster.");
}
