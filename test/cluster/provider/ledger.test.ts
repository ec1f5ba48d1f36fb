import assert from "node:assert/strict";
import { unknownValue } from "../../../rig/providers/provider";
import { createProviders } from "../../../src/cluster/provider";
import { TestCluster } from "../../lifecycle/support";

describe("a Ledger's provider", () => {
  let cluster, ledger, poolLedger, stored;
  const inputsOf = (patch = {}, master = {}) => cluster.ledgerInputs({ "master-0": master }, patch);
  beforeEach(async () => {
    cluster = await TestCluster.of(["master-0"]);
    ({ ledger, poolLedger } = createProviders(cluster.context));
    const { inputs } = await ledger.check({}, inputsOf());
    stored = (await ledger.check((await ledger.create(inputs)).outs, inputsOf())).inputs;
  });

  it("stores the fields that earlier releases did", () => {
    const fields =
      "access boots fixed founded foundingRun kubernetesVersion leaving nodes pace poolLimits roster settings";
    assert.deepEqual(Object.keys(stored).sort(), fields.split(" "));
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

  it("checks a pool's fit again in its update, when what was unknown has a value", async () => {
    const assumptions = { podCidr: "10.244.0.0/16", serviceCidr: "10.96.0.0/12", clusterDomain: "cluster.local" };
    const { inputs: record } = await poolLedger.check({}, cluster.ledgerInputs({ "lin-0": {} }, { assumptions }));
    await poolLedger.update("id", record, record);
    const moved = { ...record, fixed: { "network.podCidr": "10.1.0.0/16" } };
    await assert.rejects(poolLedger.update("id", record, moved), /A pool keeps this for life/);
  });
});
