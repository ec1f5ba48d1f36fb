import assert from "node:assert/strict";
import { removeMember } from "../../src/lifecycle/leave";
import { needsUpdate } from "../../src/lifecycle/update";
import { masters, pace, steps, TestCluster } from "./support";

const setting = { kubelet: { config: { maxPods: 50 } } };
const old = { recorded: undefined };

describe("a Member that the first release stored", () => {
  let cluster;
  beforeEach(async () => {
    cluster = await TestCluster.of([...masters, "lin-0"]);
    cluster.forgetRecords();
  });

  it("gets its record in one update, with no Job and no Lease", async () => {
    const member = cluster.member("lin-0");
    assert.equal(await needsUpdate(cluster.nextRun(), member, member), true);
    await cluster.up("lin-0", {}, old);
    assert.equal(cluster.story, "");
    assert.equal(await needsUpdate(cluster.nextRun(), member, member), false);
  });

  it("takes an edit in that same update", async () => {
    await cluster.up("lin-0", setting, old);
    assert.equal(cluster.story, steps("lin-0", "out change back"));
  });

  describe("whose failed change left it its Leases", () => {
    it("is sent its settings again, and then put back", async () => {
      await cluster.takeOut("demo-lin-0", "lin");
      await cluster.up("lin-0", {}, old);
      assert.deepEqual([cluster.story, cluster.leftovers], [steps("lin-0", "out change back"), []]);
    });

    it("stays out of service while it is not Ready", async () => {
      await cluster.takeOut("demo-lin-0", "lin");
      await cluster.setFaults({ neverReady: { "demo-lin-0": "PLEG is not healthy" } });
      await assert.rejects(cluster.up("lin-0", {}, old), /demo-lin-0 to be Ready/);
      assert.deepEqual(cluster.outOfService, ["lin-0"]);
    });

    it("stays out of service when the next change fails before its Job", async () => {
      await cluster.takeOut("demo-lin-0", "lin");
      cluster.runPod("database", "demo-lin-0");
      await cluster.setFaults({ neverReady: { "demo-lin-0": "PLEG is not healthy" }, guardedPods: ["database"] });
      await assert.rejects(cluster.up("lin-0", { versions: { containerd: "2.1.99" } }, old), /disruption budget/);
      assert.deepEqual(cluster.outOfService, ["lin-0"]);
    });
  });

  it("leaves as any other does in an update", async () => {
    cluster.runPod("database", "demo-lin-0");
    await cluster.setFaults({ guardedPods: ["database"] });
    await assert.rejects(removeMember(cluster.context, cluster.member("lin-0", {}, old)), /disruption budget/);
    assert.equal(cluster.story, steps("lin-0", "out cordon uncordon back"));
  });

  describe("in a destroy, which may be a full or a targeted one", () => {
    const destroy = (name, more = {}) =>
      removeMember(cluster.nextDestroy(), cluster.member(name, {}, { ...old, ...more }));

    it("is drained, and leaves etcd in order", async () => {
      cluster.runPod("dns", "demo-master-2");
      await destroy("master-2");
      assert.equal(cluster.story, steps("master-2", "cordon evict remove-etcd-member delete-node"));
    });

    it("waits a minute at most for a blocked drain, and does not fail", async () => {
      cluster.runPod("database", "demo-lin-0");
      await cluster.setFaults({ guardedPods: ["database"] });
      await destroy("lin-0", { pace: { ...pace, drainSeconds: 600 } });
      assert.deepEqual(
        [cluster.story, Math.round(cluster.clock.elapsedSeconds())],
        [steps("lin-0", "cordon delete-node"), 60],
      );
    });

    it("goes untouched as the last master", async () => {
      for (const name of masters.toReversed()) await destroy(name);
      assert.deepEqual([cluster.writes, [...cluster.etcdMembers]], [[], ["demo-master-0"]]);
    });

    it("goes at once when the API does not answer", async () => {
      await cluster.setFaults({ unreachable: true });
      await destroy("master-2");
      assert.equal(cluster.clock.elapsedSeconds(), 0);
    });
  });
});
