import assert from "node:assert/strict";
import { unknownValue } from "../../../rig/providers/provider";
import { createProviders } from "../../../src/cluster/provider";
import { patched } from "../../helpers/clusters";
import { TestCluster } from "../../lifecycle/support";

const newRange = { fixed: { "network.podCidr": "10.1.0.0/16" } };
const at = (kubernetesVersion) => ({ kubernetesVersion });

describe("a Run", () => {
  it("tells the other providers that there is a program, unless a refresh reads it", async () => {
    const context = new TestCluster().nextDestroy();
    const { run } = createProviders(context);
    const { props } = await run.read("run", {});
    assert.equal(context.memory.program, undefined);
    assert.deepEqual((await run.read("run", { isPreview: false })).props, props);
    assert.deepEqual([context.memory.program, props], [{ isPreview: false }, {}]);
  });
});

describe("a Guard and its Ledger", () => {
  let cluster, providers, stored;
  const check = async (olds, patch = {}) => {
    const inputs = cluster.ledgerInputs({ "master-0": {} }, { guard: "demo", ...patch });
    return (await createProviders(cluster.nextRun()).ledger.check(olds, inputs)).inputs;
  };

  beforeEach(async () => {
    cluster = new TestCluster();
    const first = await check({});
    await cluster.add(cluster.member("master-0"));
    stored = await check(first);
    providers = createProviders(cluster.nextRun());
  });

  function diffOfGuard(patch, { kubernetesVersion, fixed, nodes, guard } = stored) {
    const accepted = { component: guard, kubernetesVersion, fixed, nodes };
    return providers.guard.diff("guard", accepted, patched(accepted, patch));
  }

  /** As Pulumi asks a dependent, before it deletes the resource that this input comes from. */
  const askLedger = (input = "guard") => providers.ledger.diff("ledger", stored, { ...stored, [input]: unknownValue });

  it("ask the cluster nothing about an edit that is surely allowed", async () => {
    const [same, upgrade] = [await diffOfGuard({}), await diffOfGuard(at("1.34.3"))];
    assert.deepEqual([same.changes, upgrade.changes, upgrade.replaces, cluster.api.calls], [false, true, [], []]);
  });

  it("doubt nothing that a preview does not know yet", async () => {
    for (const patch of [
      { fixed: { "network.podCidr": unknownValue } },
      { nodes: { "demo-master-0": { generation: unknownValue } } },
      { fixed: unknownValue },
      { nodes: unknownValue },
    ])
      assert.deepEqual((await diffOfGuard(patch)).replaces ?? [], []);
  });

  for (const [what, patch, reason] of [
    ["a new pod range", newRange, /^network\.podCidr: Changing this would destroy the cluster/],
    ["a skipped minor version", at("1.35.0"), /^kubernetesVersion: .* cannot skip a minor version/],
    [
      "a lone master's replacement",
      { nodes: { "demo-master-0": { generation: "b" } } },
      /^controlPlane: .* only master/,
    ],
  ]) {
    for (const unreachable of [false, true]) {
      it(`refuse ${what} before any step${unreachable ? ", also while the API is down" : ""}`, async () => {
        await cluster.setFaults({ unreachable });
        const { replaces, deleteBeforeReplace } = await diffOfGuard(patch);
        assert.ok(replaces.length > 0 && deleteBeforeReplace);
        await assert.rejects(askLedger(), { message: reason, stack: "" });
        assert.deepEqual(cluster.writes, []);
      });
    }
  }

  it("let an upgrade be reverted only while no node has had it", async () => {
    stored = await check(stored, at("1.34.3"));
    const revert = async () => {
      providers = createProviders(cluster.nextRun());
      assert.equal((await diffOfGuard(at("1.33.4"))).replaces.length, 1);
      return askLedger();
    };
    assert.equal((await revert()).replaces, undefined);
    await cluster.change("master-0", at("1.34.3"));
    await assert.rejects(revert(), /cannot be downgraded/);
  });

  it("keep the questions of two components apart", async () => {
    await diffOfGuard(newRange, { ...stored, guard: "another" });
    await askLedger();
  });

  for (const input of ["fixed", "access"]) {
    it(`refuse to replace a key or an address that the Ledger's \`${input}\` comes from`, async () => {
      await assert.rejects(askLedger(input), /keys, address and network cannot be replaced.* without --replace/);
    });
  }

  it("refuse nothing in a destroy, which only asks what depends on its targets", async () => {
    providers = createProviders(cluster.nextDestroy());
    for (const input of ["guard", "fixed", "access"]) await askLedger(input);
    assert.deepEqual(cluster.api.calls, []);
  });

  it("refuse for a node pool what it keeps for life, but not a replacement of its kubeconfig", async () => {
    const pool = { ...stored, guard: "more", fixed: { name: "lin" }, access: { ...cluster.access, nodePool: "lin" } };
    const ask = (input) => providers.poolLedger.diff("ledger", pool, { ...pool, [input]: unknownValue });
    await ask("access");
    await diffOfGuard({ fixed: { name: "new" } }, pool);
    await assert.rejects(ask("guard"), { message: /^name: This cannot change once the pool exists\. Restore lin/ });
  });
});
