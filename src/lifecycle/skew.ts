// Each node checks its own version against the cluster, since a targeted update does not ask the Ledger.
import { isMasterNode, type KubeNode, listMasters, NODES, versionOf } from "../kube/nodes";
import { isExcused } from "../kube/preemption";
import { persist } from "../kube/wait";
import type { NodeOutline, Outline } from "../plan/changes";
import { heldPools, poolVersionKey } from "../plan/pool-upgrades";
import { lagsTooFar, MAX_LAG } from "../plan/pool-versions";
import { compareVersions, minorNumberOf } from "../support/versions";
import { readKubeadmRecord } from "./control-plane";
import { readFounding } from "./founding";
import type { Member } from "./member";
import { listStates, withSleepers } from "./standby-state";
import type { Survey } from "./survey";

/** The node that is more than `lead` minor versions behind this version. */
const laggardOf = (version: string, others: readonly KubeNode[], lead: number) =>
  others.find((other) => versionOf(other) && minorNumberOf(versionOf(other)) + lead < minorNumberOf(version));

const mustGoFirst = (laggard: KubeNode | undefined) =>
  laggard && `${laggard.metadata.name} runs ${versionOf(laggard)}, and must be upgraded first`;

async function explainJoin({ api, node }: Member, masters: readonly KubeNode[]): Promise<string | undefined> {
  const wanted = node.kubernetesVersion;
  const leader = masters.find((master) => lagsTooFar(wanted, versionOf(master)));
  if (leader)
    return `${leader.metadata.name} runs ${versionOf(leader)}, and a kubelet may be at most ${MAX_LAG} minor versions behind`;
  // In a pool that is held back, it joins with the kubeadm of the masters' wanted version.
  const kubeadm = node.downloads.find(({ name }) => name === "kubeadm")?.version ?? wanted;
  if (kubeadm === wanted || masters.length === 0) return undefined;
  const { version } = await readKubeadmRecord(api);
  if (minorNumberOf(kubeadm) <= minorNumberOf(version)) return undefined;
  return `it would join with kubeadm ${kubeadm}, and the masters must be upgraded from ${version} first`;
}

async function findLaggard({ api, node }: Member, masters: readonly KubeNode[], live?: KubeNode) {
  const wanted = node.kubernetesVersion;
  // Once an upgrade has begun, a master may be ahead of the others, even one that is replaced.
  const hasBegun = minorNumberOf((await readKubeadmRecord(api)).version) >= minorNumberOf(wanted);
  if (hasBegun || live === undefined) return laggardOf(wanted, masters, hasBegun ? 1 : 0);
  // This master begins an upgrade, so the previous upgrade must have finished. Node pools, and pools with their own
  // version, may lag further.
  const [outline, awake, states] = await Promise.all([readFounding(api), api.list<KubeNode>(NODES), listStates(api)]);
  const nodes = [...withSleepers(awake, states).values()];
  const held = outline ? heldPools(outline) : [];
  const followers = nodes.filter((other) => {
    const own = outline?.nodes[other.metadata.name];
    return own !== undefined && !held.includes(own.pool) && !isExcused(other);
  });
  return laggardOf(wanted, [...masters, ...followers], 1) ?? laggardOf(wanted, nodes, MAX_LAG);
}

async function explainSkew(member: Member, live?: KubeNode): Promise<string | undefined> {
  const { api, node } = member;
  const wanted = node.kubernetesVersion;
  const running = live ? versionOf(live) : wanted;
  if (compareVersions(wanted, running) < 0) return `it runs ${running}, and Kubernetes cannot be downgraded`;
  if (minorNumberOf(wanted) > minorNumberOf(running) + 1) return `it runs ${running}, and cannot skip a minor version`;
  return persist(api, "the cluster's versions", async () => {
    const masters = await listMasters(api);
    if (node.role === "controlPlane" && masters.length > 0)
      return mustGoFirst(await findLaggard(member, masters, live));
    // A node that is too far behind already may still catch up, so that rule is only for new ones.
    return mustGoFirst(laggardOf(wanted, masters, 0)) ?? (live ? undefined : await explainJoin(member, masters));
  });
}

/**
 * Whether the agents that are out of service can be fixed before the masters that still need their upgrade. An agent of
 * a pool with its own, earlier version can, once kubeadm's stored version has changed. From then on the upgrade cannot
 * be reverted, and the masters may need the Leases that those agents hold.
 */
export function canMendFirst(survey: Survey, news: Outline, mending: readonly string[]): boolean {
  const masters = [...survey.nodes.values()].filter(isMasterNode);
  const agents = mending.flatMap((name) => news.nodes[name] ?? []).filter(({ isMaster }) => !isMaster);
  const needsNoMaster = ({ pool }: NodeOutline) => {
    const own = news.fixed[poolVersionKey(pool)];
    return own !== undefined && laggardOf(own, masters, 0) === undefined;
  };
  const hasBegun = minorNumberOf(survey.version) >= minorNumberOf(news.kubernetesVersion);
  return hasBegun && agents.length > 0 && agents.every(needsNoMaster);
}

/** `live` is absent for a node that is about to join. */
export async function checkSkew(member: Member, live?: KubeNode): Promise<void> {
  const { name, kubernetesVersion } = member.node;
  const reason = await explainSkew(member, live);
  if (reason === undefined) return;
  throw new Error(
    `${name} cannot run ${kubernetesVersion}: ${reason}. Restore kubernetesVersion, or run \`pulumi up\` without --target.`,
  );
}
