import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { azureCluster, vsphereCluster } from "../helpers/clusters";
import { root } from "./command";

describe("the bundled `validate`", () => {
  let folder;
  before(() => (folder = fs.mkdtempSync(path.join(os.tmpdir(), "bundle-"))));
  after(() => fs.rmSync(folder, { recursive: true }));

  function validate(entry, description, nodeOptions = []) {
    const file = path.join(folder, "cluster.json");
    fs.writeFileSync(file, JSON.stringify(description));
    const args = [...nodeOptions, path.join(root, "dist/cli", entry), "validate", file];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
    return { status, stdout, stderr };
  }

  it("neither holds nor loads Pulumi", () => {
    const spy = path.join(folder, "spy.cjs");
    fs.writeFileSync(spy, 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));');
    const { status, stderr } = validate("start.js", azureCluster(), ["--require", spy]);
    assert.equal(status, 0);
    assert.match(stderr, /bundle\.js/);
    assert.doesNotMatch(stderr, /node_modules/);
    const bundled = fs.readFileSync(path.join(root, "dist/cli/validate.bundle.js.LICENSE.txt"), "utf8");
    assert.match(bundled, /^zod$/m);
    assert.doesNotMatch(bundled, /@pulumi/);
  });

  it("answers as the modules do, also where it has to read the nodes' scripts", () => {
    const labels = Object.fromEntries(
      Array.from({ length: 2000 }, (_, at) => [`l${at}`, randomBytes(30).toString("hex")]),
    );
    const cases = [
      [vsphereCluster(), /is valid/],
      [azureCluster({ pools: { win: { count: "two", oss: "windows" } } }), /pools\.win\.count/],
      [
        vsphereCluster({ controlPlane: { labels }, pools: { lin: { labels }, win: { labels } } }),
        /bytes when compressed/,
      ],
    ] as const;
    for (const [description, expected] of cases) {
      const result = validate("start.js", description);
      assert.match(result.stdout + result.stderr, expected);
      assert.deepEqual(result, validate("main.js", description));
    }
  });
});
