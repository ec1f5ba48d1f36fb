import assert from "node:assert/strict";
import { checkClusterLedger, updateClusterLedger } from "../../src/lifecycle/cluster-ledger";
import { announce, hasLedgerChanged } from "../../src/lifecycle/ledger-record";
import { removeMember } from "../../src/lifecycle/leave";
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

describe("a destroy that targets a node", () => {
  it("drains it, and takes a master out of etcd but never the last one", async () => {
    const cluster = await TestCluster.of(["master-0", "master-1"]);
    const destroy = (name) => removeMember(cluster.nextDestroy(), cluster.member(name));
    cluster.runPod("dns", "demo-master-1");
    await destroy("master-1");
    assert.equal(cluster.story, steps("master-1", "out check-etcd cordon evict remove-etcd-member delete-node back"));
    await assert.rejects(destroy("master-0"), /demo-master-0 is the last master/);
  });

  it("is refused while the API does not answer", async () => {
    const cluster = await TestCluster.of(["master-0", "lin-0"]);
    await cluster.setFaults({ unreachable: true });
    await assert.rejects(removeMember(cluster.nextDestroy(), cluster.member("lin-0")), /Cannot reach/);
  });
});

describe("a master that has left, but whose machine could not be deleted", () => {
  const nodes = Object.fromEntries(masters.map((name) => [name, {}]));
  let cluster, before;
  const check = async (stored) =>
    (await checkClusterLedger(cluster.nextRun(), stored, cluster.ledgerInputs(nodes))).record;
  beforeEach(async () => {
    cluster = new TestCluster();
    cluster.installOwnCni();
    const first = await check(undefined);
    for (const name of masters) await cluster.add(cluster.member(name));
    before = await check(first);
    await remove(cluster, "master-2");
  });

  it("is rebuilt first when the edit is reverted, and only once", async () => {
    const reverted = await check(before);
    assert.deepEqual([before.rebuilds, Object.keys(reverted.rebuilds)], [{}, ["demo-master-2"]]);
    assert.deepEqual([reverted.mending, hasLedgerChanged(before, reverted)], [["demo-master-2"], true]);
    await cluster.add(cluster.member("master-2", {}, { machineId: "b" }));
    assert.deepEqual([cluster.etcdMembers.size, cluster.leftovers], [3, []]);
    const { rebuilds, mending } = await check(reverted);
    assert.deepEqual([rebuilds, mending], [reverted.rebuilds, []]);
  });

  it("is rebuilt again if its successor leaves too", async () => {
    const reverted = await check(before);
    await cluster.add(cluster.member("master-2", {}, { machineId: "b" }));
    await remove(cluster, "master-2", { machineId: "b" });
    assert.notDeepEqual((await check(reverted)).rebuilds, reverted.rebuilds);
  });

  it("is neither joined nor changed by a targeted update, which says how to go on", async () => {
    const advice = /has left the cluster, and cannot join again\. `pulumi up` without --target rebuilds it/;
    cluster.nextRun();
    await assert.rejects(cluster.enter(cluster.member("master-2")), advice);
    await assert.rejects(cluster.up("master-2"), advice);
    assert.deepEqual(cluster.writes, []);
  });

  it("needs nothing more when its removal is tried again", async () => {
    cluster.nextRun();
    await remove(cluster, "master-2");
    assert.equal(cluster.story, "");
  });

  it("is drained before it is rebuilt, if it has restarted and registered again", async () => {
    cluster.patchNode("master-2", { spec: {}, status: {} });
    cluster.runPod("web", "demo-master-2");
    const reverted = await check(before);
    await updateClusterLedger(cluster.context, before, reverted);
    assert.match(cluster.story, /cordon master-2, evict master-2$/);
  });
});
