import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import { newFolder, save } from "../description/file/files";
import { azureCluster } from "../helpers/clusters";
import { cli } from "./command";
import { json, withPassword } from "./main-support";

describe("hybrid-k8s", function () {
  this.timeout(120_000);

  it("exits 2 on wrong usage, and 0 for help", () => {
    const usages = [
      [],
      ["valdate", "a"],
      ["validate"],
      ["validate", "a", "b"],
      ["render", "a"],
      ["plan", "a", "--jsn"],
    ];
    for (const args of usages) assert.equal(cli(args).status, 2, args.join(" "));
    assert.equal(cli(["--help"]).status, 0);
  });

  describe("validate", () => {
    const bad = "name: demo\nname: again\npools:\n  win:\n    os: windows\n    count: -1\n";

    it("gives every error with its file, line and path, and no stack trace", () => {
      const { status, stdout, stderr } = cli(["validate", save(bad)]);
      assert.deepEqual([status, stdout], [1, ""]);
      for (const place of [":1 kubernetesVersion", ":2 name", ":6 pools.win.count"])
        assert.ok(stderr.includes(`cluster.yaml${place}\n  `), place);
      assert.doesNotMatch(stderr, /^\s+at /m);
    });

    it("gives errors as JSON on standard output", () => {
      const { path, line } = json("validate", save(bad)).errors.at(-1);
      assert.deepEqual([path, line], ["pools.win.count", 6]);
      assert.match(json("validate", "absent.yaml").errors[0].message, /no such file/);
    });

    it("keeps a key's control characters from the terminal", () => {
      assert.ok(!cli(["validate", save('"a\\e[2J": 1')]).stderr.includes("\x1b"));
    });

    it("accepts a secret's key unresolved, and warns of a literal without repeating it", () => {
      assert.deepEqual(json("validate", withPassword({ secret: "password" })), { warnings: [] });
      const { warnings } = json("validate", withPassword("Zq7-marker"));
      assert.deepEqual(
        warnings.map(({ path }) => path),
        ["admin.windowsPassword"],
      );
      assert.doesNotMatch(JSON.stringify(warnings), /Zq7/);
    });
  });

  describe("render", () => {
    it("writes each node's files at their paths on the node", () => {
      const out = path.join(newFolder(), "new/out");
      const { files } = json("render", save(azureCluster()), "--out", out);
      assert.equal(fs.readdirSync(out).length, 7);
      assert.ok(files.some((name) => /^demo-win-0\/hybrid-k8s\/scripts\/.*\.ps1$/.test(name)));
      assert.ok(files.some((name) => /^demo-lin-0\/opt\/hybrid-k8s\/.*\.sh$/.test(name)));
      for (const name of files) assert.ok(fs.statSync(path.join(out, name)).isFile(), name);
    });

    it("deletes nothing, writes through no link, and names what an earlier run left", () => {
      const [out, elsewhere] = [newFolder(), save("mine")];
      const [first] = json("render", save(azureCluster()), "--out", out).files;
      fs.writeFileSync(path.join(out, "notes.txt"), "mine");
      fs.rmSync(path.join(out, first));
      fs.symlinkSync(elsewhere, path.join(out, first));

      const { warnings } = json("render", save(azureCluster({ pools: { win: { count: 1 } } })), "--out", out);
      assert.deepEqual(
        warnings.map(({ message }) => message.split(" ")[0]),
        ["demo-win-1"],
      );
      for (const file of [elsewhere, path.join(out, "notes.txt")]) assert.equal(fs.readFileSync(file, "utf8"), "mine");
      assert.ok(fs.existsSync(path.join(out, "demo-win-1")));
    });

    it("refuses a file as its folder", () => {
      assert.match(json("render", save(azureCluster()), "--out", save("")).errors[0].message, /a folder is needed/);
    });
  });

  describe("import", () => {
    it("prints only the cluster file on standard output, and notes with their lines beside it", () => {
      const pool = { name: "on", count: 1, customNodeLabels: { a: "no", b: "010" } };
      const file = save(
        { properties: { masterProfile: { count: 1, cosmosEtcd: true }, agentPoolProfiles: [pool] } },
        "model.json",
      );
      const { status, stdout, stderr } = cli(["import", file]);
      assert.equal(status, 0);
      for (const version of ["1.1", "1.2"]) assert.deepEqual(parse(stdout, { version }), json("import", file).cluster);
      assert.match(stdout, /^# To fill in: kubernetesVersion$/m);
      assert.match(stderr, /model\.json:5 properties\.masterProfile\.cosmosEtcd\n/);
    });
  });
});
