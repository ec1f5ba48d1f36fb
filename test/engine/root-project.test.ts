import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { SimulatedCluster } from "../../rig/cluster/simulated-cluster";
import { createDeployment, layOutAsClone } from "../../rig/deployment";
import { checkout } from "../../rig/engine/stack";
import { skipWithout } from "../helpers/shared";
import { requireTool } from "../helpers/tools";
import { succeeded } from "./support";

describe("the root project, laid out as in a clone", function () {
  this.timeout(300_000);
  let stack;
  after(() => stack?.close());

  it("previews the example under Pulumi's own type check", async function () {
    if (process.platform === "win32") skipWithout(this, "Linux or macOS");
    const example = fs.readFileSync(path.join(checkout, "examples/azure.yaml"), "utf8");
    const options = { cli: await requireTool(this, "pulumi"), typeCheck: true, timeoutSeconds: 240 };
    ({ stack } = await createDeployment(example, new SimulatedCluster(), options));
    layOutAsClone(stack.project);
    const { changes } = succeeded(await stack.preview());
    assert.equal(changes.filter(({ type }) => type.endsWith(":VirtualMachine")).length, 7);
  });
});
