// What only the real engine can show of the rules in docs/safety.md.
import assert from "node:assert/strict";
import { until } from "../../rig/until";
import { slowInEngine as slow } from "../helpers/quick";
import { leftovers, masters, platforms, storyOf, useLife } from "./day-2-support";
import { errorsOf, readyNodes, succeeded } from "./support";

const small = { pools: { lin: { count: 1 }, win: null }, timeouts: { readySeconds: 2, drainSeconds: 1 } };

const refuseVm = (refused) => (call) => assert.ok(call.op !== refused || call.kind !== "VirtualMachine", "ScopeLocked");

describe("the real engine, under an operator in trouble", function () {
  this.timeout(300_000);
  this.bail(true);
  const life = useLife(platforms.Azure.describeCluster(small));
  const { cluster } = life;
  before(async () => succeeded(await life.run("up")));
  afterEach(async () => {
    life.cloud.fault = cluster.objects.fault = undefined;
    await cluster.setFaults();
  });

  /** Gives the errors of a command that must change nothing in the state, in Azure or on a node. */
  async function refusalOf(command, ...args) {
    const stateOf = async () =>
      (await life.stack.export()).deployment.resources
        .map((it) => [it.urn, it.id, it.delete, it.pendingReplacement].join())
        .sort();
    const [state, calls] = [await stateOf(), life.cloud.calls.length];
    const result = await life.run(command, ...args);
    assert.deepEqual([result.history, life.cloud.calls.slice(calls), await stateOf()], [[], [], state]);
    return errorsOf(result);
  }

  it("touches nothing for a new region or a skipped version, with no preview, whatever is targeted", async () => {
    life.edit({ azure: { location: "northeurope", tags: { team: "blue" } } });
    assert.match(await refusalOf("up"), /azure\.location: Changing this would destroy the cluster/);
    const group = await life.urnOf("ResourceGroup", "cluster");
    assert.match(await refusalOf("up", "--target", group), /azure\.location\n[^]*without --target/);
    life.edit({ kubernetesVersion: "1.36.3", azure: { location: "westeurope" } });
    assert.match(await refusalOf("up"), /kubernetesVersion: .*cannot skip a minor version/);
    life.edit({ kubernetesVersion: "1.34.3", azure: { tags: null } });
  });

  it("replaces no key, nor the API's address, with or without a preview or a target", async () => {
    const cases = [
      ["up", "--target-replace", "PrivateKey", "cluster-etcd-ca"],
      ["up", "--replace", "PrivateKey", "cluster-service-accounts"],
      ["preview", "--replace", "RandomBytes", "cluster-encryption"],
      ["preview", "--replace", "PublicIPAddress", "cluster-api"],
      ["up", "--replace", "ResourceGroup", "cluster"],
    ];
    for (const [command, flag, type, name] of cases)
      assert.match(await refusalOf(command, flag, await life.urnOf(type, name)), /cannot be replaced/, name);
  });

  it("previews no new add-on with a new Gate, and no new role assignment with a new tag", async () => {
    const result = await life.previewOf(
      { azure: { tags: { team: "blue" } } },
      "--replace",
      await life.urnOf("Gate", "cluster"),
    );
    const replaced = succeeded(result).changes.filter(({ op }) => op === "replace");
    assert.deepEqual(
      replaced.map(({ type }) => type.split(":").at(-1)),
      ["Gate"],
    );
  });

  it("refuses to destroy one master after a rollout", async () => {
    life.edit({ kubelet: { config: { maxPods: 51 } } });
    succeeded(await life.run("up"));
    const master = await life.urnOf("VirtualMachine", "cluster-demo-master-1");
    for (const flags of [[], ["--run-program"]]) {
      const errors = await refusalOf("destroy", "--target", master, "--target-dependents", ...flags);
      assert.match(errors, /destroy a part of the cluster/);
    }
  });

  it("deletes no further machine with --continue-on-error, once a master has failed", async () => {
    await cluster.setFaults({ changeFails: { "demo-master-0": "The kubelet refuses these settings." } });
    life.edit({ kubelet: { config: { maxPods: 52 } }, pools: { lin: { revision: 1 } } });
    const result = await life.run("up", "--continue-on-error");
    assert.match(errorsOf(result), /Stopped before demo-master-1, because a node before it failed/);
    assert.deepEqual(
      result.history,
      ["out", "check-etcd", "change", "back"].map((verb) => `${verb} master-0`),
    );
    life.edit({ kubelet: { config: { maxPods: 51 } }, pools: { lin: { revision: null } } });
  });

  it("rebuilds a master that left etcd but could not be deleted, after a revert", async () => {
    life.edit({ controlPlane: { revision: 1 } });
    life.cloud.fault = refuseVm("delete");
    assert.match(errorsOf(await life.run("up")), /ScopeLocked/);
    assert.equal(cluster.etcdMembers.size, 2);
    life.cloud.fault = undefined;
    life.edit({ controlPlane: { revision: null } });
    const { history } = succeeded(await life.run("up"));
    assert.deepEqual(
      masters.map((name) => storyOf(history, name)),
      ["delete-vm create-vm join ready back", "", ""],
    );
    assert.deepEqual([cluster.etcdMembers.size, leftovers(cluster)], [3, []]);
  });

  it("may be killed where --continue-on-error waits for ever after a blocked drain, with the node back in service", async () => {
    cluster.runPod("database", "demo-lin-0");
    await cluster.setFaults({ guardedPods: ["database"] });
    life.edit({ pools: { lin: { revision: 1 } } });
    const start = cluster.history.length;
    const running = life.run("up", "--continue-on-error");
    await until("the drain to fail", () => cluster.history.slice(start).includes("back demo-lin-0"));
    setTimeout(() => life.stack.kill(), 5000);
    const { text, history } = await running;
    assert.doesNotMatch(
      text,
      /Duration:/,
      "Pulumi has ended by itself, so the manual and the message are out of date.",
    );
    assert.match(text, /disruption budget.*With --continue-on-error, Pulumi now waits for ever/);
    assert.equal(storyOf(history, "lin-0"), "out cordon uncordon back");
    await cluster.setFaults();
    succeeded(await life.stack.run(["cancel", "--yes"]));
    assert.match(storyOf(succeeded(await life.run("up")).history, "lin-0"), /^out cordon evict .* ready back$/);
  });

  it("then has nothing to change", async () => {
    succeeded(await life.run("preview", "--expect-no-changes"));
    assert.doesNotMatch(succeeded(await life.run("refresh")).text, /hybrid-k8s:\w+ .* updated/);
  });

  it("takes a node that a targeted update has added for its own", async () => {
    life.edit({ pools: { lin: { count: 2 } } });
    assert.equal(
      storyOf(succeeded(await life.run("up", "--target", "**::cluster-demo-lin-1")).history, "lin-1"),
      "create-vm join ready",
    );
    assert.deepEqual(succeeded(await life.run("up")).history, []);
  });

  it("finishes a destroy of the component that met a 503 and a refused deletion, and drains nothing", async () => {
    const whole = ["--target", await life.urnOf("AzureCluster", "cluster"), "--target-dependents"];
    cluster.objects.fault = () => 503;
    life.cloud.fault = refuseVm("delete");
    assert.match(errorsOf(await life.run("destroy", ...whole)), /ScopeLocked/);
    life.cloud.fault = cluster.objects.fault = undefined;
    const { history } = succeeded(await life.run("destroy", ...whole));
    assert.deepEqual([history.filter((event) => !event.startsWith("delete-vm")), life.cloud.list()], [[], []]);
  });
});

slow.describe("the real engine, when the API is down on a cluster's second run", function () {
  this.timeout(300_000);
  const life = useLife(platforms.vSphere.describeCluster(small));

  it("boots no master under a new name, and goes on once that is reverted", async () => {
    succeeded(await life.run("up"));
    await life.cluster.setFaults({ unreachable: true });
    life.edit({ name: "other" });
    const result = await life.run("up");
    assert.match(errorsOf(result), /name: Changing this would destroy the cluster.*`pulumi destroy` first/);
    await life.cluster.setFaults();
    life.edit({ name: "demo" });
    assert.deepEqual([result.history, succeeded(await life.run("up")).history], [[], []]);
    assert.equal(readyNodes(life.cluster).length, 4);
  });
});

describe("the real engine, with a node whose join failed halfway", function () {
  this.timeout(300_000);
  const life = useLife(platforms.vSphere.describeCluster({ ...small, controlPlane: { count: 1 } }));

  it("keeps its Member with its secrets encrypted, and can refresh and finish it", async () => {
    await life.cluster.setFaults({ changeFails: { "demo-master-0": "The kubelet refuses these settings." } });
    assert.match(errorsOf(await life.run("up")), /On demo-master-0: The kubelet refuses/);
    const state = await life.stack.export();
    assert.equal(state.deployment.resources.filter(({ initErrors }) => initErrors).length, 1);
    assert.doesNotMatch(JSON.stringify(state), /PRIVATE KEY/);
    await life.cluster.setFaults();
    succeeded(await life.run("refresh"));
    succeeded(await life.run("up"));
    assert.deepEqual([readyNodes(life.cluster).length, leftovers(life.cluster)], [2, []]);
  });
});
