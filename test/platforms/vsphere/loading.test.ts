import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { root } from "../../cli/command";
import { azureCluster, vsphereCluster } from "../../helpers/clusters";

const program = `
  const [component, args] = JSON.parse(process.argv[1]);
  require("@pulumi/pulumi").runtime.setMocks({ newResource: () => new Promise(() => {}), call: () => ({}) });
  new (require("pulumi-hybrid-k8s")[component])("demo", args);
  console.log(Object.keys(require.cache).some((file) => /@pulumi.azure-native/.test(file)));
  // Without the check for promises that are still active.
  process.removeAllListeners("exit").exit();`;

const loadsAzure = (...cluster) =>
  execFileSync(process.execPath, ["-e", program, JSON.stringify(cluster)], { cwd: root, stdio: "pipe" }).toString();

describe("a program that imports the package", () => {
  it("loads azure-native for a cluster on Azure, and not for one on vSphere", () => {
    assert.match(loadsAzure("AzureCluster", azureCluster()), /^true$/m);
    assert.match(loadsAzure("VSphereCluster", vsphereCluster()), /^false$/m);
  });
});
