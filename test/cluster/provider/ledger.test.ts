import assert from "node:assert/strict";
import { unknownValue } from "../../../rig/providers/provider";
import { createProviders } from "../../../src/cluster/provider";
import { TestCluster } from "../../lifecycle/support";

describe("a Ledger's provider", () => {
  let cluster, ledger, poolLedger, stored;
  const inputsOf = (patch = {}, master = {}) => cluster.ledgerInputs({ "master-0": master }, patch);
  beforeEach(async () => {
    cluster = new TestCluster();
    ({ ledger } = createProviders(cluster.context));
    const { inputs } = await ledger.check({}, inputsOf());
    await cluster.add(cluster.member("master-0"));
    ({ ledger, poolLedger } = createProviders(cluster.nextRun()));
    stored = (await ledger.check((await ledger.create(inputs)).outs, inputsOf())).inputs;
  });

  it("stores the fields that earlier releases did, and those that order and rebuild nodes", () => {
    const fields =
      "access boots fixed founded foundingRun kubernetesVersion leaving nodes pace poolLimits roster settings";
    assert.deepEqual(Object.keys(stored).sort(), `${fields} isUntidy mending rebuilds upgrading`.split(" ").sort());
  });

  it("gives a refusal as a check failure that starts with its path", async () => {
    const { failures } = await ledger.check(stored, inputsOf({ fixed: { "network.podCidr": "10.1.0.0/16" } }));
    assert.deepEqual(
      failures.map(({ property, reason }) => [property, reason.split(" ")[0]]),
      [["", "network.podCidr:"]],
    );
  });

  it("refuses nothing that a preview does not know yet, and asks the cluster with the stored credentials", async () => {
    const news = inputsOf(
      { access: unknownValue, fixed: { "network.podCidr": unknownValue } },
      { generation: unknownValue },
    );
    const asked = [];
    const connect = (access) => (asked.push(access), cluster.api);
    const { inputs, failures } = await createProviders({ ...cluster.nextRun(), connect }).ledger.check(stored, news);
    assert.deepEqual([failures, asked, inputs.nodes["demo-master-0"].generation], [[], [cluster.access], unknownValue]);
  });

  it("asks nothing for a new pool whose kubeconfig is unknown", async () => {
    cluster.nextRun();
    const { failures } = await poolLedger.check(
      {},
      cluster.ledgerInputs({ "lin-0": {} }, { access: unknownValue, assumptions: {} }),
    );
    assert.deepEqual([failures, cluster.api.calls], [[], []]);
  });

  it("changes with the nodes' settings, but not with a new run or new limits", async () => {
    const changes = async (patch) =>
      (await ledger.diff("id", stored, (await ledger.check(stored, inputsOf(patch))).inputs)).changes;
    assert.deepEqual(
      [await changes({ pace: { drainSeconds: 1 } }), await changes({ settings: "second" })],
      [false, true],
    );
  });

  it("refuses `--replace` of itself, since a new Ledger would take the cluster for unbuilt", async () => {
    const { failures } = await createProviders(cluster.nextRun()).ledger.check({}, inputsOf());
    assert.match(failures[0].reason, /This cluster exists.* Run `pulumi up` without --replace/);
    assert.deepEqual(cluster.writes, []);
  });

  it("takes over the first release's record, and rebuilds no machine", async () => {
    const later = ["isUntidy", "mending", "rebuilds", "upgrading"];
    const old = Object.fromEntries(Object.entries(stored).filter(([key]) => !later.includes(key)));
    cluster.forgetRecords();
    const news = inputsOf({ guard: "demo", fixed: { masterKeys: "digest" } });
    const { inputs, failures } = await ledger.check(old, news);
    assert.deepEqual(
      [failures, inputs.rebuilds, inputs.boots, inputs.foundingRun],
      [[], {}, old.boots, old.foundingRun],
    );
    assert.equal((await ledger.diff("id", old, inputs)).changes, true);
  });

  it("checks a pool's fit again in its update, when what was unknown has a value", async () => {
    const assumptions = { podCidr: "10.244.0.0/16", serviceCidr: "10.96.0.0/12", clusterDomain: "cluster.local" };
    const { inputs: record } = await poolLedger.check({}, cluster.ledgerInputs({ "lin-0": {} }, { assumptions }));
    await poolLedger.update("id", record, record);
    const moved = { ...record, fixed: { "network.podCidr": "10.1.0.0/16" } };
    await assert.rejects(poolLedger.update("id", record, moved), /This cannot change once the pool exists/);
  });
});
