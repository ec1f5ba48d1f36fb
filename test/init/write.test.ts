import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { writeProject } from "../../src/init/write";
import { newFolder, save } from "../description/file/files";
import { filesIn, initProject } from "./support";

describe("writing a project", () => {
  it("joins what a folder has", () => {
    const folder = path.dirname(save("Mine", "README.md"));
    writeProject(folder, { "a/b": "New" });
    assert.deepEqual(filesIn(folder), { "README.md": "Mine", "a/b": "New" });
  });

  it("names every file that is in the way, before it asks anything", async () => {
    const folder = path.dirname(save("Mine"));
    fs.symlinkSync("elsewhere", path.join(folder, "index.ts"));
    const asker = { platform: () => assert.fail("It asked.") };
    await assert.rejects(initProject({}, {}, { folder, asker }), /already has cluster\.yaml, index\.ts, and/);
    assert.deepEqual(fs.readdirSync(folder), ["cluster.yaml", "index.ts"]);
    assert.equal(fs.readFileSync(path.join(folder, "cluster.yaml"), "utf8"), "Mine");
  });

  it("takes back its files and folders when a later one fails", () => {
    const parent = newFolder();
    assert.throws(() => writeProject(path.join(parent, "a/b"), { "c/d": "", "c/d/e": "" }), /is a file/);
    assert.deepEqual(fs.readdirSync(parent), []);
  });

  it("leaves a folder as it was when a file stands where it needs a folder", () => {
    const folder = path.dirname(save("Mine", "vendor"));
    assert.throws(() => writeProject(folder, { a: "", "vendor/b": "" }), /is a file/);
    assert.throws(() => writeProject(path.join(folder, "vendor"), { a: "" }), /is a file/);
    assert.deepEqual(filesIn(folder), { vendor: "Mine" });
  });
});
