// Reconfigures or upgrades a node in place.
import { factsOf } from "../kube/api";
import { drain } from "../kube/drain";
import { isSilent, type KubeNode, NODES, versionOf, whyNotReady } from "../kube/nodes";
import { waitFor } from "../kube/wait";
import { changesRuntime } from "../plan/changes";
import { groupPathOf } from "../plan/group-path";
import { stepSeconds } from "../plan/steps";
import { dotted } from "../support/problems";
import { compareVersions } from "../support/versions";
import { prepareControlPlane, storeSettings } from "./control-plane";
import { checkPeers } from "./etcd";
import { awaitReady, labelNode, type Member, type MemberSettings, runOn, runSteps } from "./member";
import { putBack, whileOutOfService } from "./rollout";

function awaitKubelet({ api, node, access }: Member): Promise<KubeNode> {
  const group = access.nodePool === undefined ? dotted(groupPathOf(node)) : "pool";
  const advice = `Only a running node can be changed. Start it, or replace it by raising ${group}.nodes.${node.index}.revision.`;
  return waitFor(api, { what: `the kubelet of ${node.name}`, seconds: 60, advice }, async () => {
    const live = await api.find<KubeNode>(`${NODES}/${node.name}`);
    return live === undefined || isSilent(live) ? "It does not report." : live;
  });
}

/** `earlier` is absent when the settings that the node runs now are not known. */
export async function change(
  member: Member,
  earlier?: Pick<MemberSettings, "node" | "windowsPassword">,
): Promise<void> {
  const { api, node, pace, access, accounts, windowsPassword: wanted } = member;
  const before = earlier?.node;
  // A policy such as LAPS may have taken the account over since, so an unchanged password is not set again.
  const windowsPassword = wanted === earlier?.windowsPassword ? undefined : wanted;
  const live = await awaitKubelet(member);
  const upgrading = compareVersions(versionOf(live), node.kubernetesVersion) < 0;
  const facts = factsOf(access);
  await whileOutOfService(member, async () => {
    const hasPeers = node.role === "controlPlane" && before !== undefined && (await checkPeers(member));
    const needsDrain = upgrading || (before !== undefined && changesRuntime(before, node));
    // A lone master is not drained: the cluster's own pods may have nowhere else to run.
    if (needsDrain && (node.role === "agent" || hasPeers))
      await drain(api, node.name, pace.drainSeconds, { detach: false });
    const steps = await prepareControlPlane(api, node, before, facts, upgrading);
    await runOn(
      member,
      // The Job uses the earlier pause image, which the node has. It may need this very change to pull the new one.
      before ?? node,
      { kind: "change", node, facts, accounts, windowsPassword, ...steps },
      pace.changeSeconds + stepSeconds(node, "beforeJoin"),
    );
    // Only now, so that settings which were rolled back are not left for kubeadm to find.
    if (node.controlPlane) await storeSettings(api, node.controlPlane, facts);
    await runSteps(member);
  });
  await labelNode(member, before);
  if (whyNotReady(live) === undefined) await awaitReady(member);
  await putBack(api, node.name);
}
