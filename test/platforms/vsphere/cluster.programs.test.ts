import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";

describe("VSphereCluster", () => {
  it("never loads Azure's SDK, which an AzureCluster does", function () {
    this.timeout(120_000);
    const script = `
      const pulumi = require("@pulumi/pulumi");
      const { AzureCluster, VSphereCluster } = require("./src");
      const { azureCluster, vsphereCluster } = require("./test/helpers/clusters");
      const isLoaded = () => Object.keys(require.cache).some((file) => file.includes("azure-native"));
      pulumi.runtime.setMocks({ newResource: () => ({ state: {} }), call: () => ({}) }, "test", "test", true).then(() => {
        new VSphereCluster("a", vsphereCluster());
        const before = isLoaded();
        new AzureCluster("b", azureCluster());
        require("node:fs").writeSync(1, JSON.stringify([before, isLoaded()]));
        process.removeAllListeners("exit").exit();
      });`;
    const output = execFileSync(process.execPath, ["-r", "tsx/cjs", "-e", script], {
      cwd: path.resolve(__dirname, "../../.."),
    });
    assert.match(output.toString(), /\[false,true]$/);
  });
});
