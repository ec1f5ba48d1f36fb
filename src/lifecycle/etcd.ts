// Keeps etcd's quorum while a master is changed or removed. Only masters can reach etcd, so another one asks it for us.
import { whyNotReady } from "../kube/nodes";
import { waitFor } from "../kube/wait";
import { otherMasters } from "./control-plane";
import { type Member, runOn } from "./member";

/** Long enough for a master that has just restarted. */
const SETTLE_SECONDS = 90;

const DROPPED =
  " That master is no longer in the description, but Pulumi deletes it only at the end of an update, so restore controlPlane.count for now.";

/** Waits for every other master to be up, and gives their names. */
function healthyPeers({ api, node: { name }, context, access }: Member): Promise<string[]> {
  const described = context.memory.of(access).current?.nodes;
  const advice = `Fix or replace that master first: the cluster cannot spare ${name} as well. Then run \`pulumi up\` again.`;
  return waitFor(api, { what: "the other masters", seconds: SETTLE_SECONDS, advice }, async () => {
    const peers = await otherMasters(api, name);
    for (const peer of peers) {
      const reason = whyNotReady(peer, { withoutAddons: true });
      const isDropped = described?.has(peer.metadata.name) === false;
      if (reason !== undefined) return `${peer.metadata.name} is not Ready: ${reason}.${isDropped ? DROPPED : ""}`;
    }
    return peers.map(({ metadata }) => metadata.name);
  });
}

const etcdSteps = {
  "check-etcd": "Checking that etcd keeps its quorum without it",
  "remove-etcd-member": "Removing it from etcd",
};

async function askPeer(member: Member, kind: keyof typeof etcdSteps): Promise<boolean> {
  const { node, pace } = member;
  const [peer] = await healthyPeers(member);
  if (peer === undefined) return false;
  member.api.progress.step(`${etcdSteps[kind]} (a Job on ${peer}).`);
  await runOn(member, { ...node, name: peer }, { kind, member: node.name }, pace.changeSeconds);
  return true;
}

/** Throws unless every other master and its etcd member is healthy. Gives false when there is no other master. */
export const checkPeers = (member: Member): Promise<boolean> => askPeer(member, "check-etcd");

export async function leaveEtcd(member: Member): Promise<void> {
  await askPeer(member, "remove-etcd-member");
}
