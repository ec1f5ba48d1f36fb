// What joining, changing and removing a node have in common. Each step can be run again after it was cut short.
import type { NodeTask } from "../bootstrap/tasks";
import type { Account, NodeAccounts } from "../bootstrap/types";
import type { Access, Api } from "../kube/api";
import type { TaskTarget } from "../kube/jobs";
import { isBehind, type KubeNode, NODES, versionOf, whyNotReady } from "../kube/nodes";
import { persist, waitFor } from "../kube/wait";
import { groupPathOf } from "../plan/group-path";
import type { StandbyPolicy } from "../plan/standby";
import { stepSeconds } from "../plan/steps";
import type { NodePlan } from "../plan/types";
import { dotted } from "../support/problems";
import { apiOf, type Context } from "./context";
import type { Pace } from "./run";
import { runTask } from "./tasks";

/** What a node is meant to run, and how it may be changed. */
export interface MemberSettings {
  readonly node: NodePlan;
  /** Changes whenever the machine is rebuilt. */
  readonly machineId: string;
  readonly access: Access;
  readonly pace: Pace;
  /** The pool's `maxUnavailable`. */
  readonly poolLimit: number;
  readonly windowsPassword?: string;
  readonly accounts?: NodeAccounts;
  readonly standby?: StandbyPolicy;
  /** What the machine last reported, for one that reports none while it sleeps. In a preview it may be unknown, and is then no list. */
  readonly lastAddresses?: readonly string[];
}

/** A node's settings, with the credentials that Pulumi's state does not keep for a delete. */
export interface Candidate extends MemberSettings {
  /** Follows from the stack's secret and the node's name, so it outlasts a machine. It marks a Node as ours, and salts digests. */
  readonly token: string;
  /** The token of this very machine. Without one, the machine joins with `token`. */
  readonly joinToken?: string;
  /** The same for all the nodes of one cluster or node pool, and for no others. */
  readonly owner?: string;
  readonly generation?: string;
  /** What the standby service calls the machine. Only with `standby`. */
  readonly vmId?: string;
  readonly domainAccount?: Account;
  /** For the node's record. In a preview it may be unknown, and is then no list. */
  readonly certificateNames?: readonly string[];
}

/** A node's settings, with the means to act on its cluster. */
export interface Member extends MemberSettings {
  readonly context: Context;
  readonly api: Api;
}

export type Joining = Member & Candidate;

/** Each of the member's status lines begins with its node's name. */
export function memberOf<Settings extends MemberSettings>(ofRun: Context, settings: Settings): Settings & Member {
  const context = { ...ofRun, progress: ofRun.progress.for({ node: settings.node.name }) };
  return { ...settings, context, api: apiOf(context, settings.access) };
}

export const findNode = ({ api, node }: Member): Promise<KubeNode | undefined> =>
  persist(api, `the API server, for ${node.name}`, () => api.find<KubeNode>(`${NODES}/${node.name}`));

/** `target` is the member's own node, or a master that acts for it. */
export async function runOn(
  { api, context }: Member,
  target: TaskTarget,
  task: NodeTask,
  seconds: number,
): Promise<void> {
  await runTask(api, context.platforms, target, task, seconds);
}

/** Runs the user's `afterJoin` steps. The node skips those that it has run before. */
export async function runSteps(member: Member): Promise<void> {
  const { node, pace } = member;
  const seconds = stepSeconds(node, "afterJoin");
  if (seconds === 0) return;
  member.api.progress.step("Running its afterJoin steps.");
  await runOn(member, node, { kind: "after-join" }, pace.changeSeconds + seconds);
}

/** Advice on replacing the node, to follow the word "or" in a message. */
export function howToReplace({ node, access }: MemberSettings): string {
  const group = access.nodePool === undefined ? dotted(groupPathOf(node)) : "pool";
  return `replace it by raising ${group}.nodes.${node.index}.revision`;
}

/** Waits for the node to be Ready at its wanted version. */
export async function awaitReady(member: Member, { withoutAddons = false }): Promise<void> {
  const { api, node, pace } = member;
  const advice = `The rollout stops until it is Ready. Fix or revert the description and run \`pulumi up\` again, or ${howToReplace(member)}.`;
  const status = "Waiting to be Ready";
  api.progress.step(`${status}.`);
  await waitFor(api, { what: `${node.name} to be Ready`, status, seconds: pace.readySeconds, advice }, async () => {
    const live = await api.find<KubeNode>(`${NODES}/${node.name}`);
    const reason =
      live && isBehind(live, node.kubernetesVersion)
        ? `it still reports ${versionOf(live)}`
        : whyNotReady(live, { withoutAddons });
    return reason && `It is not Ready: ${reason}.`;
  });
}
