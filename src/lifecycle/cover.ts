// Keeps a node of an `addFirst` pool in service until the nodes that take its pods are Ready.
import { isCordonedByUs } from "../kube/drain";
import { type KubeNode, NODES, whyNotReady } from "../kube/nodes";
import { isExcused, isHeld } from "../kube/preemption";
import { waitFor } from "../kube/wait";
import { otherNameOf } from "../plan/names";
import { isEvicted } from "./evicted";
import type { Member } from "./member";
import { isSettled, type NodeRecord, readRecord } from "./node-record";
import { isOutOfService } from "./rollout";

/** Whether the node can run pods. The caller must also check that it holds no Lease. */
export const canServe = (live: KubeNode | undefined, record: NodeRecord | undefined): boolean =>
  live !== undefined &&
  whyNotReady(live) === undefined &&
  !isCordonedByUs(live) &&
  !isExcused(live) &&
  (record === undefined || isSettled(record));

export const isSuccessor = ({ context, access, node }: Member): boolean =>
  context.memory.of(access).current?.successors.includes(node.name) === true;

/**
 * The nodes that must be Ready before this one leaves. A predecessor is removed last, and waits for its whole pool. Any
 * other node that is replaced waits for the pool's successors.
 */
function coverOf(member: Member): string[] {
  const { context, access, node } = member;
  const { current, replacing } = context.memory.of(access);
  if (current === undefined || isSuccessor(member)) return [];
  const inPool = (name: string) => current.nodes.get(name) === node.pool;
  if (current.successors.includes(otherNameOf(node.name))) return [...current.nodes.keys()].filter(inPool);
  return replacing?.has(node.name) ? current.successors.filter(inPool) : [];
}

/**
 * Does not wait if the node is already out of service: it has no capacity to hand over, and others may be waiting for its
 * Lease.
 */
export async function awaitCover(member: Member, live?: KubeNode, record?: NodeRecord): Promise<void> {
  const { api, node, pace } = member;
  const cover = coverOf(member);
  if (cover.length === 0 || !canServe(live, record) || (await isOutOfService(member))) return;
  const advice = `${node.name} stays in service. Fix or revert the description, and run \`pulumi up\` again.`;
  for (const name of cover) {
    const wait = { what: `${name} to take over from ${node.name}`, seconds: pace.readySeconds, advice };
    await waitFor(api, wait, async () => {
      const [other, known] = await Promise.all([api.find<KubeNode>(`${NODES}/${name}`), readRecord(api, name)]);
      if (isEvicted(other, known) || isHeld(other)) return undefined;
      // With `--continue-on-error`, Pulumi deletes a predecessor even after a step of its successor has failed.
      const reason = whyNotReady(other) ?? (known && !isSettled(known) ? "its last change did not finish" : undefined);
      return reason && `${name} cannot take pods yet: ${reason}.`;
    });
  }
}
