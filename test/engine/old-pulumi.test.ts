import assert from "node:assert/strict";
import { stringify } from "yaml";
import { SimulatedCluster } from "../../rig/cluster/simulated-cluster";
import { createDeployment } from "../../rig/deployment";
import { azureCluster, vsphereCluster } from "../helpers/clusters";
import { skipWithout } from "../helpers/shared";
import { requireTool } from "../helpers/tools";
import { errorsOf } from "./support";

const refusal = /pulumi-hybrid-k8s needs the Pulumi CLI 3\.248\.0 or later/g;

/** The stack, a provider's settings or the component. */
const isBookkeeping = (type) => /^(pulumi:|hybrid-k8s:index:)/.test(type);

for (const { platform, description, early } of [
  { platform: "Azure", description: azureCluster(), early: [] },
  // Here the password for Windows does not wait for the check. It reaches nothing but the state.
  { platform: "vSphere", description: vsphereCluster(), early: ["random:index/randomPassword:RandomPassword"] },
]) {
  describe(`the real Pulumi 3.125, with a cluster on ${platform}`, function () {
    this.timeout(300_000);
    const cluster = new SimulatedCluster();
    let deployment;
    before(async function () {
      if (process.platform === "win32") skipWithout(this, "Linux or macOS");
      const cli = await requireTool(this, "pulumi@3.125.0");
      deployment = await createDeployment(stringify(description), cluster, { cli, timeoutSeconds: 120 });
      assert.match(await deployment.stack.describe(), /Pulumi v?3\.125\.0/);
    });
    after(async () => {
      await cluster.close();
      deployment?.stack.close();
    });

    for (const command of ["preview", "up"]) {
      it(`fails \`${command}\` with one message that names 3.248, and makes no key or cloud resource`, async () => {
        const { stack, cloud, vcenter } = deployment;
        const result = await stack[command]();
        const { text, changes } = result;
        assert.equal(errorsOf(result).match(refusal)?.length, 1, text);
        // Pulumi shows an error's first line in its progress too, so only the summary is counted.
        assert.equal(text.split("Diagnostics:").at(-1).match(refusal)?.length, 1, text);
        assert.doesNotMatch(text, /^\s+at .*:\d+|unhandled exception|leaked/m);
        assert.deepEqual([...cloud.calls, ...vcenter.calls], []);
        const resources = (await stack.export()).deployment?.resources ?? [];
        const types = [...changes, ...resources].map(({ type }) => type);
        assert.deepEqual(
          types.filter((type) => !isBookkeeping(type) && !early.includes(type)),
          [],
        );
      });
    }
  });
}
