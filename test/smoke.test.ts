// The one run of the real engine in `npm test`. `npm run test:engine` has the others.
import assert from "node:assert/strict";
import { activeTokens, readyNodes, succeeded, useDeployment } from "./engine/support";
import { azureCluster } from "./helpers/clusters";

describe("the real engine, with the smallest hybrid cluster", function () {
  this.timeout(300_000);
  const deployment = useDeployment(() =>
    azureCluster({ controlPlane: { count: 1 }, pools: { lin: null, win: { count: 1 } } }),
  );

  it("ends `up` with both nodes Ready, and no join token active", async () => {
    succeeded(await deployment.stack.up());
    assert.deepEqual(readyNodes(deployment.cluster), ["demo-master-0", "demo-win-0"]);
    assert.deepEqual(activeTokens(deployment.cluster), []);
  });
});
