import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import { root } from "../cli/command";

const read = (name) => fs.readFileSync(path.join(root, "examples/github-actions", name), "utf8");

describe("the GitHub Actions examples", () => {
  it("give a pull request no secret", () => {
    assert.doesNotMatch(read("diff.yml"), /secrets\.|id-token|pull_request_target/);
    assert.deepEqual(Object.keys(parse(read("apply.yml")).on), ["push", "workflow_dispatch"]);
  });
});
