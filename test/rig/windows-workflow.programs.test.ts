import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import { assertDisposable } from "../../rig/windows/native";
import { requireTool } from "../helpers/tools";

const workflow = fs.readFileSync(path.resolve(__dirname, "../../.github/workflows/windows.yml"), "utf8");

describe("the Windows workflow", () => {
  it("passes actionlint, which refuses a faulty copy", async function () {
    const actionlint = await requireTool(this, "actionlint");
    const lint = (input) => spawnSync(actionlint, ["-"], { input, encoding: "utf8" });
    const { status, stdout } = lint(workflow);
    assert.equal(status, 0, stdout);
    assert.match(lint(workflow.replace("windows-2022", "windows-2202")).stdout, /"windows-2202" is unknown/);
  });

  it("marks its runner as disposable, without which the tests refuse to run on Windows itself", () => {
    assertDisposable(parse(workflow).jobs.setup.steps.at(-1).env);
    for (const env of [{}, { CI: "true" }, { HYBRID_K8S_DISPOSABLE_MACHINE: "no" }]) {
      assert.throws(() => assertDisposable(env), /Set HYBRID_K8S_DISPOSABLE_MACHINE=yes only on a machine/);
    }
  });
});
