import assert from "node:assert/strict";
import { announce, deallocate, deleteNode, restart, SHUTDOWN, withdrawNotice } from "../../rig/cluster/evictions";
import { drain, uncordon } from "../../src/kube/drain";
import { apiOf } from "../../src/lifecycle/context";
import { removeMember } from "../../src/lifecycle/leave";
import { nextRecord } from "../../src/lifecycle/ledger-record";
import { complete, mustWaitAgain } from "../../src/lifecycle/readiness";
import { checkSkew } from "../../src/lifecycle/skew";
import { readSurvey, versionsOf } from "../../src/lifecycle/survey";
import { approveReplacement, needsUpdate, updateMember } from "../../src/lifecycle/update";
import { patched } from "../helpers/clusters";
import { pace, TestCluster } from "./support";

const spot = { pools: { lin: { spot: true } } };
const withPods = (maxPods) => patched(spot, { kubelet: { config: { maxPods } } });
const [first, second] = ["demo-lin-0", "demo-lin-1"];
const HOLD = "hybrid-k8s/missed-changes";

describe("an evicted node", () => {
  let cluster, state;
  const taints = (name = "lin-0") => (cluster.node(name).spec.taints ?? []).map(({ key }) => key);
  const api = () => apiOf(cluster.context, cluster.access);
  const readiness = () => ({
    access: cluster.access,
    machines: { [first]: "", [second]: "" },
    hasCni: true,
    seconds: 60,
  });
  const maxPodsOf = (name) => cluster.machines.get(name).maxPods;

  /** As Pulumi does, it stores what a Member was given once its update has returned. */
  async function update(name, edit) {
    const [stored, wanted] = [cluster.member(name, state[name]), cluster.member(name, edit)];
    if (await needsUpdate(cluster.context, stored, wanted)) await updateMember(cluster.context, stored, wanted);
    state[name] = edit;
  }
  async function up(edit) {
    cluster.nextRun();
    cluster.logged.length = 0;
    for (const name of ["lin-0", "lin-1"]) await update(name, edit);
    await complete(cluster.context, readiness());
  }
  async function build(edit) {
    cluster = await TestCluster.of(["master-0", "lin-0", "lin-1"], edit);
    state = { "lin-0": edit, "lin-1": edit };
  }
  beforeEach(() => build(spot));

  for (const [how, signs] of Object.entries({
    "its own notice": { controller: false },
    "the cloud controller's taint": { notice: false },
  })) {
    it(`holds up no rollout, and takes no pod until it has its changes, when known by ${how}`, async () => {
      await deallocate(cluster, first, signs);
      await up(withPods(50));
      assert.deepEqual([maxPodsOf(second), cluster.outOfService], [50, []]);
      assert.ok(cluster.clock.elapsedSeconds() < 30);
      assert.match(cluster.statuses.findLast(({ line }) => line.startsWith(first)).line, /Skipped.*evicted/);
      assert.match(cluster.logged.join(), /demo-lin-0 is out of service.*changes that it missed. Start its VM and run/);

      await restart(cluster, first);
      assert.deepEqual(taints(), [HOLD]);
      await up(withPods(50));
      assert.deepEqual([maxPodsOf(first), taints(), cluster.leftovers, cluster.logged], [50, [], [], []]);
    });
  }

  it("is named by an `up` that has nothing to change, and returns by itself", async () => {
    await deallocate(cluster, first);
    const member = cluster.member("lin-0", spot);
    assert.equal(await needsUpdate(cluster.context, member, member), false);
    assert.equal(await mustWaitAgain(cluster.context, readiness(), readiness()), false);
    assert.deepEqual(cluster.logged, [
      "demo-lin-0 is out of service. It was evicted. Start its VM, and it returns to service by itself.",
    ]);
    await restart(cluster, first);
    assert.deepEqual([taints(), cluster.leftovers], [[], []]);
  });

  it("is not named by the `up` that has brought it up to date", async () => {
    await deallocate(cluster, first);
    await up(withPods(50));
    await restart(cluster, first);
    cluster.nextRun();
    cluster.logged.length = 0;
    await update("lin-0", withPods(50));
    assert.equal(await mustWaitAgain(cluster.context, readiness(), readiness()), false);
    assert.deepEqual(cluster.logged, []);
  });

  it("needs no second update while it is away, and is let go when the change is reverted", async () => {
    await deallocate(cluster, first);
    await up(withPods(50));
    await up(withPods(50));
    assert.deepEqual(cluster.writes, []);
    await up(spot);
    assert.deepEqual([taints(), cluster.node("lin-0").spec.unschedulable], [[SHUTDOWN.key], true]);
  });

  it("gets new labels at once, where its kubelet needs no change", async () => {
    await deallocate(cluster, first);
    await up(patched(spot, { pools: { lin: { labels: { "node-role.kubernetes.io/batch": "" } } } }));
    assert.ok("node-role.kubernetes.io/batch" in cluster.node("lin-0").metadata.labels);
    assert.deepEqual(taints(), [SHUTDOWN.key]);
  });

  it("ends the wait for its task when it is evicted midway, and leaves no Lease or Job", async () => {
    await cluster.setFaults({ slowTasks: [first] });
    cluster.after(5, () => deallocate(cluster, first, { notice: false }));
    await up(withPods(50));
    assert.ok(cluster.clock.elapsedSeconds() < pace.changeSeconds);
    assert.deepEqual([maxPodsOf(second), taints(), cluster.leftovers], [50, [SHUTDOWN.key, HOLD], []]);
  });

  it("gives up the Leases of a killed run to a node of another stack", async () => {
    await cluster.takeOut(first, "lin");
    await deallocate(cluster, first);
    await update("lin-1", withPods(50));
    assert.deepEqual([maxPodsOf(second), cluster.outOfService, taints()], [50, [], [SHUTDOWN.key, HOLD]]);
  });

  it("keeps them for its successor while this run replaces it", async () => {
    await cluster.takeOut(first, "lin");
    await deallocate(cluster, first);
    await approveReplacement(cluster.context, cluster.member("lin-0", spot));
    await assert.rejects(update("lin-1", withPods(50)), /Out of service: demo-lin-0/);
  });

  it("stays held when the change that it missed is refused", async () => {
    await deallocate(cluster, first);
    await up(withPods(50));
    await restart(cluster, first);
    await cluster.setFaults({ refusedMaxPods: 50 });
    await assert.rejects(up(withPods(50)), /refuses these settings/);
    assert.deepEqual(taints(), [HOLD]);
  });

  it("is drained and upgraded when it is back, and holds up no later version meanwhile", async () => {
    const upgraded = patched(spot, { kubernetesVersion: "1.34.3" });
    await deallocate(cluster, first);
    await updateMember(cluster.context, cluster.member("master-0", spot), cluster.member("master-0", upgraded));
    await up(upgraded);
    assert.deepEqual(versionsOf(await readSurvey(api()), [first, second]), ["1.34.3"]);
    const founding = { outline: JSON.stringify({ fixed: {}, nodes: { [first]: {}, [second]: {} } }) };
    cluster.objects.put({ resource: "configmaps", namespace: "hybrid-k8s", name: "founded-as" }, { data: founding });
    const later = patched(spot, { kubernetesVersion: "1.35.4" });
    const next = cluster.member("master-0", later);
    await checkSkew({ ...next, api: api() }, cluster.node("master-0"));

    await restart(cluster, first);
    const skipping = updateMember(cluster.context, cluster.member("lin-0", upgraded), cluster.member("lin-0", later));
    await assert.rejects(skipping, /while it was evicted.*raising pools\.lin\.nodes\.0\.revision/);
    cluster.runPod("web", first);
    await up(upgraded);
    assert.match(cluster.story, /evict lin-0, change lin-0/);
    assert.deepEqual([cluster.machines.get(first).version, taints(), cluster.leftovers], ["1.34.3", [], []]);
  });

  it("blocks nothing when its VM and Node are gone, and is not set up again", async () => {
    const ledger = async (old) =>
      nextRecord(old, cluster.ledgerInputs({ "master-0": {}, "lin-0": {} }), await readSurvey(api()));
    const before = await ledger(await ledger(undefined));
    await cluster.stop(first);
    deleteNode(cluster, first);
    await up(withPods(50));
    assert.equal(maxPodsOf(second), 50);
    assert.match(cluster.logged.join(), /demo-lin-0 .*`pulumi refresh` and `pulumi up`/);
    assert.equal((await ledger(before)).boots[first], before.boots[first]);
  });

  it("is removed without being started", async () => {
    cluster.runPod("web", first);
    await deallocate(cluster, first, { notice: false });
    await removeMember(cluster.context, cluster.member("lin-0", spot));
    assert.deepEqual([cluster.node("lin-0"), cluster.leftovers], [undefined, []]);
  });

  it("is known as one in the update that first gives it its label, with or without a record", async () => {
    for (const hasRecord of [true, false]) {
      await build({});
      if (!hasRecord) cluster.forgetRecords();
      await deallocate(cluster, first, { notice: false });
      await up(spot);
      await restart(cluster, first);
      await up(spot);
      assert.equal(cluster.node("lin-0").metadata.labels["kubernetes.azure.com/scalesetpriority"], "spot");
      assert.match(cluster.story, /change lin-0/);
    }
  });

  describe("is told from", () => {
    it("a spot node that a change has broken", async () => {
      await cluster.setFaults({ breakingMaxPods: 50 });
      for (let tries = 0; tries < 2; tries++) await assert.rejects(up(withPods(50)), /demo-lin-0 to be Ready/);
      await assert.rejects(update("lin-1", withPods(50)), /Out of service: demo-lin-0/);
    });

    it("one whose kubelet a change has ended, though an earlier eviction left its marks", async () => {
      await deallocate(cluster, first);
      await cluster.setFaults({ neverReady: { [first]: "PLEG is not healthy" }, slowTasks: [first] });
      await restart(cluster, first, { script: false });
      assert.deepEqual(taints(), [SHUTDOWN.key]);
      cluster.after(5, () => cluster.setPower(first, false));
      await assert.rejects(up(withPods(50)), /Gave up .* on demo-lin-0/);
      assert.deepEqual(cluster.outOfService, ["lin-0"]);
    });

    it("one that never joined", async () => {
      const member = cluster.member("lin-2", patched(spot, { pools: { lin: { count: 3 } } }));
      await assert.rejects(cluster.enter(member), /demo-lin-2 to join/);
      const inputs = { ...readiness(), machines: { "demo-lin-2": "" } };
      await assert.rejects(complete(cluster.context, inputs), /demo-lin-2 is not Ready/);
    });

    it("a regular node that is off, or says that it is evicted", async () => {
      await build({});
      await deallocate(cluster, first);
      await assert.rejects(complete(cluster.context, readiness()), /demo-lin-0 is not Ready/);
      await assert.rejects(up({ kubelet: { config: { maxPods: 50 } } }), /the kubelet of demo-lin-0/);
    });
  });

  describe("shares its cordon with a rollout:", () => {
    const isCordoned = () => cluster.node("lin-0").spec.unschedulable;

    it("a cancelled eviction does not lift that of a drain", async () => {
      announce(cluster, first);
      await drain(api(), first, 10, { detach: false });
      withdrawNotice(cluster, first);
      assert.equal(isCordoned(), true);
    });

    it("the end of a change leaves it to a node that is being evicted", async () => {
      await drain(api(), first, 10, { detach: false });
      announce(cluster, first);
      await uncordon(api(), first);
      assert.equal(isCordoned(), true);
      withdrawNotice(cluster, first);
      assert.equal(isCordoned(), false);
    });

    it("`up` lifts the one that a node has failed to lift after it started", async () => {
      await deallocate(cluster, first);
      await restart(cluster, first, { script: false });
      await up(spot);
      assert.deepEqual([isCordoned(), cluster.logged], [false, []]);
    });
  });
});
