// The steps of a node's life in the cluster. Each can be run again after it was cut short.
import type { NodeAccounts } from "../bootstrap/types";
import { stepSeconds } from "../plan/steps";
import type { NodePlan } from "../plan/types";
import { changesRuntime } from "../plan/changes";
import { compareVersions } from "../support/versions";
import { groupPathOf } from "../plan/group-path";
import type { TaintArgs } from "../description/args";
import { dotted } from "../support/problems";
import { type Access, Api, factsOf, persist, waitFor } from "../kube/api";
import { askPeer, prepareControlPlane, prepareJoin, storeSettings } from "./control-plane";
import { drain, uncordon } from "../kube/drain";
import { runTask } from "../kube/jobs";
import { leaseHolders, releaseLeases, takeLeases } from "../kube/leases";
import { isSilent, type KubeNode, NODES, versionOf, whyNotReady } from "../kube/nodes";
import { type Pace, runOf } from "./run";

/** Says which machine a Node stands for, since a new machine takes its predecessor's name. */
export const MACHINE_ANNOTATION = "hybrid-k8s/machine";

export interface Subject {
  readonly node: NodePlan;
  readonly access: Access;
  readonly pace: Pace;
  /** The pool's `maxUnavailable`. */
  readonly poolLimit: number;
  readonly windowsPassword?: string;
  readonly accounts?: NodeAccounts;
}

export class Membership {
  readonly api: Api;
  readonly #subject: Subject;
  readonly #name: string;

  constructor(subject: Subject) {
    this.api = new Api(subject.access);
    this.#subject = subject;
    this.#name = subject.node.name;
  }

  find(seconds?: number): Promise<KubeNode | undefined> {
    return persist(
      `the API server, for ${this.#name}`,
      () => this.api.find<KubeNode>(`${NODES}/${this.#name}`),
      seconds,
    );
  }

  prepareJoin(): Promise<void> {
    return prepareJoin(this.api, this.#subject.node, factsOf(this.#subject.access));
  }

  /** Whether the node was taken out of service, and has not come back. */
  async isOut(): Promise<boolean> {
    return (await persist("the Leases", () => leaseHolders(this.api))).has(this.#name);
  }

  /** Waits for its turn, and does `work`. If that fails, the node goes back into service. */
  async #outOfService(work: () => Promise<void>): Promise<void> {
    const { node, pace, poolLimit, access } = this.#subject;
    const resuming = await this.isOut();
    try {
      const inSteps = stepSeconds(node, "beforeJoin") + stepSeconds(node, "afterJoin");
      const longestAbsence = pace.drainSeconds + pace.joinSeconds + pace.readySeconds + inSteps;
      if (!resuming) this.#keepToBudget();
      await takeLeases(this.api, node, { pool: poolLimit, cluster: pace.maxUnavailable }, longestAbsence);
      if (!resuming) this.#keepToBudget();
      runOf(access).disrupted = true;
      await work();
    } catch (error) {
      await this.putBack().catch(() => undefined);
      throw error;
    }
  }

  /** Every run changes at least one node, so that even a short budget gets to the end. */
  #keepToBudget(): void {
    const { pace, access } = this.#subject;
    if (!runOf(access).disrupted || process.uptime() < (pace.timeBudgetSeconds ?? Infinity)) return;
    throw new Error(
      `Stopped before ${this.#name}, because rollout.timeBudgetSeconds is used up. Nothing is wrong: run \`pulumi up\` again to go on.`,
    );
  }

  async putBack(): Promise<void> {
    await uncordon(this.api, this.#name);
    await releaseLeases(this.api, this.#name);
  }

  /** Drains the node and takes it out of etcd and the cluster. Its Leases are the caller's to release. */
  async leave(): Promise<void> {
    const { node, pace } = this.#subject;
    const isMaster = node.role === "controlPlane";
    await this.#outOfService(async () => {
      if (isMaster && !(await askPeer(this.api, node, "check-etcd", pace.changeSeconds))) {
        throw new Error(
          `${node.name} is the last master, and etcd would be lost with it. Raise controlPlane.count first.`,
        );
      }
      await drain(this.api, node.name, pace.drainSeconds, { detach: true });
      if (isMaster) await askPeer(this.api, node, "remove-etcd-member", pace.changeSeconds);
    });
    await persist(`the Node ${node.name} to be deleted`, () => this.api.remove(`${NODES}/${node.name}`));
  }

  /** Reconfigures or upgrades the node in place. `earlier` is absent when its present settings are not known. */
  async change(earlier?: Pick<Subject, "node" | "windowsPassword">): Promise<void> {
    const { node, pace, access, accounts, windowsPassword: wanted } = this.#subject;
    const before = earlier?.node;
    // A policy such as LAPS may have taken the account over since, so an unchanged password is not set again.
    const windowsPassword = wanted === earlier?.windowsPassword ? undefined : wanted;
    const live = await this.#awaitKubelet();
    const upgrading = compareVersions(versionOf(live), node.kubernetesVersion) < 0;
    const facts = factsOf(access);
    await this.#outOfService(async () => {
      const hasPeers =
        node.role === "controlPlane" &&
        before !== undefined &&
        (await askPeer(this.api, node, "check-etcd", pace.changeSeconds));
      const needsDrain = upgrading || (before !== undefined && changesRuntime(before, node));
      // A lone master may be the only home of the cluster's own pods.
      if (needsDrain && (node.role === "agent" || hasPeers))
        await drain(this.api, node.name, pace.drainSeconds, { detach: false });
      const steps = await prepareControlPlane(this.api, node, before, facts, upgrading);
      await runTask(
        this.api,
        // Its pause image is on the node, which may need this very change to pull another.
        before ?? node,
        { kind: "change", node, facts, accounts, windowsPassword, ...steps },
        pace.changeSeconds + stepSeconds(node, "beforeJoin"),
      );
      // Only now, so that settings which were rolled back are not left for kubeadm to find.
      if (node.controlPlane) await storeSettings(this.api, node.controlPlane, facts);
      await this.runSteps();
    });
    await this.mark(before);
    if (whyNotReady(live) === undefined) await this.awaitReady();
    await this.putBack();
  }

  /** The node remembers which steps it has run. */
  async runSteps(): Promise<void> {
    const { node, pace } = this.#subject;
    const seconds = stepSeconds(node, "afterJoin");
    if (seconds > 0) await runTask(this.api, node, { kind: "after-join" }, pace.changeSeconds + seconds);
  }

  #awaitKubelet(): Promise<KubeNode> {
    const { node, access } = this.#subject;
    const group = access.nodePool === undefined ? dotted(groupPathOf(node)) : "pool";
    const advice = `Only a running node can be changed. Start it, or replace it by raising ${group}.nodes.${node.index}.revision.`;
    return waitFor({ what: `the kubelet of ${node.name}`, seconds: 60, advice }, async () => {
      const live = await this.api.find<KubeNode>(`${NODES}/${node.name}`);
      return live === undefined || isSilent(live) ? "It does not report." : live;
    });
  }

  /** Until then the node counts as out of service, and holds up the others. */
  async awaitReady(): Promise<void> {
    const { node, pace } = this.#subject;
    const advice = "No other node is changed before it is. Run `pulumi up` again once that is mended.";
    const all = await persist("the Nodes", () => this.api.list<KubeNode>(NODES));
    const withoutCni = all.every((other) => whyNotReady(other) !== undefined);
    await waitFor({ what: `${node.name} to be Ready`, seconds: pace.readySeconds, advice }, async () => {
      const live = await this.api.find<KubeNode>(`${NODES}/${node.name}`);
      const isBehind = live && compareVersions(versionOf(live), node.kubernetesVersion) < 0;
      const reason = isBehind ? `it still reports ${versionOf(live)}` : whyNotReady(live, { withoutCni });
      return reason && `It is not: ${reason}.`;
    });
  }

  /** A kubelet sets labels and taints only when it registers, and may not set every label. Those of others stay. */
  async mark(before: NodePlan | undefined, annotations: Readonly<Record<string, string>> = {}): Promise<void> {
    const { node } = this.#subject;
    const dropped = Object.keys(before?.labels ?? {}).map((key) => [key, null] as const);
    const labels = { ...Object.fromEntries(dropped), ...node.labels };
    const ours = [...(before?.taints ?? []), ...node.taints];
    const isOurs = (taint: TaintArgs) => ours.some(({ key, effect }) => key === taint.key && effect === taint.effect);
    await persist(`${node.name} to be labelled`, async () => {
      const { metadata, spec } = await this.api.send<KubeNode>("GET", `${NODES}/${node.name}`);
      const taints = [...(spec?.taints ?? []).filter((taint) => !isOurs(taint)), ...node.taints];
      const patch = { metadata: { resourceVersion: metadata.resourceVersion, labels, annotations }, spec: { taints } };
      await this.api.text("PATCH", `${NODES}/${node.name}`, patch);
    });
  }
}
