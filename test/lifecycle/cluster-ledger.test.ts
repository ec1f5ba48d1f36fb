import assert from "node:assert/strict";
import { takeLeases } from "../../src/kube/leases";
import { checkClusterLedger } from "../../src/lifecycle/cluster-ledger";
import { apiOf } from "../../src/lifecycle/context";
import { removeMember } from "../../src/lifecycle/leave";
import { recoverNodes } from "../../src/lifecycle/ledger-record";
import { compareMember } from "../../src/lifecycle/update";
import { linesOf, TestCluster } from "./support";

const nodes = { "master-0": { boot: "first" }, "lin-0": {} };

describe("a cluster's Ledger", () => {
  let cluster, first;
  const check = (stored, wanted = nodes, patch = {}) =>
    checkClusterLedger(cluster.nextRun(), stored, cluster.ledgerInputs(wanted, patch));
  const refusalsOf = async (wanted, patch) => linesOf(await check(first, wanted, patch));
  async function build() {
    cluster.installOwnCni();
    for (const name of Object.keys(nodes)) await cluster.add(cluster.member(name));
  }
  beforeEach(async () => {
    cluster = new TestCluster();
    first = (await check(undefined, nodes, { run: "run-1" })).record;
  });

  it("lets the first run found the cluster, and asks nothing of it", () => {
    assert.deepEqual([first.founded, first.foundingRun, first.roster, cluster.api.calls], [false, "run-1", [], []]);
  });

  it("lets a later run found it, and correct anything, while it has never answered", async () => {
    const { record, problems } = await check(first, nodes, {
      run: "run-2",
      fixed: { "network.podCidr": "10.1.0.0/16" },
    });
    assert.deepEqual([record.founded, record.foundingRun, problems], [false, "run-2", []]);
  });

  describe("of a cluster that runs", () => {
    beforeEach(build);

    it("lets no later run found it, even one that cannot reach it", async () => {
      const { record } = await check(first);
      await cluster.setFaults({ unreachable: true });
      for (const { founded, foundingRun, roster } of [record, (await check(record)).record])
        assert.deepEqual([founded, foundingRun, roster], [true, "run-1", ["demo-master-0", "demo-lin-0"]]);
    });

    it("sets up again only the nodes that have not joined", async () => {
      const wanted = { "master-0": { boot: "second" }, "lin-0": {}, "lin-1": {}, "win-0": { boot: "second" } };
      const { record } = await check(first, wanted, { run: "run-2" });
      assert.deepEqual(Object.values(record.boots), ["first", "run-1", "run-2", "second"]);
      assert.deepEqual(record.roster, ["demo-master-0", "demo-lin-0"]);
    });

    it("refuses to replace a lone master, to change the pod range and to skip a minor version, all at once", async () => {
      const patch = { kubernetesVersion: "1.35.0", fixed: { "network.podCidr": "10.200.0.0/16" } };
      const refusals = await refusalsOf({ ...nodes, "master-0": { generation: "b" } }, patch);
      assert.match(refusals, /controlPlane: This would replace demo-master-0, the only master/);
      assert.match(refusals, /network\.podCidr: Changing this would destroy the cluster/);
      assert.match(refusals, /kubernetesVersion: Nodes run 1\.33\.4, and an upgrade cannot skip a minor version/);
    });

    it("refuses a downgrade and a new certificate authority", async () => {
      const refusals = await refusalsOf(nodes, { kubernetesVersion: "1.33.1", caCertificate: "another" });
      assert.match(refusals, /kubernetesVersion: The cluster runs 1\.33\.4, and Kubernetes cannot be downgraded/);
      assert.match(refusals, /ca: A new certificate authority/);
    });

    it("judges an upgrade by the versions that its nodes run, and not by the one that it stored", async () => {
      const { record, problems } = await check(first, nodes, { kubernetesVersion: "1.34.3" });
      assert.deepEqual(problems, []);
      assert.match(linesOf(await check(record, nodes, { kubernetesVersion: "1.35.0" })), /Nodes run 1\.33\.4/);
      assert.equal(linesOf(await check(record)), "");
    });

    it("refuses the name of a Node that it did not build", async () => {
      cluster.patchNode("more-0", { spec: {}, status: {} });
      assert.match(
        await refusalsOf({ ...nodes, "more-0": {} }),
        /^pools\.more\.namePrefix: The cluster already has a node named demo-more-0/,
      );
    });

    it("takes back a node whose removal failed, and forgets one that has left", async () => {
      const { record } = await check(first, { "master-0": {} });
      assert.equal(linesOf(await check(record)), "");
      cluster.objects.delete({ resource: "nodes", name: "demo-lin-0" });
      assert.deepEqual(
        [record.leaving, (await check(record, { "master-0": {} })).record.leaving],
        [["demo-lin-0"], []],
      );
    });

    it("lets no node be changed or removed when the very next run cannot reach it", async () => {
      await cluster.setFaults({ unreachable: true });
      await check(first);
      const [stored, refusal] = [
        cluster.member("lin-0"),
        /demo-lin-0 is left as it is, because https:\S+ did not answer/,
      ];
      const compare = (wanted) => compareMember(cluster.context, stored, wanted, { isRebuilt: false });
      assert.equal(compare(stored), "none");
      assert.throws(() => compare({ ...stored, windowsPassword: "new" }), refusal);
      await assert.rejects(removeMember(cluster.context, stored), refusal);
    });

    it("does not trust what such a run stored, once the cluster answers again", async () => {
      const [wanted, patch] = [
        { ...nodes, "master-0": { boot: "second" } },
        { fixed: { "network.podCidr": "10.1.0.0/16" } },
      ];
      await cluster.setFaults({ unreachable: true });
      const blind = (await check(first, wanted, patch)).record;
      await cluster.setFaults();
      const verdict = await check(blind, wanted, patch);
      assert.match(linesOf(verdict), /network\.podCidr: .* Restore 10\.244\.0\.0\/16/);
      assert.deepEqual([verdict.record.boots["demo-master-0"], verdict.record.foundingRun], ["first", "run-1"]);
    });

    it("puts back its own nodes that a killed run left out of service, once they are Ready", async () => {
      const { record } = await check(first);
      for (const name of ["demo-lin-0", "other-0"])
        await takeLeases(apiOf(cluster.context, cluster.access), { name, pool: name }, { pool: 1, cluster: 2 }, 1);
      await cluster.setFaults({ neverReady: { "demo-lin-0": "PLEG is not healthy" } });
      await recoverNodes(cluster.context, record, record);
      await cluster.setFaults();
      await recoverNodes(cluster.context, record, record);
      assert.equal(cluster.story, "out lin-0, out other-0, ready lin-0, back lin-0");
    });
  });
});
