import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { placeholderFacts } from "../../src/bootstrap";
import { settingsFiles } from "../helpers/node-files";
import { readScript } from "../../src/bootstrap/scripts";
import { planOf, seeded } from "../helpers/clusters";
import { runOnNode, useNodeRoots } from "../helpers/node-root";

describe("the Linux scripts with a proxy", () => {
  const [, , , agent] = planOf({ proxy: { http: "http://proxy.test:3128" } }).nodes;
  const newRoot = useNodeRoots();

  function run(script, proxy, env = {}) {
    const root = newRoot(settingsFiles(agent, { facts: placeholderFacts, accounts: { proxy } }));
    fs.writeFileSync(path.join(root, "kubeadm"), "#!/bin/sh\necho ran; env | grep -i _proxy; true", { mode: 0o755 });
    const input = `${readScript("bootstrap/linux/common.sh")}\n${script}`;
    const { status, stdout, stderr } = runOnNode(root, ["bash", "-eu"], {
      input,
      env: { ...env, PATH: process.env.PATH },
    });
    assert.equal(status, 0, stderr);
    return stdout;
  }

  it("hand any account to a download as it is, and keep it out of the log", () => {
    const text = fc.string({ unit: "grapheme", minLength: 1 });
    for (const password of [`a@b:c/d e%20'"$(id)\\=`, ...fc.sample(text, { ...seeded, numRuns: 5 })]) {
      const script = 'with_proxy printenv http_proxy; logged with_proxy printenv HTTPS_PROXY; cat "$LOG"; rm "$LOG"';
      const [given, logged] = run(script, { username: "CORP\\nodes", password }).split("\n");
      const url = new URL(given);
      assert.deepEqual([url.username, url.password].map(decodeURIComponent), ["CORP\\nodes", password]);
      assert.equal(logged, "http://***@proxy.test:3128");
    }
  });

  it("hide from kubeadm even a proxy that the image sets", () => {
    const env = { https_proxy: "http://image.test", HTTP_PROXY: "http://image.test" };
    assert.equal(run("PATH=$PWD:$PATH; kubeadm", undefined, env), "ran\n");
  });
});
