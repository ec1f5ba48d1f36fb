import assert from "node:assert/strict";
import { changesRuntime, refusalsOf } from "../../src/plan/changes";
import { compareVersions } from "../../src/support/versions";
import { patched, planOf } from "../helpers/clusters";

const master = { pool: "controlPlane", isMaster: true, generation: "a" };
const agent = { pool: "lin", isMaster: false, generation: "a" };
const three = {
  kubernetesVersion: "1.34.3",
  fixed: { "network.podCidr": "10.244.0.0/16" },
  nodes: { m0: master, m1: master, m2: master, a0: { ...agent, address: "192.0.2.50" } },
};
const lone = patched(three, { nodes: { m1: null, m2: null } });
const refused = (before, patch, running?) =>
  refusalsOf(before, patched(before, patch), running)
    .map(({ path, message }) => `${path.join(".")}: ${message}`)
    .join("\n");

describe("a change to a cluster", () => {
  const rebuilt = { generation: "b" };
  for (const [what, before, patch] of [
    ["a patch release", three, { kubernetesVersion: "1.34.10" }],
    ["the next minor version, with a rebuilt agent", three, { kubernetesVersion: "1.35.0", nodes: { a0: rebuilt } }],
    ["the replacement of three masters", three, { nodes: { m0: rebuilt, m1: rebuilt, m2: rebuilt } }],
    ["more masters beside a lone one", lone, { nodes: { m1: master, m2: master } }],
  ]) {
    it(`may be ${what}`, () => assert.equal(refused(before, patch), ""));
  }

  for (const [what, before, patch, reason] of [
    ["a downgrade", three, { kubernetesVersion: "1.34.2" }, /^kubernetesVersion: .*Use 1\.34\.3 or later/],
    ["a skipped minor version", three, { kubernetesVersion: "1.36.0" }, /^kubernetesVersion: .*Upgrade to 1\.35 first/],
    [
      "a new pod range",
      three,
      { fixed: { "network.podCidr": "10.1.0.0/16" } },
      /^network\.podCidr: .*Restore 10\.244\.0\.0\/16/,
    ],
    [
      "a lone master's replacement, even with new peers",
      lone,
      { nodes: { m0: rebuilt, m1: master, m2: master } },
      /^controlPlane: .*m0, the only master/,
    ],
    [
      "an upgrade that also builds a master",
      three,
      { kubernetesVersion: "1.35.0", nodes: { m1: rebuilt } },
      /^kubernetesVersion: A new master cannot join/,
    ],
    [
      "an address that a leaving node still has",
      three,
      { nodes: { a0: null, a1: three.nodes.a0 } },
      /^pools\.lin\.addresses: a1 would take 192\.0\.2\.50 while a0/,
    ],
  ]) {
    it(`may not be ${what}`, () => assert.match(refused(before, patch), reason));
  }

  it("is judged by the versions that run, after an upgrade that stopped", () => {
    const stopped = patched(three, { kubernetesVersion: "1.35.0" });
    const to = (kubernetesVersion, ...running) => refused(stopped, { kubernetesVersion }, running);
    assert.equal(to("1.34.3", "1.34.3"), "");
    assert.equal(to("1.35.0", "1.35.0", "1.34.3"), "");
    assert.match(to("1.34.3", "1.35.0", "1.34.3"), /cannot be downgraded/);
    assert.match(to("1.36.0", "1.35.0", "1.34.3"), /cannot skip/);
  });

  it("orders versions by number, with or without a v", () => {
    assert.deepEqual(["1.34.10", "v1.34.9", "1.9.0"].sort(compareVersions), ["1.9.0", "v1.34.9", "1.34.10"]);
  });

  it("changes the runtime with containerd's version, and not with a kubelet setting", () => {
    const nodeOf = (patch) => planOf(patch).nodes[0];
    const pinned = { versions: { containerd: "2.1.4" } };
    assert.equal(changesRuntime(nodeOf(pinned), nodeOf({ versions: { containerd: "2.2.0" } })), true);
    assert.equal(changesRuntime(nodeOf(pinned), nodeOf({ ...pinned, kubelet: { config: { maxPods: 50 } } })), false);
  });
});
