import assert from "node:assert/strict";
import { errorsOf } from "../helpers/clusters";
import { linuxPool, notesOn, windowsPool, withConfig } from "./support";

const range = (name, least?, most?) => ({ name, config: { "min-nodes": least, "max-nodes": most } });
const withAddon = (fields, more?) =>
  withConfig({ addons: [{ name: "cluster-autoscaler", enabled: true, ...fields }] }, more);
const sizesIn = ({ cluster }) =>
  Object.values(cluster.pools).map(({ count, autoscale }) => [autoscale?.minCount, count]);
const allNotes = ({ notes }) => notes.map(({ message }) => message).join("\n");
const unchanged = [
  [undefined, 1],
  [undefined, 2],
];

describe("importing the cluster-autoscaler", () => {
  it("makes max-nodes the count, and says that all those nodes are built", () => {
    const result = withAddon({ pools: [range("win", "0", "10")] });
    assert.deepEqual(sizesIn(result), [
      [undefined, 1],
      [0, 10],
    ]);
    assert.match(notesOn(result, "config"), /All 10 nodes are built/);
    assert.match(allNotes(result), /emptyDir .* now keeps its node awake/);
    assert.doesNotMatch(allNotes(result), /autoscaler. is not carried over|no such setting/);
    assert.deepEqual(errorsOf(result.cluster), []);
  });

  it("takes the pool's count for an end that is missing, as aks-engine did", () => {
    assert.deepEqual(sizesIn(withAddon({ pools: [range("lin", undefined, "5"), range("win", "1")] })), [
      [1, 5],
      [1, 2],
    ]);
    assert.deepEqual(sizesIn(withAddon({ pools: [range("win", "4", "4")] }))[1], [undefined, 4]);
  });

  it("keeps the flags that still work, and gives each other one a note on its line", () => {
    const kept = { "scale-down-delay-after-add": "60m0s", "skip-nodes-with-local-storage": "false", v: "3" };
    const config = { ...kept, "scan-interval": "1m", "cloud-provider": "azure", "max-empty-bulk-delete": "10" };
    const result = withAddon({ pools: [range("win", "1", "3")], config });
    assert.deepEqual(result.cluster.addons, { standby: { autoscalerFlags: kept } });
    for (const flag of Object.keys(config))
      assert.equal(/is left out/.test(notesOn(result, flag)), !(flag in kept), flag);
    assert.doesNotMatch(allNotes(result), /emptyDir/);
  });

  it("leaves the count of a pool that cannot sleep, or whose range is none", () => {
    const agentPoolProfiles = [
      { ...linuxPool, storageProfile: "Ephemeral" },
      { ...windowsPool, scaleSetPriority: "Spot" },
    ];
    const unfit = withAddon({ pools: [range("lin", "1", "9"), range("win", "1", "9")] }, { agentPoolProfiles });
    assert.deepEqual(sizesIn(unfit), unchanged);
    assert.match(notesOn(unfit, "config"), /ephemeral[^]*spot/);
    const backwards = withAddon({ pools: [range("win", "5", "3"), range("gone", "1", "2")], config: { v: "3" } });
    assert.deepEqual([sizesIn(backwards), backwards.cluster.addons], [unchanged, undefined]);
    assert.match(allNotes(backwards), /no range[^]*no pool has this name/);
  });

  it("carries nothing over from an add-on that was not turned on", () => {
    for (const enabled of [false, undefined]) {
      const result = withAddon({ enabled, pools: [range("win", "0", "10")] });
      assert.deepEqual(sizesIn(result), unchanged);
      assert.match(allNotes(result), /was off/);
    }
  });
});
