// Plays a generated sequence on a world, and checks the rules after every step.
import assert from "node:assert/strict";
import { planOf } from "../../rig/model/program";
import { edited, firstDescriptions, mended, withForbidden } from "./descriptions";
import { Evictions } from "./evictions";
import { Faults, isOfPool } from "./faults";
import { isReady, Rules } from "./rules";
import { Sleepers } from "./sleepers";
import { namesOf } from "./surge";

const irreplaceable = { PrivateKey: "-etcd-ca", RandomPassword: "-token-seed", PublicIPAddress: "-api" };

/** Why a description may fail though no fault is left. Each of these asks for another, or for the other stack's `up`. */
const excuses = new RegExp(
  [
    "the only master",
    "in the middle of an upgrade",
    "cannot be downgraded",
    "restore controlPlane.count",
    "Upgrade the cluster first",
    "join only at that minor",
    "was cut short while",
    "No address is free",
    "in their stack to finish their changes",
    "addons.standby.enabled",
  ].join("|"),
);

export class Player {
  /** Each command, with how it ended and what the nodes then looked like. */
  readonly log = [];
  readonly rules;
  readonly faults;
  readonly evictions;
  readonly sleepers;
  /** Each stack's descriptions, the present one last. */
  readonly drafts;
  /** All that it has ever had. */
  readonly earlier;
  readonly built = new Set();
  excuses = excuses;

  constructor(
    readonly world,
    readonly sequence,
  ) {
    const { cluster, pool } = firstDescriptions(sequence);
    this.drafts = { cluster: [cluster], pool: [pool] };
    this.earlier = { cluster: [cluster], pool: [pool] };
    this.rules = new Rules(world.cluster, { cluster: sequence.clusterLimit, lin: sequence.poolLimit });
    this.evictions = new Evictions(world, cluster.pools.lin.spot, (name) => {
      this.rules.forget((it) => it === name);
      this.rules.surge.excuse(name);
    });
    this.sleepers = new Sleepers(world);
    this.faults = new Faults(world, this.evictions, this.sleepers);
    if (world.standby) world.standby.onEvent = (event) => this.rules.watchStandby(event);
    world.cluster.onEvent = (event) => (this.rules.watch(event), event.includes("-vm ") && this.faults.step());
  }

  async exempt(work) {
    this.rules.isExempt = true;
    await work();
    this.rules.isExempt = false;
  }

  #nodes() {
    const { objects, machines, etcdMembers } = this.world.cluster;
    const holders = objects.list({ resource: "leases" }).map(({ spec }) => spec.holderIdentity);
    const lineOf = (name) => {
      const [node, { version, maxPods }] = [this.rules.node(name), machines.get(name)];
      const marks = {
        ready: isReady(node),
        cordoned: node?.spec.unschedulable,
        out: holders.includes(name),
        etcd: etcdMembers.has(name),
      };
      return [
        ...(node ? [version, maxPods ?? "-"] : ["absent"]),
        ...Object.keys(marks).filter((mark) => marks[mark]),
      ].join(" ");
    };
    return Object.fromEntries([...machines.keys()].sort().map((name) => [name, lineOf(name)]));
  }

  /** A first master that has no Member, and that nothing has joined, may be built anew: see docs/safety.md. */
  async #memberless({ stack }) {
    const joined = [...this.world.cluster.machines].filter(([, it]) => it.joined).map(([name]) => name);
    if (joined.length !== 1) return [];
    return (await this.world.resourcesOf(stack)).includes(`Member::${stack}-${joined[0]}`) ? [] : joined;
  }

  /** Takes a kill in the instant after a join, which docs/safety.md excepts, for one that came a write earlier. */
  async #untrackMemberless({ stack }) {
    const { objects } = this.world.cluster;
    const stored = await this.world.resourcesOf(stack);
    for (const name of this.world.cluster.machines.keys()) {
      const at = { resource: "configmaps", namespace: "hybrid-k8s", name: `node-${name}` };
      const record = JSON.parse(objects.find(at)?.data.record ?? "{}");
      const isOwn = isOfPool(name) === (stack === "pool") && record.applied?.settings && !record.untracked;
      if (isOwn && !stored.includes(`Member::${stack}-${name}`))
        objects.put(at, { ...objects.get(at), data: { record: JSON.stringify({ ...record, untracked: true }) } });
    }
  }

  async run(command, fault?, description = this.drafts[command.stack].at(-1)) {
    const { world, rules } = this;
    const stacks = this.built.has("pool") ? ["cluster", "pool"] : ["cluster"];
    rules.schedule(stacks.flatMap((stack) => planOf(this.drafts[stack].at(-1)).nodes));
    const isWhole = command.targets === undefined;
    if (command.verb === "destroy") rules.forget((name) => isOfPool(name) === (command.stack === "pool"));
    rules.memberless = await this.#memberless(command);
    const [events, calls] = [world.cluster.history.length, world.cloudCalls];
    await this.faults.inject(fault, command.stack);
    const start = world.cluster.history.length;
    rules.surge.begin(command, description);
    rules.isExempt = command.verb === "destroy" && isWhole && command.stack === "cluster";
    const outcome = await world.run(command, description);
    const isByService = (event) =>
      event.includes(" standby:") ||
      (event.startsWith("delete-node ") && world.standby?.stateOf(event.split(" ")[1]).since);
    const touched = [
      ...world.cluster.history.slice(start).filter((it) => !it.startsWith("ready ") && !isByService(it)),
      ...Array(world.cloudCalls - calls).fill("cloud"),
    ];
    const entry = { command, fault, ...outcome, history: world.cluster.history.slice(events) };
    this.log.push(entry);
    if (command.verb === "up" && isWhole && outcome.ending === "succeeded") {
      const owns = (name) => isOfPool(name) === (command.stack === "pool");
      if (this.sequence.standby) await this.faults.end().then(() => this.sleepers.settle());
      rules.afterSuccess(description, owns, this.evictions.away, (name) => this.sleepers.isResting(name));
      this.built.add(command.stack);
    }
    await this.faults.end();
    if (["killed", "hung"].includes(outcome.ending)) await world.recover(command.stack);
    if (outcome.ending === "killed") await this.#untrackMemberless(command);
    rules.isExempt = false;
    Object.assign(entry, { history: world.cluster.history.slice(events), nodes: this.#nodes() });
    rules.afterCommand(outcome);
    this.evictions.afterCommand(outcome);
    return { ...outcome, touched };
  }

  /** Undefined when the stack has no such resource, and for a machine without a Member: see docs/safety.md. */
  async #nameOf(resource, stack) {
    if (!resource) return undefined;
    const isOfNode = resource.node !== undefined;
    const name =
      stack + (isOfNode ? `-${this.faults.nodeAt(resource.node, stack)}` : (irreplaceable[resource.type] ?? ""));
    const stored = await this.world.resourcesOf(stack);
    if (isOfNode && !stored.includes(`Member::${name}`)) return undefined;
    return stored.find((it) => it === `${resource.type}::${name}`);
  }

  async #commandOf({ target, replace, isTargeted, withDependents, wholeNode, ...flags }, stack) {
    // A first master that is built alone cannot found the cluster: see docs/safety.md.
    if (wholeNode !== undefined && this.world.cluster.machines.size > 0) {
      // Preferably one that has no machine yet.
      const described = planOf(this.drafts[stack].at(-1)).nodes.map(({ name }) => name);
      const builtAs = (place) => namesOf(place).find((it) => this.world.cluster.machines.has(it));
      const name = described.find((it) => !builtAs(it)) ?? builtAs(described[wholeNode % described.length]);
      return {
        ...flags,
        stack,
        targets: ["VirtualMachine", "Command", "Member"].map((type) => `${type}::${stack}-${name}`),
      };
    }
    const [targeted, replaced] = [await this.#nameOf(target, stack), await this.#nameOf(replace, stack)];
    const only = isTargeted ? replaced : targeted;
    if (flags.verb === "destroy" && !only) return { verb: "refresh", stack };
    return {
      ...flags,
      stack,
      ...(only && { targets: [only], withDependents }),
      ...(replaced && { replace: replaced }),
    };
  }

  async step({ onPool, vanishes, evicts, restarts, load, change, fault, command: wanted }) {
    if (load) await this.sleepers.setLoad(load);
    const stack = onPool && this.built.has("pool") ? "pool" : "cluster";
    const drafts = this.drafts[stack];
    const victim = vanishes === undefined ? undefined : this.faults.nodeAt(vanishes, stack);
    if (victim && this.faults.canSpare(victim)) {
      this.rules.forget((name) => name === victim);
      await this.exempt(() => this.world.vanish(victim));
    }
    if (restarts) await this.evictions.restart();
    if (evicts) await this.exempt(() => this.evictions.evict(evicts));
    if (change?.edits) this.earlier[stack].push(drafts[drafts.push(edited(drafts.at(-1), change.edits)) - 1]);
    if (change?.revert && drafts.length > 1) drafts.pop();
    const command = await this.#commandOf(wanted, stack);
    const last = this.log.at(-1);
    // A Guard that is replaced has nothing to compare with.
    const forbidden =
      this.built.has(stack) && command.verb === "up" && wanted.replace?.type !== "Guard" && change?.forbidden;
    const isBroken = this.rules.broken.filter((name) => isOfPool(name) === (stack === "pool"));
    const before = this.rules.broken;
    const description = forbidden ? withForbidden(drafts.at(-1), forbidden) : drafts.at(-1);
    const met = fault === "same" ? last.fault : fault;
    const { ending, touched } = await this.run(command, met, description);

    const isKeyReplaced = this.built.has(stack) && wanted.replace?.type in irreplaceable && command.replace;
    if (forbidden || isKeyReplaced) {
      assert.notEqual(ending, "succeeded", "A refusal touches nothing: it was not refused");
      assert.deepEqual(
        touched.filter((it) => !isKeyReplaced || !change || it !== "cloud"),
        [],
        "A refusal touches nothing",
      );
    }
    const isRetry =
      !change && command.verb === "up" && !command.targets && !command.replace && last.command.stack === stack;
    if (
      isRetry &&
      isBroken.length > 0 &&
      last.command.verb === "up" &&
      !last.command.targets &&
      last.ending === "failed"
    ) {
      assert.deepEqual(
        this.rules.broken.filter((name) => !before.includes(name)),
        [],
        "Bounded harm: a retry went further",
      );
    }
  }

  /** The present description without its bad settings, or else an earlier one. A pool may also follow its cluster's upgrade. */
  async converge(stack) {
    await this.run({ verb: "refresh", stack });
    const { kubernetesVersion } = this.drafts.cluster.at(-1);
    const present = mended(this.drafts[stack].at(-1));
    const candidates = [present, ...this.earlier[stack].toReversed().map(mended), { ...present, kubernetesVersion }];
    for (const text of new Set(candidates.map((it) => JSON.stringify(it)))) {
      this.drafts[stack].push(JSON.parse(text));
      const { ending, errors } = await this.run({ verb: "up", stack });
      if (ending === "succeeded") return true;
      assert.match(errors.join(), this.excuses, "There is always a way on: a sound description fails");
    }
    this.drafts[stack].push(present);
    return false;
  }

  async play() {
    const { firstFault, hasPool, steps, lastFault } = this.sequence;
    await this.run({ verb: "up", stack: "cluster" }, firstFault);
    if (hasPool && this.built.has("cluster")) await this.run({ verb: "up", stack: "pool" });
    for (const step of steps) await this.step(step);
    const hasConverged = async (stack) => (stack === "pool" && !this.built.has(stack)) || this.converge(stack);
    // Either stack may hold the Lease that the other needs.
    const isMended = async () => {
      const isClusterDone = await hasConverged("cluster");
      return (await hasConverged("pool")) && (isClusterDone || (await hasConverged("cluster")));
    };
    if (!lastFault || this.built.has("pool"))
      assert.ok(await isMended(), "There is always a way on: `up` does not converge");
    for (const stack of this.built.has("pool") ? ["pool", "cluster"] : ["cluster"]) {
      if (lastFault) await this.run({ verb: "destroy", stack }, lastFault);
      const { ending } = await this.run({ verb: "destroy", stack });
      assert.equal(ending, "succeeded", "There is always a way on: `destroy` does not finish");
    }
    assert.deepEqual([...this.world.cluster.machines.keys()], [], "There is always a way on: machines are left");
  }
}

export const storyOf = (log) =>
  log
    .map(({ command, fault, ending, errors, history }) =>
      [JSON.stringify({ ...command, fault }), ending, history.join(", "), ...errors.map((it) => it.slice(-1500))]
        .filter(Boolean)
        .join("\n    "),
    )
    .join("\n");

/** Gives the log of its commands. */
export async function play(world, sequence, player = new Player(world, sequence)) {
  try {
    await player.play();
    return player.log;
  } catch (error) {
    throw new Error(`${error.message}\n\n${storyOf(player.log)}`, { cause: error });
  } finally {
    await world.close();
  }
}
