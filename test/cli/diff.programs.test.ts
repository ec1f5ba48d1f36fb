import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import { answerOf } from "../diff/support";
import { save } from "../description/file/files";
import { azureCluster, patched, vsphereCluster } from "../helpers/clusters";
import { cli, root } from "./command";

describe("hybrid-k8s diff", () => {
  const base = save(azureCluster());

  it("prints the report that the manual shows", () => {
    const page = fs.readFileSync(path.join(root, "docs/diff.md"), "utf8");
    const [shown] = /^Changes to demo[^]*?(?=^```)/m.exec(page);
    const example = path.join(root, "examples/azure.yaml");
    const pools = { lin: { vmSize: "Standard_D8s_v5" }, win: { kubelet: { config: { maxPods: 50 } } } };
    const edited = patched(parse(fs.readFileSync(example, "utf8")), { pools, coreDns: { replicas: 3 } });
    assert.equal(cli(["diff", example, save(edited)]).stdout, shown);
  });

  it("exits 3 only for the actions of --fail-on, and still prints the report", () => {
    const smaller = save(azureCluster({ pools: { win: { count: 1 } } }));
    assert.equal(cli(["diff", base, smaller, "--fail-on", "replace,add"]).status, 0);
    const { status, stdout } = cli(["diff", base, smaller, "--fail-on", "remove", "--fail-on", "add", "--json"]);
    assert.deepEqual([status, JSON.parse(stdout).nodes.at(-1).action], [3, "remove"]);
  });

  const off = (name) => ({ addons: { [name]: { enabled: false } } });
  for (const [what, cluster, patch, shown] of [
    ["Calico", azureCluster, off("calico"), /^- remove calico \(Release\)\n +Warning: Every node loses/m],
    ["vSphere's disk driver", vsphereCluster, off("diskCsi"), /^- remove vsphere-csi \(.*\n +Warning: .*volumes/m],
    [
      "a role of the masters",
      azureCluster,
      off("cloudController"),
      /^- remove RoleAssignment masters-network, masters-read$/m,
    ],
    [
      "the last pool's RuntimeClass",
      azureCluster,
      { pools: { win: { windowsVersion: "2025" } } },
      /^- remove windows-2022 \(RuntimeClass\)\n +Warning: /m,
    ],
  ] as const) {
    it(`stops at the removal of ${what}, and names it`, () => {
      const { status, stdout } = cli([
        "diff",
        save(cluster()),
        save(cluster(patch)),
        "--fail-on",
        "remove",
        "--markdown",
      ]);
      assert.equal(status, 3, stdout);
      assert.match(stdout, /^### hybrid-k8s: .*add-ons? .*to remove/);
      assert.match(stdout, shown);
    });
  }

  it("names each VM that changes in place, in a large pool with gaps, and stops for that only at `update`", () => {
    const pool = { count: 60, zones: ["1", "2"], nodes: { 0: { removed: true } } };
    const files = [{}, { tags: { tier: "web" } }].map((more) =>
      save(
        azureCluster({
          admin: { username: "config", windowsPassword: { secret: "password" } },
          pools: { win: { ...pool, ...more } },
        }),
      ),
    );
    const { status, stdout, stderr } = cli(["diff", ...files, "--fail-on", "remove,replace,update"]);
    assert.match(stdout, /^Changes to demo: 59 nodes with a changed VM or interface, 5 unchanged$/m);
    assert.match(stdout, /^~ update VirtualMachine demo-win-1\.\.59\n +tags\.tier unset → web$/m);
    assert.deepEqual([status, stderr.match(/--fail-on \w+/g)], [3, ["--fail-on update"]]);
  });

  it("exits 2 for an action that it does not know, and for two forms at once", () => {
    for (const flags of [
      ["--fail-on", "delete"],
      ["--fail-on", ""],
      ["--json", "--markdown"],
    ]) {
      assert.equal(cli(["diff", base, base, ...flags]).status, 2, flags.join(" "));
    }
  });

  it("gives a refusal's line, and in Markdown prints it as the comment", () => {
    const { status, stdout } = cli(["diff", base, save(azureCluster({ kubernetesVersion: "1.33.4" })), "--markdown"]);
    assert.equal(status, 1);
    assert.match(stdout, /^### hybrid-k8s: refused\n\n```diff\n! \S+:3 kubernetesVersion\n.*cannot be downgraded/);
  });

  it("does not take an empty file for a new cluster, and says which file is at fault", () => {
    assert.match(answerOf("diff", save(""), base).errors[0].message, /^In the old file: /);
  });

  it("takes values that uninstall Calico for its removal", () => {
    const emptied = save(azureCluster({ addons: { calico: { values: { installation: { enabled: false } } } } }));
    const { status, stdout } = cli(["diff", base, emptied, "--fail-on", "remove"]);
    assert.equal(status, 3);
    assert.match(stdout, /loses its pod network/);
  });

  it("compares with an old file that an earlier release took and this one refuses", () => {
    const old = save(azureCluster({ pools: { lin: { kubelet: { config: { kubeReserved: { cpu: "3" } } } } } }));
    const { nodes, clusters } = answerOf("diff", old, base);
    assert.deepEqual(
      nodes.filter(({ action }) => action !== "none").map(({ name }) => name),
      ["demo-lin-0", "demo-lin-1"],
    );
    assert.match(clusters[0].notes.join(), /kubeReserved.cpu is now refused/);
    assert.equal(cli(["diff", old, base, "--fail-on", "remove"]).status, 3);
    assert.match(
      answerOf("diff", save(azureCluster({ kubelet: { konfig: {} } })), base).errors[0].message,
      /^In the old file: /,
    );
  });

  it("shows the add-ons that another vCenter password changes, and not the password", () => {
    const files = ["Zq7-marker", { secret: "vcenter" }].map((password) =>
      save(vsphereCluster({ vsphere: { password } })),
    );
    const answer = answerOf("diff", ...files);
    assert.deepEqual(
      answer.clusters[0].addons.filter(({ kind }) => kind === "Secret").map(({ name, reasons }) => [name, ...reasons]),
      [
        ["vsphere-cpi", "stringData changes (secret)"],
        ["vsphere-csi", "stringData changes (secret)"],
      ],
    );
    assert.doesNotMatch(JSON.stringify(answer), /Zq7/);
  });

  it("takes what a program exports, with outputs among a chart's values", () => {
    const exported = (replicas) => {
      const addons = { calico: { values: { id: "[unknown]", replicas } } };
      return save(azureCluster({ azure: { resourceGroupName: "[unknown]" }, addons }));
    };
    const [{ addons }] = answerOf("diff", exported(1), exported(2)).clusters;
    assert.deepEqual(addons, [
      { name: "calico", kind: "Release", action: "update", reasons: ["values.replicas 1 → 2"] },
    ]);
  });
});
