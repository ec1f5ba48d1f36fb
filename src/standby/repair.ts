// Restarts a node that stays NotReady. If that does not help, it stops the node and releases its volumes.
import { releaseLeases, tryLeases } from "../kube/leases";
import { type KubeNode, whyNotReady } from "../kube/nodes";
import { isExcused } from "../kube/preemption";
import { addTaint, removeTaints } from "../kube/taints";
import { REPAIR_HOLDER } from "../lifecycle/standby-service";
import { isResting, OUT_OF_SERVICE, STANDBY_TAINTS } from "../lifecycle/standby-state";
import { messageOf } from "../support/text";
import { report } from "./events";
import { type Overview, hasJustFailed, isFree, isReady, type Managed, type Means } from "./overview";
import { advance, failureOf, isUnclaimed, secondsInPhase, type Action } from "./phases";
import { callAnother } from "./spares";

/** A new node is not Ready until it has pulled its CNI's images, which takes long on Windows. */
const NEW_NODE_MS = 3_600_000;

const isEvicted = ({ isPreemptible, live }: Managed) => isPreemptible && live !== undefined && isExcused(live);

const awaitsAddons = (live: KubeNode, now: number) =>
  whyNotReady(live, { withoutAddons: true }) === undefined &&
  now - Date.parse(live.metadata.creationTimestamp ?? "") < NEW_NODE_MS;

/**
 * Nodes that fail together share a cause, such as a network or a bad DaemonSet, which no restart fixes. Those that
 * repair has stopped count too, so a fault that spreads slowly cannot stop a whole pool.
 */
function whyHoldOff({ policy }: Managed, { nodes, managed }: Overview): string | undefined {
  const excused = new Set(managed.filter((it) => isResting(it.state) || isEvicted(it)).map(({ name }) => name));
  const inPool = new Set(managed.filter((it) => it.policy.pool === policy.pool).map(({ name }) => name));
  const ofCluster = nodes.filter(({ metadata }) => !excused.has(metadata.name));
  const scopes = {
    "the cluster": ofCluster,
    "its pool": ofCluster.filter(({ metadata }) => inPool.has(metadata.name)),
  };
  for (const [scope, all] of Object.entries(scopes)) {
    const failing = all.filter((live) => !isReady({ live })).length;
    if (failing > 1 && failing > all.length / 3)
      return `${failing} of the ${all.length} nodes that are awake in ${scope} are not Ready, so none is repaired.`;
  }
  return undefined;
}

async function restart(means: Means, node: Managed): Promise<void> {
  const { api, power } = means;
  try {
    await ((await power.isOn(node.vmId)) ? power.restart(node.vmId) : power.start(node.vmId));
  } catch (error) {
    await report(api, node.name, "RepairFailed", `Its VM could not be restarted. ${messageOf(error)}`);
  }
  await advance(means, node, ["restarting", "restarted"]);
}

async function retire(means: Means, node: Managed): Promise<void> {
  const { api, power } = means;
  const { name, vmId } = node;
  try {
    await power.stop(vmId);
    // With the taint, a volume that a running system still writes to would be given to another.
    if (await power.isOn(vmId)) throw new Error("The platform does not confirm that it is off.");
  } catch (error) {
    const message = `Its VM could not be stopped, so its volumes stay attached. ${messageOf(error)}`;
    await advance(means, node, ["retiring", "awake"], { failure: failureOf(means, message) });
    return report(api, name, "RepairFailed", message);
  }
  await addTaint(api, name, OUT_OF_SERVICE);
  if (!(await advance(means, node, ["retiring", "retired"]))) return;
  const other = await callAnother(means, node, { inItsZone: false });
  const successor = other === undefined ? "" : ` ${other} takes its place.`;
  const message = `Its VM is off, and its pods and volumes are released.${successor} \`hybrid-k8s doctor\` names the edit that rebuilds it.`;
  await report(api, name, "RepairGaveUp", message);
}

async function readmit(means: Means, node: Managed): Promise<void> {
  // A Node stays Ready for a minute after its VM has stopped.
  if (node.state.phase === "retired" && !(await means.power.isOn(node.vmId))) return;
  await removeTaints(means.api, node.name, node.state.phase === "retired" ? STANDBY_TAINTS : []);
  if (await advance(means, node, [node.state.phase, "awake"], { failure: undefined }))
    await report(means.api, node.name, "RepairSucceeded", "It is Ready again.");
}

export class Repair {
  /** When each node was first seen to fail. The service's own clock is used, so it waits in full after a restart. */
  readonly #failingSince = new Map<string, number>();
  /** The nodes that have had their Event of being held off. */
  readonly #told = new Set<string>();

  constructor(private readonly means: Means) {}

  /** What this node needs next from repair, if anything. */
  actionFor(node: Managed, overview: Overview): Action | undefined {
    const { means } = this;
    const { phase, claim } = node.state;
    const isDue = this.#hasFailedForLong(node);
    if (phase === "awake") return isDue ? () => this.#begin(node, overview) : undefined;
    if (phase === "retiring") return claim === "removal" ? undefined : () => retire(means, node);
    if (phase === "retired") return isReady(node) ? () => readmit(means, node) : undefined;
    if (phase !== "restarting" && phase !== "restarted") return undefined;
    if (isReady(node)) return () => readmit(means, node);
    if (!this.#mayTouch(node)) return () => this.#abandon(node);
    if (phase === "restarting") return () => restart(means, node);
    const isLate = secondsInPhase(means, node) >= (node.policy.repair?.restartSeconds ?? 0);
    return isLate ? () => this.#escalate(node, overview) : undefined;
  }

  /** Releases the Leases of repairs that have ended. `isWorking` tells the nodes with an action under way. */
  async releaseFinished({ holders, managed }: Overview, isWorking: (name: string) => boolean): Promise<void> {
    for (const holder of [...holders.keys()].filter((it) => it.startsWith(REPAIR_HOLDER))) {
      const name = holder.slice(REPAIR_HOLDER.length);
      const { phase = "awake", claim } = managed.find((node) => node.name === name)?.state ?? {};
      const isUnderWay = ["restarting", "restarted", "retiring"].includes(phase) && claim !== "removal";
      if (!isUnderWay && !isWorking(name)) await releaseLeases(this.means.api, holder);
    }
  }

  #mayTouch(node: Managed): boolean {
    return node.policy.repair !== undefined && isFree(node) && !node.state.idle && !isEvicted(node);
  }

  #hasFailedForLong(node: Managed): boolean {
    const { name, live, policy, state } = node;
    const now = this.means.api.clock.now();
    if (state.phase !== "awake" || !live || isReady(node) || !this.#mayTouch(node) || awaitsAddons(live, now)) {
      this.#failingSince.delete(name);
      this.#told.delete(name);
      return false;
    }
    const since = this.#failingSince.get(name) ?? now;
    this.#failingSince.set(name, since);
    return now - since >= (policy.repair?.notReadySeconds ?? 0) * 1000 && !hasJustFailed(node, now);
  }

  async #holdsOff(node: Managed, overview: Overview): Promise<boolean> {
    const reason = whyHoldOff(node, overview);
    if (reason === undefined) return false;
    if (!this.#told.has(node.name)) await report(this.means.api, node.name, "RepairHeldOff", reason);
    this.#told.add(node.name);
    return true;
  }

  async #begin(node: Managed, overview: Overview): Promise<void> {
    const { means } = this;
    const { name, policy, live } = node;
    if (await this.#holdsOff(node, overview)) return;
    if (!(await tryLeases(means.api, REPAIR_HOLDER + name, policy.pool, policy.limits))) return;
    if (!(await advance(means, node, ["awake", "restarting"], {}, isUnclaimed))) return;
    const message = `It is not Ready: ${whyNotReady(live) ?? ""}. Its VM is being restarted.`;
    await report(means.api, name, "RepairRestarting", message);
    await restart(means, node);
  }

  async #abandon(node: Managed): Promise<void> {
    await advance(this.means, node, [node.state.phase, "awake"]);
  }

  async #escalate(node: Managed, overview: Overview): Promise<void> {
    const { means } = this;
    if (await this.#holdsOff(node, overview)) return this.#abandon(node);
    if (!(await advance(means, node, ["restarted", "retiring"], {}, isUnclaimed))) return;
    await report(
      means.api,
      node.name,
      "RepairStopping",
      "A restart did not make it Ready, so its VM is being stopped.",
    );
    await retire(means, node);
  }
}
