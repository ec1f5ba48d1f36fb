import assert from "node:assert/strict";
import { save } from "../description/file/files";
import { readFlowchart } from "../diff/flowchart";
import { azureCluster } from "../helpers/clusters";
import { cli } from "./command";
import { json, withPassword } from "./main-support";

describe("hybrid-k8s plan", () => {
  it("repeats exactly, arrives whole through a pipe, and shows no secret", () => {
    const file = save(azureCluster({ admin: { windowsPassword: "Zq7-marker" }, pools: { win: { count: 30 } } }));
    const [first, second] = [cli(["plan", file, "--json"]), cli(["plan", file, "--json"])];
    assert.deepEqual([first.status, first.stderr], [0, ""]);
    assert.equal(first.stdout, second.stdout);
    assert.equal(JSON.parse(first.stdout).nodes.length, 35);
    assert.doesNotMatch(first.stdout, /Zq7|__provider/);
  });

  it("hides an unresolved secret, and none of the values beside it", () => {
    const { resources } = json("plan", withPassword({ secret: "password" }));
    const { inputs } = resources.find(({ inputs }) => inputs.vmName === "demo-win-0");
    assert.deepEqual([inputs.osProfile.adminPassword, inputs.osProfile.adminUsername], ["[secret]", "ops"]);
    assert.equal(inputs.networkProfile.networkInterfaces[0].id, "[unknown]");
  });

  it("shows people the nodes, their kubelet settings and the resources", () => {
    const kubelet = { config: { evictionHard: { "memory.available": "1Gi" } } };
    const { stdout } = cli(["plan", save(azureCluster({ pools: { win: { kubelet } } }))]);
    assert.match(stdout, /^demo-win-1 +win +1\.34\.3 +windows 2022/m);
    assert.match(stdout, /^win +evictionHard\.memory\.available +pool +"1Gi"$/m);
    assert.match(stdout, /^azure-native:compute:VirtualMachine +7$/m);
  });

  it("starts with the totals, and lists a large cluster's nodes only when asked", () => {
    const file = save(azureCluster({ pools: { win: { count: 36 } } }));
    const [short, long] = [cli(["plan", file]).stdout, cli(["plan", file, "--nodes"]).stdout];
    assert.match(short, /^demo on Azure: 41 nodes, 154 cores,[^]*^win +demo-win-0\.\.35 [^]*^Add --nodes/m);
    assert.doesNotMatch(short, /^demo-win-35 /m);
    assert.match(long, /^demo-win-35 +win /m);
  });

  it("prints nothing but the picture with --mermaid", async () => {
    const file = save(azureCluster());
    assert.equal((await readFlowchart(cli(["plan", file, "--mermaid"]).stdout)).boxes.masters[0], "controlPlane");
    assert.equal(cli(["plan", file, "--mermaid", "--json"]).status, 2);
  });
});
