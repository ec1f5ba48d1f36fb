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

describe("a script without its comments", () => {
  it("keeps its first line and its line numbers", () => {
    assert.equal(withoutComments("#!/bin/bash\n# Why.\n  # How.\necho '#' $#\n"), "#!/bin/bash\n\n\necho '#' $#\n");
  });
});

describe("a Linux bundle", () => {
  it("is unpacked to the same bytes by the launchers and the loader, whatever the text and the locale", function () {
    if (process.platform !== "linux") skipWithout(this, "Linux");
    const texts = fc.sample(fc.string({ unit: "binary" }), seeded).filter((text) => !text.includes("\0"));
    const contents = ["", "\n\n", " a\\\n\tb ", "%s $(id) `id`", "-n", "\x01\x7f\r\n", "é\x01", ...texts];
    const bundle = linuxBundle({ "": contents.map((content, index) => ({ path: `/etc/${index}`, content })) });
    for (const [launcher, LC_ALL] of [
      "platforms/azure/bootstrap/linux/launcher.sh",
      "bootstrap/linux/tasks/launcher.sh",
      "bootstrap/linux/loader/loader.sh",
    ].flatMap((name) => [
      [name, "C"],
      [name, "C.UTF-8"],
    ])) {
      const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bundle-"));
      try {
        const [unpack] = /while read .* gunzip\)/.exec(readScript(launcher));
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
