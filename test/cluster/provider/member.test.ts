import assert from "node:assert/strict";
import { brotliDecompressSync } from "node:zlib";
import { unknownValue } from "../../../rig/providers/provider";
import { createProviders } from "../../../src/cluster/provider";
import { stateOf } from "../../../src/cluster/provider/member-state";
import { masters, nodeOf, pace, steps, TestCluster } from "../../lifecycle/support";

const setting = { kubelet: { config: { maxPods: 50 } } };

const memberInputs = ({ node, machineId, token, access, poolLimit }, more = {}) => ({
  node: JSON.stringify(node),
  machineId,
  token,
  access,
  pace,
  poolLimit,
  resourceId: "vm-1",
  ...more,
});

describe("a Member's provider", () => {
  let cluster, member;
  const inputsOf = (more = {}, edit = {}) => {
    return memberInputs(cluster.member("lin-0", edit), more);
  };
  beforeEach(async () => {
    cluster = await TestCluster.of(["master-0"]);
    ({ member } = createProviders(cluster.context));
    await cluster.start(nodeOf("lin-0"), inputsOf().token);
  });

  it("stores the plan in Brotli and base64, and neither the token nor the domain's account", async () => {
    const inputs = inputsOf({ windowsPassword: "kept", domainAccount: { username: "a", password: "b" } });
    const { id, outs } = await member.create(inputs);
    const { packedNode, ...rest } = outs;
    assert.deepEqual(
      [id, brotliDecompressSync(Buffer.from(packedNode, "base64")).toString()],
      ["demo-lin-0", inputs.node],
    );
    assert.deepEqual(rest, {
      access: cluster.access,
      pace,
      poolLimit: 1,
      machineId: "lin-0-a",
      recorded: true,
      windowsPassword: "kept",
    });
  });

  it("updates for new settings, and replaces, delete first, for a machine that is or may be new", async () => {
    const { outs } = await member.create(inputsOf());
    const stepFor = async (more, edit) => {
      const { changes, replaces, deleteBeforeReplace } = await member.diff("id", outs, inputsOf(more, edit));
      assert.ok(!replaces || deleteBeforeReplace);
      return changes ? (replaces?.length > 0 ? "replace" : "update") : "same";
    };
    assert.equal(await stepFor({ poolLimit: 5, pace: {}, access: unknownValue }), "same");
    assert.equal(await stepFor({ machineId: unknownValue }), "same");
    assert.equal(await stepFor({}, setting), "update");
    assert.equal(await stepFor({ accounts: unknownValue }), "update");
    assert.equal(await stepFor({ machineId: "b" }), "replace");
    assert.equal(await stepFor({ machineId: unknownValue, resourceId: unknownValue }), "replace");
  });

  it("leaves Pulumi no resource for a node that never joined", async () => {
    await cluster.setFaults({ neverJoins: ["demo-lin-0"] });
    await assert.rejects(member.create(inputsOf()), (error) => !("id" in error));
  });

  it("leaves it a partial one for a node that has joined, which the next update finishes", async () => {
    cluster.api.intercept = ({ method }) => (method === "PATCH" ? 503 : undefined);
    const { id, reasons, message, properties } = await member.create(inputsOf()).catch((error) => error);
    assert.deepEqual([id, reasons, properties.unfinished], ["demo-lin-0", [message], true]);
    cluster.api.intercept = undefined;
    const { outs } = await createProviders(cluster.nextRun()).member.update(id, properties, inputsOf());
    assert.deepEqual({ ...outs, unfinished: true, __provider: undefined }, properties);
    assert.ok(!("unfinished" in outs));
    assert.equal(cluster.node("lin-0").metadata.annotations["hybrid-k8s/machine"], "lin-0-a");
  });

  it("finds out in an update whether a node is as it should be, but previews without the cluster", async () => {
    const { outs } = await member.create(inputsOf());
    await cluster.setFaults({ unreachable: true });
    const changes = async (isPreview) =>
      (await createProviders(cluster.nextRun({}, { isPreview })).member.diff("id", outs, inputsOf())).changes;
    assert.deepEqual([await changes(true), await changes(false)], [false, true]);
  });

  it("drains whenever it is deleted, in an update as in a targeted destroy", async () => {
    for (const [machineId, begin] of [
      ["a", () => cluster.nextRun()],
      ["b", () => cluster.nextDestroy()],
    ]) {
      await cluster.start(nodeOf("lin-0"), inputsOf().token);
      const { outs } = await member.create(inputsOf({ machineId }));
      await createProviders(begin()).member.delete("id", outs);
      assert.equal(cluster.story, steps("lin-0", "out cordon delete-node back"));
    }
  });

  it("says how to go on after a failure, without a stack trace", async () => {
    cluster.api.intercept = () => 403;
    const message = /with 403: An injected fault\. Run the command again once that is fixed/;
    await assert.rejects(member.create(inputsOf()), { message, stack: "" });
  });

  it("refuses to replace the machine of a lone master, unless a destroy only asks what depends on it", async () => {
    const master = cluster.member("master-0");
    const diff = (context) =>
      createProviders(context).member.diff("id", stateOf(master), memberInputs(master, { machineId: "b" }));
    await assert.rejects(diff(cluster.nextRun()), /demo-master-0 is the last master/);
    assert.deepEqual((await diff(cluster.nextDestroy())).replaces, ["machineId"]);
  });
});

describe("`--replace` of a Member alone", () => {
  let cluster;
  beforeEach(async () => (cluster = await TestCluster.of([...masters, "lin-0"])));

  /** Pulumi creates the new Member first, and then deletes the old one. */
  async function replace(name, edit = {}) {
    const { member } = createProviders(cluster.nextRun());
    const { inputs } = await member.check({}, memberInputs(cluster.member(name, edit)));
    await member.create(inputs);
    await member.delete("id", stateOf(cluster.member(name)));
  }

  for (const name of ["lin-0", "master-1"]) {
    it(`leaves ${name} in the cluster and in service`, async () => {
      await replace(name);
      assert.deepEqual([cluster.story, cluster.leftovers, cluster.etcdMembers.size], ["", [], 3]);
    });
  }

  it("applies an edit that comes with it", async () => {
    await replace("lin-0", setting);
    assert.equal(cluster.story, steps("lin-0", "out change back"));
  });

  it("does not change a master while another is down", async () => {
    await cluster.stop("demo-master-2");
    await assert.rejects(replace("master-1", setting), /cannot spare demo-master-1/);
    assert.deepEqual(cluster.tasks, []);
  });
});
