// Spot nodes whose VMs the platform has evicted. No run waits for such a node. It is tainted instead, so that it takes
// no pods until a later run has given it the changes that it missed.
import type { Api } from "../kube/api";
import { releaseLeases } from "../kube/leases";
import { type KubeNode, NODES } from "../kube/nodes";
import { hold, isHeld, isTakenAway } from "../kube/preemption";
import { persist } from "../kube/wait";
import type { Joining } from "./member";
import { type NodeRecord, readRecord, writeRecord } from "./node-record";

/** The cloud controller deletes the Node of a machine that no longer exists. */
const isAway = (live: KubeNode | undefined) => live === undefined || isTakenAway(live);

export const isEvicted = (live: KubeNode | undefined, record: NodeRecord | undefined): boolean =>
  record?.preemptible === true && isAway(live);

/** Tells the user why a spot node is out of service, and what to do. Undefined if eviction is not the reason. */
export function explainAbsence(live: KubeNode | undefined, isPreemptible = false): string | undefined {
  if (!isPreemptible) return undefined;
  if (live === undefined)
    return "It was evicted, and its Node is gone. If its VM is gone too, run `pulumi refresh` and `pulumi up` to build another. Otherwise raise its revision.";
  if (!isTakenAway(live))
    return isHeld(live) ? "It missed changes while it was evicted, and takes no pod. Run `pulumi up`." : undefined;
  return isHeld(live)
    ? "It was evicted, and takes no pod until it has the changes that it missed. Start its VM and run `pulumi up`, or raise its revision to replace it."
    : "It was evicted. Start its VM, and it returns to service by itself.";
}

const isAwayNow = async (api: Api, name: string) => isAway(await api.find<KubeNode>(`${NODES}/${name}`));

/** The taint comes before the Leases are released, so that the node can never take pods while it is outdated. */
async function setAside(api: Api, name: string): Promise<void> {
  await hold(api, name);
  await releaseLeases(api, name);
}

/** Frees the Leases of those holders that have been evicted since. Their own stack may not be running. */
export async function reclaimLeases(api: Api, holders: readonly string[]): Promise<void> {
  for (const name of holders) {
    if ((await isAwayNow(api, name)) && (await readRecord(api, name))?.preemptible) await setAside(api, name);
  }
}

/** Does `work`, which brings a node that has joined up to date. An eviction before or during it is no failure. */
export async function unlessEvicted(
  member: Joining,
  record: NodeRecord,
  work: (member: Joining) => Promise<void>,
): Promise<void> {
  const { api, node, machineId } = member;
  if (!node.preemptible) return work(member);
  const eviction = new Error(`${node.name} was evicted.`);
  const isGone = () => persist(api, `the API server, for ${node.name}`, () => isAwayNow(api, node.name));
  const watch = async () => {
    if (await isAwayNow(api, node.name).catch(() => false)) throw eviction;
  };
  try {
    if (await isGone()) throw eviction;
    await work({ ...member, api: api.interruptedBy(watch) });
  } catch (error) {
    if (error !== eviction && !(await isAwayNow(api, node.name).catch(() => false))) throw error;
    // Pulumi is about to store the wanted settings, so only the record knows what the node has.
    const stored = await readRecord(api, node.name);
    const known = stored?.machine === machineId ? stored : record;
    await writeRecord(api, node.name, { ...known, untracked: record.untracked, preemptible: true });
    await setAside(api, node.name);
    api.progress.finish("Skipped, because its VM was evicted. It takes no pods until a later run has updated it.");
  }
}
