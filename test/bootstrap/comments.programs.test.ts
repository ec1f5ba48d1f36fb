import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { withoutComments } from "../../src/bootstrap/comments";
import { skipWithout } from "../helpers/shared";
import { requireTool } from "../helpers/tools";

const source = path.resolve(__dirname, "../../src");

const sources = (extension) =>
  fs
    .readdirSync(source, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(extension))
    .map((name) => fs.readFileSync(path.join(source, name), "utf8"));

describe("a script without its comments", () => {
  it("is the same program to bash, which would notice a line lost from a here-document", function () {
    if (process.platform !== "linux") skipWithout(this, "Linux");
    const parsed = (script) => execFileSync("bash", { input: `f() {\n${script}\n}; declare -f f`, encoding: "utf8" });
    const trap = "cat <<E\n# text\nE";
    assert.notEqual(parsed(withoutComments(trap)), parsed(trap));
    for (const script of sources(".sh")) assert.equal(parsed(withoutComments(script)), parsed(script));
  });

  it("is the same program to PowerShell, which would notice a line lost from a here-string", async function () {
    const describeTokens = `foreach ($script in ConvertFrom-Json ([Console]::In.ReadToEnd())) {
      $tokens = $null
      $tree = [Management.Automation.Language.Parser]::ParseInput($script, [ref]$tokens, [ref]$null)
      ConvertTo-Json -Compress (@($tokens | Where-Object Kind -ne Comment).Text + [bool]$tree.ScriptRequirements)
    }`;
    const scripts = ["@'\n# text\n'@", ...sources(".ps1")];
    const lines = execFileSync(await requireTool(this, "pwsh"), ["-NoProfile", "-Command", describeTokens], {
      input: JSON.stringify([...scripts, ...scripts.map(withoutComments)]),
      env: { ...process.env, POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" },
      encoding: "utf8",
    }).match(/.+/g);
    const [before, after] = [lines.slice(0, scripts.length), lines.slice(scripts.length)];
    assert.notEqual(after[0], before[0]);
    assert.deepEqual(after.slice(1), before.slice(1));
  });
});
