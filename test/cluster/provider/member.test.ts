import assert from "node:assert/strict";
import { brotliDecompressSync } from "node:zlib";
import { unknownValue } from "../../../rig/providers/provider";
import { createProviders } from "../../../src/cluster/provider";
import { nodeOf, pace, steps, TestCluster } from "../../lifecycle/support";

describe("a Member's provider", () => {
  let cluster, member;
  const inputsOf = (more = {}, edit = {}) => {
    const { node, ...rest } = cluster.member("lin-0", edit);
    return { ...rest, node: JSON.stringify(node), resourceId: "vm-1", ...more };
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
      windowsPassword: "kept",
    });
  });

  it("updates for new settings, and replaces, delete first, for a machine that is or may be new", async () => {
    const { outs } = await member.create(inputsOf());
    const stepFor = async (more, edit) => {
      const { changes, replaces, deleteBeforeReplace } = await member.diff("id", outs, inputsOf(more, edit));
      assert.ok(deleteBeforeReplace);
      return changes ? (replaces.length > 0 ? "replace" : "update") : "same";
    };
    assert.equal(await stepFor({ poolLimit: 5, pace: {}, access: unknownValue }), "same");
    assert.equal(await stepFor({ machineId: unknownValue }), "same");
    assert.equal(await stepFor({}, { kubelet: { config: { maxPods: 50 } } }), "update");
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
    assert.deepEqual({ ...outs, unfinished: true }, properties);
    assert.ok(!("unfinished" in outs));
    assert.equal(cluster.node("lin-0").metadata.annotations["hybrid-k8s/machine"], "lin-0-a");
  });

  it("drains in a run that has compared a Member, and carries nothing over to another run", async () => {
    const { outs } = await member.create(inputsOf());
    await member.diff("id", outs, inputsOf());
    await createProviders(cluster.nextRun()).member.delete("id", outs);
    assert.equal(cluster.story, "");
    await member.delete("id", outs);
    assert.equal(cluster.story, steps("lin-0", "out cordon delete-node back"));
  });
});
