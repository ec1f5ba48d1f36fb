import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { callApi } from "../../rig/cluster/client";
import { checkout } from "../../rig/engine/stack";
import { armProblems } from "../helpers/arm";
import { azureCluster, patched } from "../helpers/clusters";
import { slowInEngine as slow } from "../helpers/quick";
import { needsSharedData, sharedData } from "../helpers/shared";
import { activeTokens, readyNodes, succeeded, useDeployment } from "./support";

function importedWithBlanksFilled(file) {
  const command = [path.join(checkout, "dist/cli/main.js"), "import", file, "--json"];
  const { cluster } = JSON.parse(execFileSync(process.execPath, command, { encoding: "utf8" }));
  const { name, kubernetesVersion, admin, azure } = azureCluster();
  return patched(cluster, { name, kubernetesVersion, admin, azure });
}

function systemsIn(file) {
  const { masterProfile, agentPoolProfiles } = JSON.parse(fs.readFileSync(file, "utf8")).properties;
  return [masterProfile, ...agentPoolProfiles]
    .flatMap(({ count, osType = "linux" }) => Array(count).fill(osType.toLowerCase()))
    .sort();
}

const suites = { "acs__feature-gates-1.10.json": slow.describe, "aks__windows__kubernetes-hybrid.json": describe };

for (const [name, suite] of Object.entries(suites)) {
  suite(`the real engine, with ${name} imported`, function () {
    this.timeout(300_000);
    const file = path.join(sharedData, "apimodels", name);
    before(needsSharedData);
    const deployment = useDeployment(() => importedWithBlanksFilled(file));

    it("ends `up` with the apimodel's nodes Ready, and a kubeconfig that reaches them", async () => {
      const { stack, cluster } = deployment;
      succeeded(await stack.up());
      const { nodes, kubeconfig } = await stack.outputs();
      assert.deepEqual(readyNodes(cluster), Object.keys(nodes).sort());
      const { body } = await callApi(kubeconfig, "GET", "/api/v1/nodes");
      assert.deepEqual(body.items.map(({ status }) => status.nodeInfo.operatingSystem).sort(), systemsIn(file));
      assert.equal(cluster.founders.length, 1);
      assert.deepEqual(activeTokens(cluster), []);
    });

    it("has sent Azure only what its schemas accept", () => {
      const { calls } = deployment.cloud;
      assert.ok(calls.length > 0);
      assert.deepEqual(
        calls.flatMap(({ kind, inputs }) => armProblems(kind, inputs)),
        [],
      );
    });

    it("then previews no change", async () => {
      assert.deepEqual(succeeded(await deployment.stack.preview("--expect-no-changes")).changes, []);
    });

    it("leaves nothing after `destroy`", async () => {
      const { stack, cloud } = deployment;
      const created = cloud.list().map(({ name }) => name);
      succeeded(await stack.destroy());
      assert.ok(created.length > 0);
      assert.deepEqual(cloud.list(), []);
      assert.deepEqual((await stack.export()).deployment.resources ?? [], []);
    });
  });
}
