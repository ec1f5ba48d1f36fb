import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http2 from "node:http2";
import os from "node:os";
import path from "node:path";
import { testedReleases } from "../../../rig/releases";
import { skipWithout } from "../../helpers/shared";
import { requireTool } from "../../helpers/tools";
import { configOf, nodeOf } from "./acr-support";

for (const version of testedReleases) {
  describe(`the real kubelet ${version}, given the credential provider's configuration`, function () {
    this.timeout(120_000);
    let kubelet, folder, runtime;

    /** A runtime that knows only its version, which the kubelet asks before it reads the providers. */
    function answer(stream, headers) {
      const versions = "\x0a\x050.1.0\x12\x04none\x1a\x051.0.0\x22\x02v1";
      const message = Buffer.from(headers[":path"].endsWith("/Version") ? versions : "");
      stream.on("error", () => undefined).resume();
      stream.respond({ ":status": 200, "content-type": "application/grpc" }, { waitForTrailers: true });
      stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" }));
      stream.end(Buffer.concat([Buffer.from([0, 0, 0, 0, message.length]), message]));
    }

    /** It looks for the program once the configuration has passed, so an empty folder ends it before it starts anything. */
    function outputFor(config) {
      const [providersFile, settingsFile] = ["providers.yaml", "kubelet.json"].map((name) => path.join(folder, name));
      const settings = {
        apiVersion: "kubelet.config.k8s.io/v1beta1",
        kind: "KubeletConfiguration",
        authentication: { webhook: { enabled: false } },
        authorization: { mode: "AlwaysAllow" },
        containerRuntimeEndpoint: `unix://${folder}/runtime.sock`,
        failSwapOn: false,
        failCgroupV1: false,
        cgroupsPerQOS: false,
        enforceNodeAllocatable: [],
        featureGates: { KubeletInUserNamespace: true },
      };
      fs.writeFileSync(providersFile, config);
      fs.writeFileSync(settingsFile, JSON.stringify(settings));
      const isolated = [
        "-rnm",
        "sh",
        "-c",
        'mount -t tmpfs none /var/lib && mount -t tmpfs none /var/log && exec "$@"',
        "-",
      ];
      const flags = [
        `--config=${settingsFile}`,
        `--image-credential-provider-config=${providersFile}`,
        `--image-credential-provider-bin-dir=${folder}`,
      ];
      return new Promise<string>((resolve) => {
        execFile("unshare", [...isolated, kubelet, ...flags], { timeout: 60_000 }, (_error, _out, log) => resolve(log));
      });
    }

    before(async function () {
      if (spawnSync("unshare", ["-rnm", "true"]).status !== 0) skipWithout(this, "network namespaces");
      kubelet = await requireTool(this, `kubelet@${version}`);
      folder = fs.mkdtempSync(path.join(os.tmpdir(), "acr-"));
      runtime = http2.createServer().on("stream", answer).listen(path.join(folder, "runtime.sock"));
      await once(runtime, "listening");
    });
    after(() => {
      runtime?.close();
      if (folder) fs.rmSync(folder, { recursive: true });
    });

    it("accepts that of both systems, and would refuse a wrong one", async () => {
      for (const pool of ["lin", "win"]) {
        assert.match(await outputFor(configOf(nodeOf(pool))), /plugin binary executable .* did not exist/);
      }
      const wrong = configOf(nodeOf("lin")).replace(/.*defaultCacheDuration.*\n/, "");
      assert.match(await outputFor(wrong), /defaultCacheDuration: Required/);
    });
  });
}
