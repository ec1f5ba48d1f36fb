import assert from "node:assert/strict";
import { announce } from "../../src/lifecycle/ledger-record";
import { removeMember } from "../../src/lifecycle/leave";
import { beginTeardown, isTeardown, markCompleted } from "../../src/lifecycle/teardown";
import { apiOf } from "../../src/lifecycle/context";
import { masters, steps, TestCluster } from "./support";

/** Removes a node in an update whose description no longer has it. */
function remove(cluster, name, { patch = {}, ...more } = {}) {
  const member = cluster.member(name, {}, more);
  announce(cluster.context, member.access, cluster.ledgerInputs({}, { access: member.access, ...patch }));
  return removeMember(cluster.context, member);
}

describe("an agent's removal", () => {
  let cluster;
  beforeEach(async () => {
    cluster = await TestCluster.of(["master-0", "lin-0"]);
    cluster.runPod("database", "demo-lin-0");
  });

  it("drains it before its Node goes", async () => {
    await remove(cluster, "lin-0");
    assert.deepEqual([cluster.story, cluster.leftovers], [steps("lin-0", "out cordon evict delete-node back"), []]);
  });

  it("names the pod that blocks the drain within the description's present limit, and keeps the node in service", async () => {
    await cluster.setFaults({ guardedPods: ["database"] });
    const removal = remove(cluster, "lin-0", { patch: { pace: { drainSeconds: 7 } } });
    await assert.rejects(removal, /after 7 s.* A disruption budget does not let the pod default\/database go/);
    assert.equal(cluster.story, steps("lin-0", "out cordon uncordon back"));
  });

  it("waits for its volumes to detach", async () => {
    cluster.patchNode("lin-0", { status: { volumesAttached: [{ name: "disk-1" }] } });
    await assert.rejects(remove(cluster, "lin-0"), /disk-1 is still attached/);
  });

  it("does not wait for the pods of a dead node", async () => {
    await cluster.stop("demo-lin-0");
    await remove(cluster, "lin-0");
    assert.equal(cluster.story, steps("lin-0", "delete-vm out cordon delete-node back"));
  });

  it("leaves alone the Node of another machine", async () => {
    await remove(cluster, "lin-0", { machineId: "an-earlier-one" });
    assert.equal(cluster.story, "");
  });

  it("uses the run's credentials, since the stored ones may have expired", async () => {
    const tokens = new Set();
    const context = { ...cluster.context, connect: ({ token }) => (tokens.add(token), cluster.api) };
    announce(context, cluster.access, cluster.ledgerInputs({}, { access: { token: "new" } }));
    await removeMember(context, cluster.member("lin-0", {}, { access: { ...cluster.access, token: "old" } }));
    assert.deepEqual([...tokens], ["new"]);
  });

  it("fails soon in a node pool whose cluster does not answer, until the user says that it is gone", async () => {
    const access = { ...cluster.access, nodePool: "more" };
    await cluster.setFaults({ unreachable: true });
    await assert.rejects(remove(cluster, "lin-0", { access }), /after 30 s.* set HYBRID_K8S_CLUSTER_IS_GONE=true/);
    cluster.nextRun({ HYBRID_K8S_CLUSTER_IS_GONE: "true" });
    await remove(cluster, "lin-0", { access });
  });
});

describe("a master's removal", () => {
  let cluster;
  beforeEach(async () => (cluster = await TestCluster.of(masters)));

  it("checks etcd, drains, and has another master remove its member before its Node goes", async () => {
    await remove(cluster, "master-0");
    assert.equal(cluster.story, steps("master-0", "out check-etcd cordon remove-etcd-member delete-node back"));
    assert.deepEqual(
      cluster.tasks.map(({ node }) => node),
      ["demo-master-1", "demo-master-1"],
    );
    assert.deepEqual([...cluster.etcdMembers], ["demo-master-1", "demo-master-2"]);
  });

  it("is refused for the last master", async () => {
    for (const name of ["master-2", "master-1"]) await remove(cluster, name);
    await assert.rejects(remove(cluster, "master-0"), /demo-master-0 is the last master/);
    assert.deepEqual([[...cluster.etcdMembers], cluster.leftovers], [["demo-master-0"], []]);
  });

  it("is refused while another master is down", async () => {
    await cluster.stop("demo-master-1");
    await assert.rejects(
      remove(cluster, "master-2"),
      /demo-master-1 is not Ready.* cannot spare demo-master-2 as well/,
    );
    assert.equal(cluster.story, "delete-vm master-1, out master-2, back master-2");
  });

  it("waits for a master that is restarting", async () => {
    await cluster.setFaults({ neverReady: { "demo-master-1": "It is starting." } });
    cluster.after(60, () => cluster.setFaults());
    await remove(cluster, "master-2");
    assert.match(cluster.story, /^out master-2, ready master-1, check-etcd master-2/);
  });

  it("is refused when etcd has an unhealthy member that no Node shows", async () => {
    cluster.etcdMembers.add("ghost");
    await assert.rejects(remove(cluster, "master-2"), /On demo-master-0: The etcd member ghost is not healthy/);
    assert.equal(cluster.story, steps("master-2", "out check-etcd back"));
  });

  it("stays in etcd, and goes back into service, when its drain is blocked", async () => {
    cluster.runPod("dns", "demo-master-2");
    await cluster.setFaults({ guardedPods: ["dns"] });
    await assert.rejects(remove(cluster, "master-2"), /disruption budget/);
    assert.deepEqual(
      [cluster.story, cluster.etcdMembers.size],
      [steps("master-2", "out check-etcd cordon uncordon back"), 3],
    );
  });
});

describe("the end of a cluster", () => {
  let cluster, pool;
  const isEnd = (access = cluster.access) => isTeardown(cluster.context, access);
  const complete = () => markCompleted(apiOf(cluster.context, cluster.access));
  beforeEach(async () => {
    cluster = await TestCluster.of(["master-0"]);
    pool = { ...cluster.access, nodePool: "more" };
  });

  it("drains nothing, not even in the next run if a destroy was cut short", async () => {
    await complete();
    assert.equal(await isEnd(), false);
    await beginTeardown(cluster.context, cluster.access);
    await removeMember(cluster.context, cluster.member("master-0"));
    assert.equal(cluster.story, "");
    await removeMember(cluster.nextRun(), cluster.member("master-0"));
    assert.equal(cluster.story, "");
  });

  it("can be that of a dead cluster", async () => {
    await complete();
    await cluster.setFaults({ unreachable: true });
    await beginTeardown(cluster.context, cluster.access);
    assert.equal(await isEnd(), true);
  });

  it("can be that of a half-built cluster, but not in an update", async () => {
    assert.equal(await isEnd(), true);
    announce(cluster.context, cluster.access, cluster.ledgerInputs({}));
    assert.equal(await isEnd(), false);
  });

  it("is that of the node pools in its program, and of no other cluster's", async () => {
    assert.equal(await isEnd(pool), false);
    await beginTeardown(cluster.context, cluster.access);
    assert.deepEqual([await isEnd(pool), await isEnd({ ...pool, caCertificate: "another" })], [true, false]);
  });
});
