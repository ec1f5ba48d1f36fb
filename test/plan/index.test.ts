import assert from "node:assert/strict";
import fc from "fast-check";
import { planOf, seeded } from "../helpers/clusters";

const first = (plan, pool) => plan.nodes.find((node) => node.pool === pool);
const namesIn = (plan, pool) => plan.nodes.filter((node) => node.pool === pool).map(({ name }) => name);
const download = (node, name) => node.downloads.find((candidate) => candidate.name === name);

describe("node names", () => {
  const clusterName = fc.stringMatching(/^[a-z]([a-z0-9-]{0,30}[a-z0-9])?$/);
  const poolName = fc.stringMatching(/^(windows-workers-|p)[a-z0-9-]{0,6}[a-z0-9]$/);
  const pool = fc.record({ os: fc.constantFrom("linux", "windows"), count: fc.nat(12) });
  const pools = fc.uniqueArray(fc.tuple(poolName, pool), { selector: ([name]) => name, minLength: 1, maxLength: 5 });
  const plan = (name, entries) => planOf({ name, pools: { lin: null, win: null, ...Object.fromEntries(entries) } });

  it("are unique host names, short enough for their system", () => {
    fc.assert(
      fc.property(clusterName, pools, (name, entries) => {
        const { nodes } = plan(name, entries);
        assert.equal(
          new Set(nodes.map((node) => node.name)).size,
          entries.reduce((sum, [, { count }]) => sum + count, 3),
        );
        for (const node of nodes) {
          assert.match(node.name, /^[a-z][a-z0-9-]*[a-z0-9]$/);
          assert.ok(node.name.length <= (node.os === "windows" ? 15 : 63), node.name);
        }
      }),
      seeded,
    );
  });

  it("depend neither on other pools, nor on their order, nor on the count", () => {
    fc.assert(
      fc.property(clusterName, pools, (name, entries) => {
        const [kept, fields] = entries[0];
        const alone = plan(name, [[kept, { ...fields, count: fields.count + 1 }]]);
        assert.deepEqual(namesIn(plan(name, entries), kept), namesIn(alone, kept).slice(0, -1));
        assert.deepEqual(plan(name, entries.toReversed()), plan(name, entries));
      }),
      { ...seeded, numRuns: 40 },
    );
  });

  it("still fit Windows in the largest pool", () => {
    const pools = { lin: null, win: null, workers: { os: "windows", count: 4997 } };
    const { nodes } = planOf({ name: "production-west", pools, network: { podCidr: "11.0.0.0/8" } });
    assert.equal(nodes.at(-1).name.length, 15);
  });

  it("never change, since that would replace VMs", () => {
    assert.deepEqual(namesIn(planOf(), "controlPlane"), ["demo-master-0", "demo-master-1", "demo-master-2"]);
    assert.deepEqual(namesIn(planOf(), "win"), ["demo-win-0", "demo-win-1"]);
    // The last six base-36 digits of the first six bytes of sha256("production/win"), worked out with Python.
    assert.equal(first(planOf({ name: "production" }), "win").name, "winyhjm2s-0");
  });
});

describe("a node's plan", () => {
  it("spreads a pool over its zones in turn", () => {
    const { nodes } = planOf({ pools: { win: { count: 4, zones: ["3", "1"] } } });
    assert.deepEqual(
      nodes.slice(-4).map(({ zone }) => zone),
      ["3", "1", "3", "1"],
    );
  });

  it("taints Windows nodes unless the pool says otherwise", () => {
    const taints = (plan) => first(plan, "win").kubelet.config.registerWithTaints ?? [];
    assert.deepEqual(taints(planOf()), [{ key: "os", value: "windows", effect: "NoSchedule" }]);
    assert.deepEqual(taints(planOf({ pools: { win: { taints: [] } } })), []);
  });

  it("gives every download a digest or a place to find one", () => {
    const downloads = planOf({ csiProxy: { enabled: true } }).nodes.flatMap((node) => node.downloads);
    for (const { name, sha256, sha256Url } of downloads) assert.ok(Boolean(sha256) !== Boolean(sha256Url), name);
  });

  it("sends files and their digests to the mirror, and prefers a pinned digest", () => {
    const plan = planOf({ mirror: { files: "https://m.test/k8s/" }, checksums: { "linux/kubeadm": "AB".repeat(32) } });
    const node = first(plan, "lin");
    assert.equal(
      download(node, "kubelet").sha256Url,
      "https://m.test/k8s/dl.k8s.io/release/v1.34.3/bin/linux/amd64/kubelet.sha256",
    );
    assert.deepEqual(
      [download(node, "kubeadm").sha256, download(node, "kubeadm").sha256Url],
      ["ab".repeat(32), undefined],
    );
  });

  it("takes the image's containerd and csi-proxy unless the user names another", () => {
    const usesImage = (patch) =>
      ["containerd", "csi-proxy"].map((name) => download(first(planOf(patch), "win"), name).anyVersion);
    assert.deepEqual(usesImage({ csiProxy: { enabled: true } }), [true, true]);
    const csiProxy = { enabled: true, url: "https://a.test/p.exe", sha256: "0".repeat(64) };
    assert.deepEqual(usesImage({ csiProxy, versions: { containerd: "2.2.0" } }), [false, false]);
  });

  it("tells csi-proxy's format from its path, not its query", () => {
    const format = (url) =>
      download(first(planOf({ csiProxy: { enabled: true, url, sha256: "0".repeat(64) } }), "win"), "csi-proxy").format;
    assert.deepEqual(
      ["p.tgz?sig=a", "p.ZIP", "p.exe?as=.zip"].map((file) => format(`https://a.test/${file}`)),
      ["tar.gz", "zip", "binary"],
    );
  });
});
