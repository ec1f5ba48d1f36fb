import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { loadClusterFile } from "../../../src/platforms/cluster-file";
import { azureCluster } from "../../helpers/clusters";
import { save } from "./files";

const withPassword = (windowsPassword) => save(azureCluster({ admin: { windowsPassword } }));
const valueOf = (output) => new Promise((resolve) => output.apply(resolve));

describe("loadClusterFile", () => {
  const config = new pulumi.Config("files");
  before(() => pulumi.runtime.setAllConfig({ "files:password": "From-config-1", "other:password": "From-other-1" }));
  after(() => pulumi.runtime.setAllConfig({}));

  for (const [written, expected] of [
    [{ secret: "password" }, "From-config-1"],
    [{ secret: "other:password" }, "From-other-1"],
    ["Literal-1234", "Literal-1234"],
  ]) {
    it(`gives ${JSON.stringify(written)} as a secret output`, async () => {
      const { admin, pools } = loadClusterFile(withPassword(written), config);
      assert.equal(await pulumi.isSecret(admin.windowsPassword), true);
      assert.equal(await valueOf(admin.windowsPassword), expected);
      assert.deepEqual(pools, azureCluster().pools);
    });
  }

  it("gives the command that sets a missing secret", () => {
    assert.throws(
      () => loadClusterFile(withPassword({ secret: "absent" }), config),
      /:\d+ admin\.windowsPassword\n.*pulumi config set --secret absent/,
    );
  });

  it("refuses a bad file with lines, as an error that Pulumi prints without a stack", () => {
    assert.throws(
      () => loadClusterFile(save("name: demo\ncontrolPlane:\n  count: 2\n"), config),
      (error) => pulumi.RunError.isInstance(error) && /cluster\.yaml:3 controlPlane\.count\n/.test(error.message),
    );
  });
});
