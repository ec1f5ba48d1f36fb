import assert from "node:assert/strict";
import { AzureError } from "../../rig/azure/types";
import { azureCluster, patched } from "../helpers/clusters";
import { activeTokens, errorsOf, readyNodes, succeeded, useDeployment } from "./support";

const description = azureCluster({ pools: { lin: { count: 1 }, win: { count: 1 } } });
const impatient = (timeouts) => patched(description, { timeouts });

describe("the real engine, through one failure after another", function () {
  this.timeout(300_000);
  const deployment = useDeployment(() => description);
  const { cluster } = deployment;

  it("reports Azure's refusal of the first master for want of quota", async () => {
    const { stack, cloud } = deployment;
    cloud.fault = ({ kind, name }) => {
      if (kind !== "VirtualMachine" || name !== "demo-master-0") return;
      throw new AzureError(
        "OperationNotAllowed",
        "Operation results in exceeding approved Total Regional Cores quota.",
      );
    };
    const errors = errorsOf(await stack.up());
    cloud.fault = undefined;
    assert.match(errors, /Total Regional Cores quota/);
    assert.deepEqual(cluster.founders, []);
  });

  it("resumes, and reports a failed setup in the script's own words", async () => {
    cluster.setFaults({ commandFails: { "demo-lin-0": "DownloadFailed: the mirror does not answer" } });
    assert.match(errorsOf(await deployment.stack.up()), /demo-lin-0.*the mirror does not answer/s);
  });

  it("resumes, and names a node that never joins", async () => {
    cluster.setFaults({ neverJoins: ["demo-win-0"] });
    deployment.change(impatient({ joinSeconds: 8 }));
    const errors = errorsOf(await deployment.stack.up());
    assert.match(errors, /demo-win-0.*(join|register)/);
    assert.doesNotMatch(errors, /demo-lin-0/);
    assert.deepEqual(activeTokens(cluster), []);
  });

  it("resumes, and names a node that is never Ready, with the kubelet's reason", async () => {
    cluster.setFaults({ neverReady: { "demo-win-0": "PLEG is not healthy" } });
    deployment.change(impatient({ readySeconds: 3 }));
    assert.match(errorsOf(await deployment.stack.up()), /demo-win-0.*PLEG is not healthy/s);
  });

  it("then finishes, with one cluster and no machine made twice", async () => {
    const { stack, cloud } = deployment;
    cluster.setFaults();
    succeeded(await stack.up());
    assert.deepEqual(readyNodes(cluster), [
      "demo-lin-0",
      "demo-master-0",
      "demo-master-1",
      "demo-master-2",
      "demo-win-0",
    ]);
    assert.equal(cluster.founders.length, 1);
    assert.equal(cloud.calls.filter(({ op, kind }) => op === "create" && kind === "VirtualMachine").length, 5);
    assert.deepEqual(activeTokens(cluster), []);
  });

  it("forgets a vanished machine and its command on `refresh`", async () => {
    const { stack, cloud } = deployment;
    const { id } = cloud.list("VirtualMachine").find(({ name }) => name === "demo-lin-0");
    const known = async () => (await stack.export()).deployment.resources.filter((it) => it.id?.startsWith(id)).length;
    assert.equal(await known(), 2);
    await cloud.delete(id);
    succeeded(await stack.refresh());
    assert.equal(await known(), 0);
  });
});
