import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import { checkout } from "../../rig/engine/stack";
import { patched, sshKey, vsphereCluster } from "../helpers/clusters";
import { errorsOf, readyNodes, succeeded } from "./support";
import { answers, useTemplate } from "./templates-support";

const plugin = "./node_modules/pulumi-hybrid-k8s/plugin";

const fromCluster = (...names) => Object.fromEntries(names.map((name) => [name, `\${demo.${name}}`]));

/** The other components, with unknown outputs and a secret deep in their plain arguments. */
const others = {
  extra: {
    type: "hybrid-k8s:AzureNodePool",
    properties: {
      name: "extra",
      kubernetesVersion: "1.34.3",
      cluster: { name: "demo", ...fromCluster("kubeconfig") },
      azure: { location: "westeurope", ...fromCluster("resourceGroupName", "subnetId", "applicationSecurityGroupId") },
      admin: { sshPublicKeys: [sshKey] },
      pool: { os: "linux" },
    },
  },
  kubernetes: { type: "pulumi:providers:kubernetes", properties: fromCluster("kubeconfig") },
  dns: {
    type: "hybrid-k8s:CoreDns",
    properties: { serviceIp: "10.96.0.10" },
    options: { providers: ["${kubernetes}"] },
  },
  site: {
    type: "hybrid-k8s:VSphereCluster",
    properties: vsphereCluster({
      name: "site",
      vsphere: { password: { "fn::secret": "vCenter-pa55word" } },
      controlPlane: { count: 1 },
      pools: null,
    }),
  },
};

describe("a YAML program, from pulumi new examples/azure-yaml", function () {
  this.timeout(300_000);
  const project = useTemplate("azure-yaml");

  async function previewOf(edit) {
    const { stack } = project;
    const program = fs.readFileSync(path.join(stack.project, "Main.yaml"), "utf8");
    stack.write("Main.yaml", JSON.stringify(edit(parse(program))));
    return stack.preview().finally(() => stack.write("Main.yaml", program));
  }

  it("gets the schema of every component", async () => {
    const { stdout } = succeeded(await project.stack.run(["package", "get-schema", plugin]));
    const { resources } = JSON.parse(stdout);
    const names = ["AzureCluster", "AzureNodePool", "ClusterFromFile", "CoreDns", "VSphereCluster", "VSphereNodePool"];
    assert.deepEqual(
      Object.keys(resources).sort(),
      names.map((name) => `hybrid-k8s:index:${name}`),
    );
    assert.equal(resources["hybrid-k8s:index:AzureCluster"].properties.kubeconfig.secret, true);
  });

  it("adds the package and the program by the commands that the template names", async () => {
    assert.ok(project.text.includes(`pulumi package add ${plugin}\n  mv Main.example.yaml Main.yaml`));
    succeeded(await project.stack.run(["package", "add", plugin]));
    fs.renameSync(path.join(project.stack.project, "Main.example.yaml"), path.join(project.stack.project, "Main.yaml"));
  });

  it("previews components that take each other's outputs", async () => {
    const { changes } = succeeded(await previewOf(({ resources }) => ({ resources: { ...resources, ...others } })));
    const names = (ending) => changes.filter(({ type }) => type.endsWith(ending)).map(({ name }) => name);
    assert.equal(names(":VirtualMachine").length, 5);
    assert.ok(names(":Member").includes("extra-demo-extra-0"));
    assert.ok(names(":Deployment").includes("dns"));
  });

  it("is refused two clusters of one name", async () => {
    const { properties, type } = others.site;
    const resources = { one: { type, properties }, two: { type, properties } };
    assert.match(errorsOf(await previewOf(() => ({ resources }))), /also has the name "site"/);
  });

  it("creates a cluster", async () => {
    const { stack, cluster, cloud } = project;
    await stack.setConfig("windowsPassword", answers.windowsPassword, { secret: true });
    succeeded(await stack.up());

    const { nodes, kubeconfig } = await stack.outputs();
    assert.equal(readyNodes(cluster).length, 3);
    assert.deepEqual(Object.keys(nodes).sort(), readyNodes(cluster));
    assert.match(kubeconfig, /client-key-data/);
    assert.ok(
      cloud.list("VirtualMachine").some(({ inputs }) => inputs.osProfile.adminPassword === answers.windowsPassword),
    );
  });

  it("keeps its secrets encrypted in state", async () => {
    const state = JSON.stringify(await project.stack.export());
    assert.ok(!state.includes(answers.windowsPassword) && !state.includes("client-key-data"));
  });

  it("is told the path and the fix of a mistake", async () => {
    const preview = await previewOf((program) =>
      patched(program, {
        resources: { demo: { properties: { pools: { win: { kubelet: { config: { maxPod: 9 } } } } } } },
      }),
    );
    assert.match(errorsOf(preview), /pools\.win\.kubelet\.config\.maxPod\s+.*maxPods/);
  });

  it("destroys the cluster", async () => {
    succeeded(await project.stack.destroy());
    assert.deepEqual(project.cloud.list("VirtualMachine"), []);
  });

  it("is refused a plugin that is not installed in the project", async () => {
    const { stack } = project;
    const settings = parse(fs.readFileSync(path.join(stack.project, "Pulumi.yaml"), "utf8"));
    stack.write(
      "Pulumi.yaml",
      JSON.stringify({ ...settings, packages: { "hybrid-k8s": path.join(checkout, "plugin") } }),
    );
    fs.unlinkSync(path.join(stack.project, "node_modules/pulumi-hybrid-k8s"));
    assert.match(errorsOf(await stack.preview()), /Install pulumi-hybrid-k8s there with npm/);
  });
});
