import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { parse } from "yaml";
import { placeholderFacts } from "../../src/bootstrap";
import { scriptFiles } from "../helpers/node-files";
import { customData, MAX_AZURE_PAYLOAD_BYTES } from "../../src/platforms/azure/bootstrap";
import { checkCluster } from "../../src/platforms";
import { withoutComments } from "../../src/bootstrap/comments";
import { cloudConfig, linuxBundle } from "../../src/bootstrap/linux-node";
import { readScript } from "../../src/bootstrap/scripts";
import { guestInfo, MAX_GUESTINFO_BYTES } from "../../src/platforms/vsphere/bootstrap";
import { planOf, seeded, vsphereCluster } from "../helpers/clusters";
import { skipWithout } from "../helpers/shared";
import { requireTool } from "../helpers/tools";

const source = path.resolve(__dirname, "../../src");

const sources = (extension) =>
  fs
    .readdirSync(source, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(extension))
    .map((name) => fs.readFileSync(path.join(source, name), "utf8"));

function needsLinux() {
  if (process.platform !== "linux") skipWithout(this, "Linux");
}

describe("a script without its comments", () => {
  it("keeps its first line and its line numbers", () => {
    assert.equal(withoutComments("#!/bin/bash\n# Why.\n  # How.\necho '#' $#\n"), "#!/bin/bash\n\n\necho '#' $#\n");
  });

  it("is the same program to bash, which would notice a line lost from a here-document", function () {
    needsLinux.call(this);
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

describe("a Linux bundle", () => {
  it("is unpacked to the same bytes by the launchers and the loader, whatever the text and the locale", function () {
    needsLinux.call(this);
    const texts = fc.sample(fc.string({ unit: "binary" }), seeded).filter((text) => !text.includes("\0"));
    const contents = ["", "\n\n", " a\\\n\tb ", "%s $(id) `id`", "-n", "\x01\x7f\r\n", "é\x01", ...texts];
    const bundle = linuxBundle({ "": contents.map((content, index) => ({ path: `/etc/${index}`, content })) });
    for (const [launcher, LC_ALL] of ["launcher.sh", "tasks/launcher.sh", "loader/loader.sh"].flatMap((name) => [
      [name, "C"],
      [name, "C.UTF-8"],
    ])) {
      const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bundle-"));
      try {
        const [unpack] = /while read .* gunzip\)/.exec(readScript(`bootstrap/linux/${launcher}`));
        const env = { PATH: process.env.PATH, LC_ALL, folder, TASK_FILES: bundle };
        execFileSync("bash", ["-euc", `{ ${unpack}; } <<<"$TASK_FILES"`], { env, stdio: "ignore" });
        const unpacked = contents.map((_, index) => fs.readFileSync(path.join(folder, String(index)), "utf8"));
        assert.deepEqual(unpacked, contents);
      } finally {
        fs.rmSync(folder, { recursive: true });
      }
    }
  });

  it("refuses a NUL, which would begin another file", () => {
    assert.throws(() => linuxBundle({ "": [{ path: "/etc/a", content: "a\0b" }] }), /\/etc\/a holds a NUL/);
  });
});

describe("boot data", () => {
  it("gives cloud-init each file's exact text", () => {
    const text = fc.stringMatching(/^[a# \n:'"-]*$/);
    fc.assert(
      fc.property(fc.array(text, { minLength: 1 }), (contents) => {
        const files = contents.map((content, index) => ({ path: `/etc/${index}`, content, permissions: "0600" }));
        const read = parse(cloudConfig(files, { ssh_pwauth: false }), { version: "1.1" });
        assert.deepEqual(read, { write_files: files, ssh_pwauth: false });
      }),
      seeded,
    );
  });

  it("has the scripts that look after a master on masters only", () => {
    const having = planOf().nodes.filter((node) => scriptFiles(node).some((file) => file.path.endsWith("/etcd.sh")));
    assert.deepEqual(
      having.map(({ name }) => name),
      ["demo-master-0", "demo-master-1", "demo-master-2"],
    );
  });

  it("leaves half of each platform's limit to the user's settings", () => {
    for (const node of planOf().nodes)
      assert.ok(Buffer.from(customData(node, "token"), "base64").length < MAX_AZURE_PAYLOAD_BYTES / 2, node.name);
    for (const node of checkCluster(vsphereCluster()).plan.nodes) {
      const values = Object.values(guestInfo(node, { facts: placeholderFacts }, { token: "token" }));
      for (const value of values) assert.ok(value.length < MAX_GUESTINFO_BYTES / 2, node.name);
    }
  });
});
