// What joining, changing and removing a node have in common. Each step can be run again after it was cut short.
import type { NodeTask } from "../bootstrap/tasks";
import type { NodeAccounts } from "../bootstrap/types";
import type { TaintArgs } from "../description/args";
import type { Access, Api } from "../kube/api";
import type { TaskTarget } from "../kube/jobs";
import { type KubeNode, NODES, versionOf, whyNotReady } from "../kube/nodes";
import { persist, waitFor } from "../kube/wait";
import { stepSeconds } from "../plan/steps";
import type { NodePlan } from "../plan/types";
import { compareVersions } from "../support/versions";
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
}

/** A node's settings, with the means to act on its cluster. */
export interface Member extends MemberSettings {
  readonly context: Context;
  readonly api: Api;
}

export const memberOf = <Settings extends MemberSettings>(context: Context, settings: Settings): Settings & Member => ({
  ...settings,
  context,
  api: apiOf(context, settings.access),
});

export const findNode = ({ api, node }: Member, seconds?: number): Promise<KubeNode | undefined> =>
  persist(api, `the API server, for ${node.name}`, () => api.find<KubeNode>(`${NODES}/${node.name}`), seconds);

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
  if (seconds > 0) await runOn(member, node, { kind: "after-join" }, pace.changeSeconds + seconds);
}

/** Waits for the node to be Ready at its wanted version. */
export async function awaitReady({ api, node, pace }: Member): Promise<void> {
  const advice = "No other node is changed before it is. Run `pulumi up` again once that is mended.";
  const all = await persist(api, "the Nodes", () => api.list<KubeNode>(NODES));
  // If no node at all is Ready, the CNI has yet to be installed.
  const withoutCni = all.every((other) => whyNotReady(other) !== undefined);
  await waitFor(api, { what: `${node.name} to be Ready`, seconds: pace.readySeconds, advice }, async () => {
    const live = await api.find<KubeNode>(`${NODES}/${node.name}`);
    const isBehind = live && compareVersions(versionOf(live), node.kubernetesVersion) < 0;
    const reason = isBehind ? `it still reports ${versionOf(live)}` : whyNotReady(live, { withoutCni });
    return reason && `It is not: ${reason}.`;
  });
}

/**
 * Gives the Node its labels and taints, and removes those that only `before` has. Any that others have set stay. The
 * kubelet cannot do this: it sets them only when it registers, and may not set every label.
 */
export async function labelNode(
  { api, node }: Member,
  before: NodePlan | undefined,
  annotations: Readonly<Record<string, string>> = {},
): Promise<void> {
  const dropped = Object.keys(before?.labels ?? {}).map((key) => [key, null] as const);
  const labels = { ...Object.fromEntries(dropped), ...node.labels };
  const ours = [...(before?.taints ?? []), ...node.taints];
  const isOurs = (taint: TaintArgs) => ours.some(({ key, effect }) => key === taint.key && effect === taint.effect);
  await persist(api, `${node.name} to be labelled`, async () => {
    const { metadata, spec } = await api.send<KubeNode>("GET", `${NODES}/${node.name}`);
    const taints = [...(spec?.taints ?? []).filter((taint) => !isOurs(taint)), ...node.taints];
    const patch = { metadata: { resourceVersion: metadata.resourceVersion, labels, annotations }, spec: { taints } };
    await api.text("PATCH", `${NODES}/${node.name}`, patch);
  });
}
