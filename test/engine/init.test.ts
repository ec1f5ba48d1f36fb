import assert from "node:assert/strict";
import { SimulatedCluster } from "../../rig/cluster/simulated-cluster";
import { createClouds, createStack } from "../../rig/deployment";
import { slowInEngine as slow } from "../helpers/quick";
import { skipWithout } from "../helpers/shared";
import { requireTool } from "../helpers/tools";
import { initProject } from "../init/support";
import { readyNodes, succeeded } from "./support";
import { requireYamlHost, withoutDownloads } from "./templates-support";

const password = "Zq7-vCenter-word";

describe("a project from init, deployed by the commands that init names", function () {
  this.timeout(300_000);
  let cluster, stack;
  afterEach(async () => {
    await cluster?.close();
    stack?.close();
  });

  async function deploy(context, platform, language) {
    if (process.platform === "win32") skipWithout(context, "Linux or macOS");
    const cli = await requireTool(context, "pulumi");
    const yamlHost = language === "yaml" ? await requireYamlHost(context, cli) : undefined;
    const { files, json } = await initProject({ platform, language });
    cluster = new SimulatedCluster();
    stack = await createStack(files, createClouds(cluster), { cli, yamlHost, timeoutSeconds: 240 });
    withoutDownloads(stack);

    // The rig has linked the package in, and made the stack.
    const commands = json.next.filter((line) => /^pulumi (?!stack init dev$)/.test(line));
    let text = "";
    for (const [, ...words] of commands.map((line) => line.split(" "))) {
      const typed = { config: [password], up: ["--yes", "--skip-preview"] }[words[0]] ?? [];
      text += succeeded(await stack.run([...words, ...typed])).text;
    }
    assert.doesNotMatch(text, /warning/i);

    const { nodes, kubeconfig } = await stack.outputs();
    assert.deepEqual(readyNodes(cluster), ["demo-lin-0", "demo-master-0", "demo-win-0"]);
    assert.deepEqual(Object.keys(nodes).sort(), readyNodes(cluster));
    assert.match(kubeconfig, /client-key-data/);
    const state = JSON.stringify(await stack.export());
    assert.ok(!state.includes(password) && !state.includes("client-key-data"));
  }

  it("comes up on vSphere from YAML, with the password from the stack's config", async function () {
    await deploy(this, "vsphere", "yaml");
    assert.ok(JSON.stringify(await stack.export("--show-secrets")).includes(password));
  });

  slow.it("comes up on Azure from YAML, and changes nothing when its program becomes TypeScript", async function () {
    await deploy(this, "azure", "yaml");
    const { files } = await initProject({ platform: "azure", language: "typescript" });
    for (const [name, text] of Object.entries(files)) stack.write(name, text);
    const { changes } = succeeded(await stack.preview());
    assert.deepEqual(
      changes.filter(({ type }) => !type.startsWith("pulumi:")),
      [],
    );
  });

  slow.it("comes up on vSphere from TypeScript", function () {
    return deploy(this, "vsphere", "typescript");
  });

  slow.it("comes up on Azure from TypeScript", function () {
    return deploy(this, "azure", "typescript");
  });
});
