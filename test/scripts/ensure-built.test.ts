import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { root } from "../cli/command";
import { newFolder } from "../description/file/files";

/** Stands in for npm. Its build copies one file, and fails on a source that says so. */
const npm = `
  const fs = require("node:fs");
  console.log("built");
  fs.cpSync("src/a.ts", "dist/a.js");
  process.exitCode = Number(fs.readFileSync("src/a.ts", "utf8") === "broken");`;

describe("the build before the tests", () => {
  let clone;

  function write(name, content) {
    fs.mkdirSync(path.dirname(path.join(clone, name)), { recursive: true });
    fs.writeFileSync(path.join(clone, name), content);
  }

  function outcome() {
    const options = { cwd: clone, env: { npm_execpath: path.join(clone, "npm.cjs") }, encoding: "utf8" };
    const { status, stdout } = spawnSync(process.execPath, [path.join(root, "scripts/ensure-built.mjs")], options);
    return status === 0 ? stdout.trim() || "skipped" : "failed";
  }

  beforeEach(() => {
    clone = newFolder();
    write("npm.cjs", npm);
    write("node_modules/.package-lock.json", "{}");
    write("src/a.ts", "first");
    assert.equal(outcome(), "built");
  });

  it("is skipped when nothing has changed", () => assert.equal(outcome(), "skipped"));

  it("runs once after a change to the source, the packages or dist/", () => {
    for (const name of ["src/a.ts", "src/new/b.sh", "node_modules/.package-lock.json", "dist/a.js"]) {
      write(name, "changed");
      assert.deepEqual([outcome(), outcome()], ["built", "skipped"], name);
    }
  });

  it("runs again for as long as it fails", () => {
    write("src/a.ts", "broken");
    assert.deepEqual([outcome(), outcome()], ["failed", "failed"]);
  });
});
