import assert from "node:assert/strict";
import { needsUpdate } from "../../src/lifecycle/update";
import { steps, TestCluster } from "./support";

const setting = { kubelet: { config: { maxPods: 50 } } };
const runtime = { versions: { containerd: "2.1.99" } };

let cluster;
const build = async () => (cluster = await TestCluster.of(["master-0", "lin-0", "lin-1"]));

describe("a change that left its node NotReady", () => {
  beforeEach(build);

  for (const cause of ["PLEG is not healthy", "cni plugin not initialized"]) {
    it(`goes no further however often it is retried, when the kubelet says "${cause}"`, async () => {
      await cluster.breakNode("lin-0", setting, cause);
      for (let retry = 0; retry < 3; retry++) {
        cluster.nextRun();
        await assert.rejects(cluster.up("lin-0", setting), /demo-lin-0 to be Ready.* Fix or revert the description/);
        await assert.rejects(cluster.up("lin-1", setting), /Out of service: demo-lin-0/);
        assert.deepEqual([cluster.story, cluster.outOfService], ["change lin-0", ["lin-0"]]);
      }
    });
  }

  it("is undone by a revert, label and taint included, though Pulumi stored nothing of it", async () => {
    const marksOf = ({ metadata, spec }) => [metadata.labels, spec.taints];
    const before = marksOf(cluster.node("lin-0"));
    await cluster.breakNode("lin-0", {
      pools: { lin: { ...setting, labels: { a: "b" }, taints: ["a=b:NoSchedule"] } },
    });
    const [labels, taints] = marksOf(cluster.node("lin-0"));
    assert.deepEqual([labels.a, taints.length], ["b", 1]);
    cluster.after(10, () => cluster.setFaults());
    await cluster.up("lin-0");
    assert.equal(cluster.story, steps("lin-0", "change ready back"));
    assert.deepEqual([marksOf(cluster.node("lin-0")), cluster.leftovers], [before, []]);
    assert.equal(await needsUpdate(cluster.nextRun(), cluster.member("lin-0"), cluster.member("lin-0")), false);
  });

  it("is undone by a revert even if the node has turned Ready meanwhile", async () => {
    await cluster.breakNode("lin-0", setting);
    await cluster.setFaults();
    await cluster.up("lin-0");
    assert.equal(cluster.story, steps("lin-0", "ready change back"));
  });

  it("keeps the node out of service when the revert is rolled back", async () => {
    await cluster.breakNode("lin-0", setting);
    await cluster.setFaults({ changeFails: { "demo-lin-0": "The disk is full." } });
    await assert.rejects(cluster.up("lin-0"), /The disk is full/);
    assert.deepEqual(cluster.outOfService, ["lin-0"]);
  });
});

describe("a change of a node that waits for the user's CNI", () => {
  it("does not wait for it to be Ready", async () => {
    await build();
    await cluster.setFaults({ neverReady: { "demo-lin-0": "cni plugin not initialized" } });
    await cluster.up("lin-0", setting);
    assert.equal(cluster.story, steps("lin-0", "out change back"));
  });
});

describe("a change whose task times out", () => {
  beforeEach(async () => {
    await build();
    await cluster.setFaults({ slowTasks: ["demo-lin-0"] });
    await assert.rejects(cluster.change("lin-0", runtime), /after 30 s of waiting for the task "change"/);
  });

  it("keeps its node cordoned and out of service, since the task may run on", () => {
    assert.deepEqual([cluster.story, cluster.outOfService], [steps("lin-0", "out cordon change"), ["lin-0"]]);
  });

  for (const [what, edit] of Object.entries({ retry: runtime, revert: {} })) {
    it(`is settled by a ${what}`, async () => {
      await cluster.setFaults();
      cluster.nextRun();
      await cluster.up("lin-0", edit);
      assert.deepEqual([cluster.story, cluster.leftovers], [steps("lin-0", "change uncordon back"), []]);
    });
  }
});

describe("a change that is killed", () => {
  it("is undone by a revert, whichever request was its last", async () => {
    const edit = { ...runtime, pools: { lin: { labels: { a: "b" } } } };
    const build = async () => (cluster = await TestCluster.of(["master-0", "lin-0"]));
    await (await build()).change("lin-0", edit);
    const requests = cluster.api.calls.length;
    for (let last = 0; last < requests; last++) {
      await build();
      await cluster.killed(
        () => cluster.api.calls.length === last,
        () => cluster.change("lin-0", edit),
      );
      const wasSent = cluster.tasks.length > 0;
      cluster.nextRun();
      await cluster.up("lin-0");
      const found = [cluster.leftovers, cluster.node("lin-0").metadata.labels.a, !wasSent || cluster.tasks.length > 0];
      assert.deepEqual(found, [[], undefined, true], `Killed after ${last} requests.`);
    }
  });
});

describe("an update that targets one node, and so asks no Ledger", () => {
  const at = (kubernetesVersion) => ({ kubernetesVersion });
  beforeEach(build);

  for (const [what, name, version, reason] of [
    ["lets no agent skip a minor version", "lin-0", "1.35.0", /it runs 1\.33\.4, and cannot skip a minor version/],
    ["lets no master skip one", "master-0", "1.35.0", /it runs 1\.33\.4, and cannot skip a minor version/],
    ["lets no agent pass its masters", "lin-0", "1.34.3", /demo-master-0 runs 1\.33\.4, and must be upgraded first/],
    ["downgrades no node", "lin-0", "1.33.1", /it runs 1\.33\.4, and Kubernetes cannot be downgraded/],
  ]) {
    it(`${what}, and touches nothing`, async () => {
      await assert.rejects(cluster.up(name, at(version)), reason);
      assert.deepEqual(cluster.writes, []);
    });
  }

  it("lets no new agent join ahead of its masters", async () => {
    await assert.rejects(cluster.add(cluster.member("win-0", at("1.34.3"))), /must be upgraded first/);
    assert.deepEqual([cluster.node("win-0"), cluster.leftovers], [undefined, []]);
  });
});
