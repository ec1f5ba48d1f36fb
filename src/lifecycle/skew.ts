// Each node checks its own version against the cluster, since a targeted update does not ask the Ledger.
import { type KubeNode, listMasters, NODES, versionOf } from "../kube/nodes";
import { persist } from "../kube/wait";
import { compareVersions, minorNumberOf } from "../support/versions";
import { readKubeadmRecord } from "./control-plane";
import { readFounding } from "./founding";
import type { Member } from "./member";

/** The node that is more than `lead` minor versions behind this one's wanted version. */
const laggardOf = ({ node }: Member, others: readonly KubeNode[], lead: number) =>
  others.find(
    (other) => versionOf(other) && minorNumberOf(versionOf(other)) + lead < minorNumberOf(node.kubernetesVersion),
  );

async function findLaggard(member: Member, live?: KubeNode): Promise<KubeNode | undefined> {
  const { api, node } = member;
  const masters = await listMasters(api);
  if (node.role === "agent" || masters.length === 0) return laggardOf(member, masters, 0);
  // Once an upgrade has begun, a master may be ahead of the others, even one that is replaced.
  const hasBegun = minorNumberOf((await readKubeadmRecord(api)).version) >= minorNumberOf(node.kubernetesVersion);
  if (hasBegun || live === undefined) return laggardOf(member, masters, hasBegun ? 1 : 0);
  // It begins one, so the last must have ended. Node pools are upgraded by themselves, and may lag further.
  const own = (await readFounding(api))?.nodes ?? {};
  const agents = (await api.list<KubeNode>(NODES)).filter(({ metadata }) => metadata.name in own);
  return laggardOf(member, [...masters, ...agents], 1);
}

async function explainSkew(member: Member, live?: KubeNode): Promise<string | undefined> {
  const wanted = member.node.kubernetesVersion;
  const running = live ? versionOf(live) : wanted;
  if (compareVersions(wanted, running) < 0) return `it runs ${running}, and Kubernetes cannot be downgraded`;
  if (minorNumberOf(wanted) > minorNumberOf(running) + 1) return `it runs ${running}, and cannot skip a minor version`;
  const laggard = await persist(member.api, "the cluster's versions", () => findLaggard(member, live));
  return laggard && `${laggard.metadata.name} runs ${versionOf(laggard)}, and must be upgraded first`;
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
