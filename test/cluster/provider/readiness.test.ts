import assert from "node:assert/strict";
import { unknownValue } from "../../../rig/providers/provider";
import { createProviders } from "../../../src/cluster/provider";
import { TestCluster } from "../../lifecycle/support";

describe("the providers of the Gate and of Readiness", () => {
  let cluster, providers, inputs;
  beforeEach(async () => {
    cluster = await TestCluster.of(["master-0"]);
    providers = createProviders(cluster.context);
    inputs = {
      access: cluster.access,
      machines: { "demo-master-0": "a" },
      settings: "first",
      hasCni: true,
      seconds: 9,
    };
  });

  it("open the Gate again for another address, but not for a renewed certificate", async () => {
    const { outs } = await providers.gate.create(inputs);
    const changes = async (more) =>
      (await providers.gate.diff("gate", outs, { access: { ...cluster.access, ...more } })).changes;
    assert.deepEqual(outs, { server: "https://192.0.2.5:6443" });
    assert.deepEqual(
      [await changes({ clientKey: "new" }), await changes({ server: "https://192.0.2.6" })],
      [false, true],
    );
  });

  for (const name of ["readiness", "poolReadiness"]) {
    it(`make ${name} wait again for new machines or settings, or for anything unknown`, async () => {
      const { outs } = await providers[name].create(inputs);
      const edits = [{}, { seconds: 1 }, { machines: {} }, { settings: "second" }, { seconds: unknownValue }];
      const diffs = await Promise.all(edits.map((edit) => providers[name].diff("id", outs, { ...inputs, ...edit })));
      assert.deepEqual(
        diffs.map(({ changes }) => changes),
        [false, false, true, true, true],
      );
    });
  }

  it("make Readiness wait again when a master has renewed its certificates", async () => {
    const { outs } = await providers.readiness.create(inputs);
    const annotations = { "hybrid-k8s/certificates-expire": "2029-03-04T23:00:00Z" };
    cluster.patchNode("master-0", { metadata: { annotations } });
    const { readiness } = createProviders(cluster.nextRun());
    assert.equal((await readiness.diff("id", outs, inputs)).changes, true);
    assert.equal((await readiness.update("id", outs, inputs)).outs.certificateExpiry, "2029-03-04");
  });

  it("refuse a destroy of a part of a cluster, but not of a node pool, nor a replacement of Readiness", async () => {
    const { outs } = await providers.readiness.create(inputs);
    await providers.readiness.check({}, inputs);
    await providers.readiness.delete("id", outs);
    const destroy = createProviders(cluster.nextDestroy());
    await assert.rejects(destroy.readiness.delete("id", outs), /This would destroy a part of the cluster/);
    await destroy.poolReadiness.delete("id", { ...inputs, access: { ...cluster.access, nodePool: "more" } });
    assert.deepEqual(cluster.api.calls, []);
  });

  it("update a Readiness of the first release once, and until then let a destroy delete it", async () => {
    const old = { ...inputs, certificateExpiry: (await providers.readiness.create(inputs)).outs.certificateExpiry };
    assert.equal((await providers.readiness.diff("id", old, inputs)).changes, true);
    await createProviders(cluster.nextDestroy()).readiness.delete("id", old);
  });

  it("give the rest of a node pool's destroy the latest credentials", async () => {
    const [expired, renewed] = ["old", "new"].map((clientKey) => ({ ...cluster.access, nodePool: "more", clientKey }));
    const used = [];
    const run = createProviders({ ...cluster.nextRun(), connect: (access) => (used.push(access), cluster.api) });
    await run.poolReadiness.delete("id", { ...inputs, access: renewed });
    await run.poolLedger.delete("id", { access: expired, nodes: {}, leaving: [] });
    assert.deepEqual(used, [renewed]);
  });
});
