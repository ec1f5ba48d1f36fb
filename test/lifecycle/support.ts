import assert from "node:assert/strict";
import { MemoryCluster } from "../../rig/cluster/memory-cluster";
import { mergePatch } from "../../rig/cluster/objects";
import { takeLeases } from "../../src/kube/leases";
import { apiOf } from "../../src/lifecycle/context";
import { join } from "../../src/lifecycle/join";
import { needsUpdate, updateMember } from "../../src/lifecycle/update";
import { planOf } from "../helpers/clusters";

export const masters = ["master-0", "master-1", "master-2"];
export const pace = { maxUnavailable: 1, joinSeconds: 100, readySeconds: 50, drainSeconds: 40, changeSeconds: 30 };

const plans = new Map();

/** A node of the test cluster at 1.33.4, after this edit of its description. Names here lack the prefix "demo-". */
export function nodeOf(name, edit = {}) {
  const key = JSON.stringify(edit);
  if (!plans.has(key)) plans.set(key, planOf({ kubernetesVersion: "1.33.4", ...edit }));
  return plans.get(key).nodes.find((node) => node.name === `demo-${name}`);
}

export class TestCluster extends MemoryCluster {
  context = this.nextRun();

  /** A cluster that has these nodes and a CNI, at the start of a later run. */
  static async of(names, edit = {}) {
    const cluster = new TestCluster();
    cluster.installOwnCni();
    for (const name of names) await cluster.add(cluster.member(name, edit));
    cluster.nextRun();
    return cluster;
  }

  /** Begins a `pulumi destroy`, which has no program, and forgets what happened before it. */
  nextDestroy(environment = {}) {
    for (const list of [this.history, this.tasks, this.api.calls]) list.length = 0;
    return (this.context = this.newRun(environment));
  }

  /** The same for a `pulumi up`, or for its preview. */
  nextRun(environment = {}, { isPreview = false } = {}) {
    const context = this.nextDestroy(environment);
    context.memory.program = { isPreview };
    return context;
  }

  member(name, edit = {}, more = {}) {
    const token = `${name.slice(0, 3)}00${name.at(-1)}.0123456789abcdef`;
    return {
      node: nodeOf(name, edit),
      machineId: `${name}-a`,
      token,
      access: this.access,
      pace,
      poolLimit: 1,
      recorded: true,
      ...more,
    };
  }

  /** Starts the member's machine, and joins it. */
  async add(member) {
    await this.start(member.node, member.token);
    await this.enter(member);
  }

  enter(member) {
    return join(this.context, member);
  }

  /** Takes a node from the first description to the edited one. */
  change(name, edit, more = {}) {
    return updateMember(this.context, this.member(name), this.member(name, edit, more));
  }

  /** Does as Pulumi would with a Member whose state has the first description: an update, but only if it differs. */
  async up(name, edit = {}, more = {}) {
    const [stored, wanted] = [this.member(name, {}, more), this.member(name, edit, more)];
    if (await needsUpdate(this.context, stored, wanted)) await updateMember(this.context, stored, wanted);
  }

  /** Makes a change that leaves the node NotReady, and begins the next run. */
  async breakNode(name, edit, message = "PLEG is not healthy") {
    const neverReady = { [`demo-${name}`]: message };
    await this.setFaults({ slowTasks: [`demo-${name}`] });
    this.after(5, () => this.setFaults({ neverReady }));
    await assert.rejects(this.change(name, edit), new RegExp(`waiting for demo-${name} to be Ready`));
    this.nextRun();
  }

  /** Gives a node its Leases, as a run that was then killed. */
  takeOut(name, pool) {
    return takeLeases(apiOf(this.context, this.access), { name, pool }, { pool: 1, cluster: 9 }, 1);
  }

  /** Makes this a cluster of the first release, which kept no record of its nodes. */
  forgetRecords() {
    for (const name of this.namesOf("configmaps").filter((it) => it.startsWith("node-")))
      this.objects.delete({ resource: "configmaps", namespace: "hybrid-k8s", name });
  }

  /** Runs `step`, whose requests never return from the first one that `isLast` picks. So it is when Pulumi is killed. */
  killed(isLast, step) {
    return new Promise((resolve, reject) => {
      let isDead = false;
      const request = (method, path, body) => {
        isDead ||= isLast({ method, path });
        return isDead ? new Promise(() => resolve(undefined)) : this.api.request(method, path, body);
      };
      this.context = { ...this.context, connect: () => ({ server: this.api.server, request }) };
      step().then(() => reject(new Error("The step ended before it could be killed.")), reject);
    });
  }

  /** The requests of this run that could have changed something. */
  get writes() {
    return this.api.calls.filter(({ method }) => method !== "GET");
  }

  /** The nodes that hold a Lease. */
  get outOfService() {
    const holders = this.objects.list({ resource: "leases" }).map(({ spec }) => spec.holderIdentity);
    return [...new Set(holders)].map((name) => name.replace("demo-", ""));
  }

  /** What has happened in this run, as "verb node, verb node". */
  get story() {
    return this.history.join(", ").replaceAll("demo-", "");
  }

  node(name) {
    return this.objects.find({ resource: "nodes", name: `demo-${name}` });
  }

  patchNode(name, patch) {
    this.objects.put({ resource: "nodes", name: `demo-${name}` }, mergePatch(this.node(name), patch));
  }

  namesOf(resource) {
    return this.objects.list({ resource }).map(({ metadata }) => metadata.name);
  }

  /** Leases, Jobs, Secrets and cordons. */
  get leftovers() {
    const cordoned = this.objects.list({ resource: "nodes" }).filter(({ spec }) => spec.unschedulable);
    return [
      ...["leases", "jobs", "secrets"].flatMap((it) => this.namesOf(it)),
      ...cordoned.map((it) => it.metadata.name),
    ];
  }

  /** An Event from a node's setup. */
  report(name, message, reason = "SetupFailed") {
    const event = { reason, message, involvedObject: { name: `demo-${name}` } };
    this.objects.put(
      { resource: "events", namespace: "hybrid-k8s", name: `event-${this.objects.writes.length}` },
      event,
    );
  }

  after(seconds, act = () => undefined) {
    return this.clock.sleep(seconds * 1000).then(act);
  }

  /** What a program gives its Ledger. `nodes` has each node's departures from a plain one. */
  ledgerInputs(nodes, patch = {}) {
    const outlineOf = (name) => ({
      pool: name.startsWith("master") ? "controlPlane" : name.split("-")[0],
      isMaster: name.startsWith("master"),
      generation: "a",
    });
    const outlines = Object.entries(nodes).map(([name, more]) => [`demo-${name}`, { ...outlineOf(name), ...more }]);
    const inputs = {
      access: this.access,
      caCertificate: this.access.caCertificate,
      run: this.context.randomId(),
      kubernetesVersion: "1.33.4",
      fixed: { "network.podCidr": "10.244.0.0/16" },
      nodes: Object.fromEntries(outlines),
      settings: "first",
      pace,
      poolLimits: {},
    };
    return mergePatch(inputs, patch);
  }
}

/** The events of one node, as `story` writes them. */
export const steps = (node, verbs) =>
  verbs
    .split(" ")
    .map((verb) => `${verb} ${node}`)
    .join(", ");

export const linesOf = ({ problems }) =>
  problems.map(({ path, message }) => `${path.join(".")}: ${message}`).join("\n");
