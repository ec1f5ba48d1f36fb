// Takes a node out of its cluster.
import { drain } from "../kube/drain";
import { releaseLeases } from "../kube/leases";
import { NODES } from "../kube/nodes";
import { persist, waitFor } from "../kube/wait";
import type { Context } from "./context";
import { checkPeers, leaveEtcd } from "./etcd";
import { refuseWhileFounding } from "./founding";
import { findNode, type Member, memberOf, type MemberSettings } from "./member";
import { isOfAnotherMachine } from "./ownership";
import { whileOutOfService } from "./rollout";
import { CLUSTER_IS_GONE, isTeardown } from "./teardown";

/** Drains the node, and removes it from etcd and the cluster. It keeps its Leases, for the caller to release. */
export async function leave(member: Member): Promise<void> {
  const { api, node, pace } = member;
  const isMaster = node.role === "controlPlane";
  await whileOutOfService(member, async () => {
    if (isMaster && !(await checkPeers(member))) {
      throw new Error(
        `${node.name} is the last master, and etcd would be lost with it. Raise controlPlane.count first.`,
      );
    }
    await drain(api, node.name, pace.drainSeconds, { detach: true });
    if (isMaster) await leaveEtcd(member);
  });
  await persist(api, `the Node ${node.name} to be deleted`, () => api.remove(`${NODES}/${node.name}`));
}

/** A node pool may outlive its cluster. This fails soon then, and says how to go on. */
async function requireHost({ api, node }: Member): Promise<void> {
  const advice = `If the cluster no longer exists, set ${CLUSTER_IS_GONE}=true.`;
  await waitFor(api, { what: "the API server", seconds: 30, advice }, () =>
    api.find(`${NODES}/${node.name}`).then(() => undefined),
  );
}

/** Prepares for the deletion of a node's machine. `stored` is from the node's last change, and may be out of date. */
export async function removeMember(context: Context, stored: MemberSettings): Promise<void> {
  const { name, pool } = stored.node;
  if (await isTeardown(context, stored.access)) return;
  refuseWhileFounding(context.memory, stored.access, name);
  const { current, access = stored.access } = context.memory.of(stored.access);
  const limits = { pace: current?.pace ?? stored.pace, poolLimit: current?.poolLimits[pool] ?? stored.poolLimit };
  const member = memberOf(context, { ...stored, ...limits, access });
  if (access.nodePool !== undefined) await requireHost(member);
  if (isOfAnotherMachine(await findNode(member), stored.machineId)) return;
  await leave(member);
  // A node that is being replaced stays out of service until its successor is Ready.
  if (!current?.nodes.has(name)) await releaseLeases(member.api, name);
}
