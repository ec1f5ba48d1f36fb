import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pulumiVersions } from "../../rig/tools";
import { OLDEST_PULUMI } from "../../src/cluster/checks";
import { root } from "../cli/command";
import { skipWithout } from "../helpers/shared";

describe("the Pulumi CLI of the tests and the demo", () => {
  let folder, built;

  /** A shell script that plays a CLI. */
  function cliIn(place, script) {
    const file = path.join(folder, place, "pulumi");
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return file;
  }

  /** Runs `rig/tool.ts pulumi` with only these CLIs on PATH. */
  function choose(clis, more = {}) {
    const PATH = clis.map((cli) => path.dirname(cli)).join(path.delimiter);
    const env = { PATH, XDG_CACHE_HOME: path.join(folder, "cache"), ...more };
    const command = ["-r", "tsx/cjs", "rig/tool.ts", "pulumi"];
    const { stdout, stderr } = spawnSync(process.execPath, command, { cwd: root, env, encoding: "utf8" });
    return { chosen: stdout.trim(), said: stderr.trim() };
  }

  beforeEach(function () {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-tools-"));
    if (process.platform === "win32") skipWithout(this, "Linux or macOS");
    // With this in the cache, nothing is installed.
    built = cliIn(`cache/pulumi-hybrid-k8s/pulumi-go-${pulumiVersions.oldest}/bin`, "exit 1");
  });
  afterEach(() => fs.rmSync(folder, { recursive: true }));

  it("has the same minimum as the package", () => {
    assert.equal(pulumiVersions.oldest, OLDEST_PULUMI);
  });

  it("is the one on PATH, if that is new enough", () => {
    const cli = cliIn("current", `echo v${OLDEST_PULUMI}`);
    assert.deepEqual(choose([cli]), { chosen: cli, said: "" });
  });

  it("is never an old one, from PATH or from the cache, and the one on PATH is named", () => {
    const old = cliIn("old", "echo v3.99.0");
    cliIn("cache/pulumi-hybrid-k8s/pulumi-core-3.125.0/bin", "echo v3.125.0");
    const said = `Passing over ${old}: it is Pulumi 3.99.0, and this needs ${OLDEST_PULUMI} or later.`;
    assert.deepEqual(choose([old]), { chosen: built, said });
  });

  it("is a later one on PATH, after one that is old and one that tells no version", () => {
    const clis = [cliIn("old", "echo v3.125.0"), cliIn("broken", "exit 1"), cliIn("new", "echo v3.1000.0-alpha.1")];
    const { chosen, said } = choose(clis);
    assert.equal(chosen, clis[2]);
    assert.match(said, /^.*old.pulumi: it is Pulumi 3\.125\.0.*\n.*broken.pulumi: it does not tell its version.*$/);
  });

  it("is the installer's before Go's, except in CI", () => {
    const installed = cliIn(`cache/pulumi-hybrid-k8s/pulumi-${pulumiVersions.oldest}/bin`, "exit 1");
    assert.deepEqual([choose([]).chosen, choose([], { CI: "1" }).chosen], [installed, built]);
  });
});
