import assert from "node:assert/strict";
import fc from "fast-check";
import { differences } from "../../src/diff/compare";
import { readDescribed } from "../../src/diff/described";
import { diffDescriptions, refusalsBetween } from "../../src/diff/descriptions";
import { asMarkdown } from "../../src/diff/markdown";
import { changesOf } from "../../src/diff/nodes";
import { asText } from "../../src/diff/text";
import { reasonOf } from "../../src/diff/wording";
import { exportClusterFile } from "../../src/platforms/cluster-file";
import { platforms } from "../../src/platforms";
import { save } from "../description/file/files";
import { azureCluster, patched, planOf, seeded, sshKey, vsphereCluster } from "../helpers/clusters";
import { actionsIn } from "./support";

const described = (description) => readDescribed(save(description), platforms);
const reportOf = (patch, base = azureCluster()) =>
  diffDescriptions(described(base), described(patched(base, patch)), []);
const reasonsOf = (name, patch, base?) => reportOf(patch, base).nodes.find((node) => node.name === name).reasons;
const onWin = (fields) => ({ pools: { win: fields } });
const maxPods = (count) => ({ kubelet: { config: { maxPods: count } } });
const everyForm = (report) => JSON.stringify(report) + asText([report]) + asMarkdown([report]);

describe("the diff of two descriptions", () => {
  it("drains the Linux nodes for another CPU policy, but not a lone master, and no node for a reservation alone", () => {
    const drainedBy = (config, base?) =>
      reportOf({ kubelet: { config } }, base).nodes.flatMap(({ pool, action, drained }) =>
        drained ? `${pool} ${action}` : [],
      );
    const pinning = { cpuManagerPolicy: "static", kubeReserved: { cpu: "250m" } };
    assert.deepEqual([...new Set(drainedBy(pinning))], ["controlPlane reconfigure", "lin reconfigure"]);
    assert.deepEqual(
      [...new Set(drainedBy(pinning, azureCluster({ controlPlane: { count: 1 } })))],
      ["lin reconfigure"],
    );
    assert.deepEqual(drainedBy({ kubeReserved: pinning.kubeReserved }), []);
  });

  it("says what hardening asks of namespaces and node pools, only when it is turned on", () => {
    assert.match(reportOf({ hardening: "cis" }).notes.join(), /admits no privileged pod/);
    assert.doesNotMatch(reportOf({ hardening: null }, azureCluster({ hardening: "cis" })).notes.join(), /privileged/);
  });

  it("says what another folder does to containerd, unless the nodes are rebuilt, and that a pool of Calico's goes", () => {
    const moved = { containerd: { windows: { root: "D:\\containerd" } } };
    assert.match(reportOf(moved).notes.join(), /containerd forgets/);
    assert.deepEqual(reportOf({ ...moved, ...onWin({ revision: 1 }) }).notes, []);
    const installation = { calicoNetwork: { ipPools: [{ cidr: "10.244.128.0/17", encapsulation: "VXLAN" }] } };
    assert.match(
      reportOf({ addons: { calico: { values: { installation } } } }).notes.join(),
      /10\.244\.0\.0\/16 is deleted/,
    );
  });

  it("says when masters that have yet to change would turn a new issuer's tokens away", () => {
    const flags = { "service-account-issuer": "https://issuer.example.test" };
    assert.match(reportOf({ controlPlane: { apiServer: { flags } } }).notes.join(), /turns away new tokens/);
  });

  it("says when the masters would verify kubelets that have no certificate yet", () => {
    const flags = { "kubelet-certificate-authority": "/etc/kubernetes/pki/ca.crt" };
    const [verifying, metrics] = [
      { controlPlane: { apiServer: { flags } } },
      { addons: { metricsServer: { enabled: true } } },
    ];
    assert.match(reportOf({ ...verifying, ...metrics }).notes.join(), /Logs and exec fail/);
    assert.deepEqual(reportOf(verifying, azureCluster(metrics)).notes, []);
  });

  it("says that Azure may refuse a master with accelerated networking", () => {
    assert.match(reportOf({ controlPlane: { acceleratedNetworking: true } }).notes.join(), /Azure may refuse/);
    assert.doesNotMatch(reportOf(onWin({ acceleratedNetworking: true })).notes.join(), /Azure may refuse/);
  });

  describe("reasons", () => {
    it("name a kubelet setting, its values and its source", () => {
      assert.deepEqual(reasonsOf("demo-win-0", onWin(maxPods(50))), ["kubelet.maxPods 110 → 50, from pool win"]);
      const both = azureCluster({ ...maxPods(60), ...onWin(maxPods(50)) });
      assert.deepEqual(reasonsOf("demo-win-0", onWin({ kubelet: null }), both), [
        "kubelet.maxPods 50 → 60, from cluster",
      ]);
      assert.deepEqual(reasonsOf("demo-lin-0", { kubelet: null }, both), ["kubelet.maxPods 60 → 110, the default"]);
      assert.deepEqual(reasonsOf("demo-win-0", maxPods(70), both), []);
    });

    it("are none for a value that only moves to another layer, and no node takes a turn for it", () => {
      const report = reportOf(onWin(maxPods(60)), azureCluster(maxPods(60)));
      assert.deepEqual(
        [actionsIn(report), report.nodes.flatMap(({ reasons }) => reasons), report.rollout],
        [{}, [], []],
      );
    });

    it("give an edit once, and not what follows from it", () => {
      assert.deepEqual(reasonsOf("demo-master-0", { kubernetesVersion: "1.34.4" }), [
        "kubernetesVersion 1.34.3 → 1.34.4, from cluster",
      ]);
      assert.deepEqual(reasonsOf("demo-win-0", onWin({ labels: { a: "b" } })), ["labels.a unset → b, from pool win"]);
      assert.deepEqual(reasonsOf("demo-lin-0", { admin: { username: "other" } }), [
        "admin.username ops → other, from cluster",
      ]);
    });

    it("give a revision as it was written", () => {
      assert.deepEqual(reasonsOf("demo-win-0", onWin({ revision: 1 })), ["revision 0 → 1, from pool win"]);
      const { nodes } = reportOf(onWin({ nodes: { 1: { revision: 10 } } }), azureCluster(onWin({ revision: 2 })));
      assert.deepEqual(nodes.at(-1).changes, [
        { setting: "nodes.1.revision", before: 0, after: 10, source: "pool win" },
      ]);
    });

    it("show where long values differ", () => {
      const [reason] = reasonsOf("demo-lin-0", { admin: { sshPublicKeys: [sshKey, sshKey.replace("ops@", "new@")] } });
      assert.match(reason, /^admin\.sshPublicKeys gains "ssh-ed25519 \S+ new@example\.test", from cluster$/);
      const [before, after] = ["one", "two"].map((word) => `${"a".repeat(500)}-${word}`);
      assert.match(reasonOf({ setting: "script", before, after }), /^script …a{15}-one → …a{15}-two$/);
      assert.equal(reasonOf({ setting: "port", before: 80, after: "80" }), 'port 80 → "80"');
    });

    it("cover fields that the diff has never heard of", () => {
      const [node] = planOf().nodes;
      const steps = [{ name: "a", run: "x" }, { name: "b" }];
      const changes = changesOf(
        { node: { ...node, steps } as never },
        { node: { ...node, novel: { depth: 2 }, steps: [steps[1], { name: "a", run: "y" }] } as never },
      );
      assert.deepEqual(changes.map(reasonOf), [
        "novel.depth unset → 2",
        'steps ["a","b"] → ["b","a"]',
        "steps.a.run x → y",
      ]);
    });

    it("exist for any two values that differ", () => {
      const json = fc
        .letrec((tie) => ({
          value: fc.oneof(
            { maxDepth: 3 },
            fc.constantFrom(null, 0, "a", "b"),
            fc.array(tie("value"), { maxLength: 2 }),
            fc.dictionary(fc.constantFrom("name", "constructor"), tie("value")),
          ),
        }))
        .value.map((value) => JSON.parse(JSON.stringify(value)));
      const property = fc.property(json, json, (a, b) => {
        if (differences(a, b).length === 0) assert.deepEqual(a, b);
        else assert.notDeepEqual(a, b);
      });
      fc.assert(property, { ...seeded, numRuns: 2000 });
    });
  });

  describe("the rollout", () => {
    const base = azureCluster({
      pools: { lin: { count: 6, maxUnavailable: 2 }, win: { count: 12, maxUnavailable: 8 } },
    });
    const least = ({ capacity }) => Object.fromEntries(capacity.map(({ pool, least }) => [pool, least]));

    it("takes masters, agents and removals in that order, within the pools' and the cluster's limits", () => {
      const report = reportOf({ ...maxPods(50), pools: { lin: { count: 5 } } }, base);
      const stages = report.rollout.map(({ stage, mostOut, batches }) => [
        stage,
        mostOut,
        batches.map((it) => it.atOnce),
      ]);
      assert.deepEqual(stages, [
        ["masters", 1, [1]],
        ["agents", 5, [2, 5]],
        ["removals", 1, [1]],
      ]);
      assert.deepEqual(least(report), { controlPlane: 2, lin: 4, win: 7 });
    });

    it("takes two nodes of one lane one after the other", () => {
      const rebuilding = (a, b) =>
        reportOf({ pools: { lin: { nodes: { [a]: { revision: 1 }, [b]: { revision: 1 } } } } }, base);
      assert.deepEqual([least(rebuilding(0, 4)).lin, least(rebuilding(0, 3)).lin], [5, 4]);
    });

    it("gives etcd's worst moment", () => {
      const etcdOf = (patch, count) => Object.values(reportOf(patch, azureCluster({ controlPlane: { count } })).etcd);
      assert.deepEqual(etcdOf(onWin({ count: 1 }), 3), [3, 3, 2]);
      assert.deepEqual(etcdOf(maxPods(50), 5), [5, 4, 3]);
      assert.deepEqual(etcdOf({ controlPlane: { revision: 1 } }, 3), [2, 2, 2]);
      assert.deepEqual(etcdOf({ controlPlane: { count: 3 } }, 5), [4, 4, 3]);
    });

    it("does not drain a lone master, and says that the API may be down", () => {
      const report = reportOf({ kubernetesVersion: "1.35.0" }, azureCluster({ controlPlane: { count: 1 } }));
      assert.deepEqual(
        report.nodes.map(({ drained }) => drained),
        [false, true, true, true, true],
      );
      assert.match(asText([report]), /^! etcd: 0 of 1, and its quorum is 1, so the API may be down/m);
    });
  });

  it("notes that kube-proxy's settings reach more nodes than the masters that apply them", () => {
    assert.match(reportOf({ kubeProxy: { config: { mode: "nftables" } } }).notes.join(), /every Linux node/);
    assert.deepEqual(reportOf({ etcdSnapshots: { keep: 3 } }).notes, []);
  });

  it("refuses what the Ledger refuses, and another platform", () => {
    const refused = (before, after) =>
      refusalsBetween(described(before), described(after)).map(({ path }) => path.join("."));
    const lone = azureCluster({ controlPlane: { count: 1 } });
    assert.deepEqual(refused(lone, patched(lone, { azure: { location: "eastus" }, controlPlane: { revision: 1 } })), [
      "azure.location",
      "controlPlane",
    ]);
    assert.deepEqual(refused(lone, vsphereCluster()), ["vsphere"]);
  });

  describe("secrets", () => {
    it("reconfigure the nodes that hold them, and never show", () => {
      const base = azureCluster({ admin: { windowsPassword: "Zq7-marker-one" } });
      for (const windowsPassword of ["Zq7-marker-two", { secret: "password" }]) {
        const report = reportOf({ admin: { windowsPassword } }, base);
        assert.deepEqual(actionsIn(report), { "demo-win-0": "reconfigure", "demo-win-1": "reconfigure" });
        assert.deepEqual(report.nodes.at(-1).reasons, ["admin.windowsPassword changes (secret)"]);
        assert.doesNotMatch(everyForm(report), /Zq7/);
      }
    });

    it("are also known in URLs and free-form values", () => {
      const report = reportOf({
        csiProxy: { enabled: true, url: "https://files.example.test/csi.exe?sig=Zq7", sha256: "a".repeat(64) },
        containerd: { linux: { registry: { auth: { password: "Zq7" }, headers: { Authorization: ["Basic Zq7"] } } } },
        addons: {
          calico: {
            values: { env: [{ name: "API_TOKEN", value: "Zq7" }], secretName: "pull", proxy: "http://me:Zq7@proxy" },
          },
        },
      });
      assert.match(everyForm(report), /values\.secretName unset → pull/);
      assert.match(everyForm(report), /containerd\.registry\.auth\.password unset → \[secret\]/);
      assert.doesNotMatch(everyForm(report), /Zq7/);
    });

    it("are also known inside flags, variables, connection strings, headers and keys", () => {
      const values = {
        args: ["--port=80", "--feature-gates=BoundToken=true", "--password=one Zq7"],
        env: ["API_TOKEN=Zq7"],
        store: "AccountName=logs;AccountKey=Zq7",
        header: "Bearer Zq7",
        credentials: { user: "ops", key: "Zq7" },
        licenseKey: "Zq7",
        mirrors: { "https://me:Zq7@mirror": { tries: 1 } },
        lists: [{ "https://me:Zq7@mirror": 1 }],
      };
      const shown = everyForm(reportOf({ addons: { calico: { values } } }));
      assert.doesNotMatch(shown, /Zq7/);
      for (const kept of ["--port=80", "BoundToken=true", "AccountName=logs", "user unset → ops"])
        assert.ok(shown.includes(kept), kept);
    });
  });

  describe("from a program's arguments", () => {
    const args = (patch = {}) =>
      patched(
        azureCluster({ admin: { windowsPassword: "Zq7-marker" }, azure: { subnetId: Promise.resolve("id") } }),
        patch,
      );

    it("holds no secret, and says what it cannot compare", () => {
      const [before, after] = [args(), args(onWin({ count: 3 }))].map(exportClusterFile);
      assert.doesNotMatch(before, /Zq7/);
      const report = diffDescriptions(described(before), described(after), []);
      assert.deepEqual(actionsIn(report), { "demo-win-2": "add" });
      assert.deepEqual(report.notes, ["Only a preview can tell whether azure.subnetId changes."]);
    });
  });

  describe("in Markdown", () => {
    it("stays short at 500 nodes, in few pools or in many", () => {
      const upgrade = { kubernetesVersion: "1.35.0" };
      const network = { podCidr: "10.128.0.0/14" };
      const few = asMarkdown([reportOf(upgrade, azureCluster({ network, ...onWin({ count: 495 }) }))]);
      assert.match(few, /^! upgrade demo-win-0\.\.494 \(win, drained\)$/m);
      assert.ok(few.split("```mermaid")[0].split("\n").length < 40);

      const pools = Object.fromEntries(Array.from({ length: 493 }, (_, at) => [`p${at}`, { os: "linux" }]));
      const many = asMarkdown([
        reportOf({ ...upgrade, pools: { win: { count: 1 } } }, azureCluster({ network, pools })),
      ]);
      assert.match(many, /^### hybrid-k8s: 1 to remove, 499 to upgrade\n[^]*^- remove demo-win-1 /m);
      assert.ok(many.split("```mermaid")[0].split("\n").length < 90 && many.length < 6000);
    });

    it("keeps the user's text inside its code block", () => {
      const text = "\n````\n# @everyone <b>\u001b[2J";
      const lines = asMarkdown([reportOf({ containerd: { linux: { [text]: text } } })]).split("\n");
      assert.deepEqual(
        lines.filter((line) => /^\s*[`#]/.test(line)),
        [lines[0], "`````diff", "`````", "```mermaid", "```"],
      );
      assert.deepEqual([lines[2], lines.at(-1)], ["`````diff", "```"]);
      assert.ok(lines.some((line) => line.includes("@everyone")) && !lines.join("").includes("\u001b"));
    });
  });
});
