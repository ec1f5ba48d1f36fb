import { MemoryCluster } from "../../rig/cluster/memory-cluster";
import { mergePatch } from "../../rig/cluster/objects";
import { finishJoin, join } from "../../src/lifecycle/join";
import { updateMember } from "../../src/lifecycle/update";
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
  context = this.newRun();

  /** A cluster that has these nodes and a CNI, at the start of a later run. */
  static async of(names, edit = {}) {
    const cluster = new TestCluster();
    cluster.installOwnCni();
    for (const name of names) await cluster.add(cluster.member(name, edit));
    cluster.nextRun();
    return cluster;
  }

  /** Begins another Pulumi command, and forgets what happened before it. */
  nextRun(environment = {}) {
    for (const list of [this.history, this.tasks, this.api.calls]) list.length = 0;
    return (this.context = this.newRun(environment));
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
      ...more,
    };
  }

  /** Starts the member's machine, and joins it. */
  async add(member) {
    await this.start(member.node, member.token);
    await this.enter(member);
  }

  async enter(member) {
    await finishJoin(this.context, member, await join(this.context, member));
  }

  /** Takes a node from the first description to the edited one. */
  change(name, edit, more = {}) {
    return updateMember(this.context, this.member(name), this.member(name, edit, more));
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
