import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http2 from "node:http2";
import os from "node:os";
import path from "node:path";
import { parse } from "yaml";
import { testedReleases } from "../../../rig/releases";
import { placeholderFacts } from "../../../src/bootstrap";
import { renderNode, settingsFiles } from "../../helpers/node-files";
import { checkNodePool } from "../../../src/bootstrap/check-cluster";
import { azure as azurePlatform } from "../../../src/platforms/azure";
import { azureCluster, azureNodePool, errorsOf, patched, planOf, warningsOf } from "../../helpers/clusters";
import { skipWithout } from "../../helpers/shared";
import { requireTool } from "../../helpers/tools";

const providers = "/subscriptions/0/resourceGroups/shared/providers";
const registry = `${providers}/Microsoft.ContainerRegistry/registries/apps`;
const checksums = {
  "linux/acr-credential-provider": "a".repeat(64),
  "windows/acr-credential-provider": "b".repeat(64),
};
const withAcr = { azure: { containerRegistryIds: { apps: registry } }, checksums };
const errorsWith = (patch) => errorsOf(azureCluster(patched(withAcr, patch)));

const nodeOf = (pool) => planOf(withAcr).nodes.find((node) => node.pool === pool);
const flagOf = ({ kubelet }, name) =>
  kubelet.flags.find((flag) => flag.startsWith(`--image-credential-provider-${name}=`))?.split("=")[1];
const configOf = (node) => renderNode(node).find((file) => file.path === flagOf(node, "config")).content;

describe("pulling from Azure Container Registry", () => {
  it("leads each kubelet from its flags to its role's identity, in a file that travels with the accounts", () => {
    const pullIdentity = { tenantId: "tenant", ids: { controlPlane: "masters", agent: "agents" } };
    for (const [pool, identity] of Object.entries({ controlPlane: "masters", lin: "agents", win: "agents" })) {
      const node = nodeOf(pool);
      const [{ args }] = parse(configOf(node)).providers;
      const files = settingsFiles(node, { facts: placeholderFacts, accounts: { pullIdentity } });
      const { content, secret } = files.find((file) => file.path === args[0]);
      assert.equal(secret, true);
      assert.deepEqual(JSON.parse(content), {
        cloud: "AzurePublicCloud",
        tenantId: "tenant",
        useManagedIdentityExtension: true,
        userAssignedIdentityID: identity,
      });
      assert.equal(node.downloads.at(-1).sha256, checksums[`${node.os}/acr-credential-provider`]);
    }
  });

  it("gives the kubelets nothing without a registry, or when it is turned off", () => {
    for (const patch of [{}, patched(withAcr, { azure: { acrCredentialProvider: false } })]) {
      assert.doesNotMatch(JSON.stringify(planOf(patch)), /credential-provider/);
    }
  });

  it("asks for the digest of each system in use, and says how to get it", () => {
    const errors = errorsOf(azureCluster({ azure: withAcr.azure, pools: { win: null } }));
    assert.equal(errors.length, 1);
    assert.match(errors[0], /^checksums.linux\/acr-credential-provider: .*provider-linux-amd64 \| sha256sum/);
  });

  it("refuses a host for an id, a registry named twice, and another provider's flags", () => {
    const ids = (containerRegistryIds) => errorsWith({ azure: { containerRegistryIds } }).join();
    assert.match(ids({ apps: "apps.azurecr.io" }), /^azure.containerRegistryIds.apps: .*resource id/);
    assert.match(ids({ again: registry.toUpperCase() }), /^azure.containerRegistryIds.again: apps is the same/);
    const flags = { "image-credential-provider-config": "/a", "image-credential-provider-bin-dir": "/b" };
    const own = { pools: { lin: { kubelet: { flags } } } };
    assert.match(errorsWith(own)[0], /set azure.acrCredentialProvider to false/);
    assert.deepEqual(errorsOf(azureCluster(own)), []);
  });

  it("warns that the identity does not open a mirror", () => {
    const mirror = { images: "apps.azurecr.io/k8s" };
    assert.match(warningsOf(azureCluster({ ...withAcr, mirror })).join(), /^mirror.images: .*managed identity/);
  });

  it("works in a node pool that has an identity", () => {
    const check = (azure) =>
      checkNodePool(azureNodePool({ checksums, azure: { acrCredentialProvider: true, ...azure } }), azurePlatform);
    assert.throws(() => check({}), /azure.agentIdentityId\n.*needs an identity/);
    const { plan } = check({ agentIdentityId: `${providers}/Microsoft.ManagedIdentity/userAssignedIdentities/a` });
    assert.equal(configOf(plan.nodes[0]), configOf(nodeOf("win")));
  });
});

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
