// Each case starts a process with Pulumi's runner, so one program shows as many things as it can.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import { exportProgram } from "../../dist/cli/export";
import { runProgram } from "../../dist/cli/program";
import { readSource } from "../../dist/cli/source";
import { validate } from "../../dist/cli/validate";
import { sshKey, vsphereCluster } from "../helpers/clusters";
import { cli } from "./command";
import { project } from "./program-support";

const imports = `
import * as pulumi from "@pulumi/pulumi";
import { loadClusterFile, VSphereCluster } from "pulumi-hybrid-k8s";
const config = new pulumi.Config();
const base: any = ${JSON.stringify(vsphereCluster({ controlPlane: { count: 1 } }))};
`;
const secret = { secure: "v1:abc" };
const stackFile = (config) => ({ "Pulumi.dev.yaml": stringify({ config }) });
const program = (code, config = {}, files = {}) =>
  project({ "index.ts": imports + code, ...stackFile(config), ...files });
const pathsOf = (problems) => problems.map(({ path }) => path);

function refusalOf(run) {
  try {
    run();
  } catch (error) {
    if (!error.problems) throw error;
    return error;
  }
  assert.fail("It was accepted.");
}

describe("a Pulumi program in place of a cluster file", () => {
  describe("of the examples", () => {
    const example = (name, config) => project(stackFile({ sshPublicKey: sshKey, ...config }), `examples/${name}`);

    it("is exported for diff, with the stack's config and what other resources give left unknown", () => {
      const folder = example("platform", { location: "northeurope", apiAllowedCidr: "203.0.113.0/24" });
      const { json, remarks } = exportProgram(folder, {});
      assert.deepEqual(json.azure, {
        location: "northeurope",
        subnetId: "[unknown]",
        outboundAddress: "[unknown]",
        apiAllowedCidrs: ["203.0.113.0/24"],
      });
      assert.match(remarks.join("\n"), /note: AzureCluster platform azure\.subnetId\n.*not checked/);
    });

    it("has a node pool checked, though its cluster is in another stack", () => {
      const folder = example("node-pool", { clusterStack: "acme/azure/prod" });
      const { status, stdout } = cli(["validate", path.join(folder, "index.ts"), "--config", "location=westeurope"]);
      assert.deepEqual(
        [status, stdout],
        [0, "AzureNodePool billing is valid: 2 nodes, 0 warnings, 6 values not checked.\n"],
      );
    });
  });

  it("may print, await lookups, use hooks and transforms, and make several clusters", () => {
    const folder = program(
      `
      export = async () => {
        console.log("{ not JSON");
        pulumi.runtime.registerResourceTransform(() => undefined);
        const hooks = { afterCreate: [new pulumi.ResourceHook("hook", () => undefined)] };
        config.requireSecretObject("site").apply(() => { throw new Error("It ran on a placeholder."); });
        await new Promise((resolve) => setTimeout(resolve, 10));
        new VSphereCluster("one", base, { hooks, transforms: [() => undefined] });

        const account = await pulumi.runtime.invoke("vault:index:getAccount", {});
        const domain = await new pulumi.StackReference("acme/ad/prod").getOutputValue("domain");
        const vsphere = { ...base.vsphere, server: "other.example.test", controlPlaneVip: "192.0.2.6", username: account.name + "@" + domain };
        const proxy = { https: "http://proxy.example.test:3128", username: "ops", password: config.require("token") };
        // The placeholder holds the user's name, so Windows would refuse it as a password.
        const admin = { ...base.admin, username: "placeholder", windowsPassword: Promise.resolve(account.password) };
        new VSphereCluster("two", { ...base, name: pulumi.getStack(), vsphere, proxy, admin, pools: { win: base.pools.win } });
      };`,
      { site: secret, token: secret },
    );
    const { status, stdout } = cli(["validate", folder, "--json"]);
    assert.equal(status, 0, stdout);
    assert.deepEqual(
      JSON.parse(stdout).notes.map(({ message }) => /placeholder for (.*?)\. /.exec(message)[1]),
      ["another stack's output domain", "the result of vault:index:getAccount", "the secret config demo:token"],
    );
    assert.match(refusalOf(() => readSource(folder, {})).message, /makes 2 clusters\. Add --cluster with one or two/);
    const { title, checked } = readSource(folder, { cluster: "dev" });
    assert.deepEqual([title, checked.plan.nodes.length], ["VSphereCluster two", 3]);
  });

  it("is not passed in silence when an awaited output hides the rest of it", () => {
    const folder = program(`
      export = async () => {
        const { kubeconfig } = new VSphereCluster("one", base);
        await new Promise((resolve) => kubeconfig.apply(resolve));
        new VSphereCluster("two", { ...base, name: "Not valid" });
      };`);
    assert.match(validate(folder).remarks.join("\n"), /did not reach its end.*was not checked/);
  });

  it("may be an ES module, started with the project's nodeargs", () => {
    const folder = project({
      "Pulumi.yaml": "name: demo\nruntime: { name: nodejs, options: { typescript: false, nodeargs: --title='a b' } }",
      "package.json": '{ "type": "module" }',
      "index.js": `${imports.replace(": any", "")} await null;
        if (process.env.TS_NODE_TRANSPILE_ONLY !== "true") throw new Error("ts-node/esm would check the types.");
        new VSphereCluster(process.title, base);`,
    });
    assert.match(validate(folder).text, /^VSphereCluster a b is valid: 5 nodes/);
  });

  it("is told the path of each wrong argument, and never has a placeholder judged or used as a value", () => {
    const folder = program(
      `new VSphereCluster("one", { ...base, mirror: { files: "https://" + config.require("host") }, csiProxi: {} });`,
      { host: secret },
    );
    const { file, problems } = refusalOf(() => validate(folder));
    assert.equal(file, "VSphereCluster one");
    const messages = Object.fromEntries(problems.map(({ path, message }) => [path.join("."), message]));
    assert.deepEqual(Object.keys(messages).sort(), ["csiProxi", "mirror.files"]);
    assert.match(messages["mirror.files"], /made from a secret.*--config KEY=VALUE/);
  });

  it("has its cluster file's lines in the messages, and the file's secrets looked for in the stack", () => {
    const description = vsphereCluster({ admin: { windowsPassword: { secret: "windows" } } });
    const text = stringify(description);
    const lineOf = (word) => text.split("\n").findIndex((line) => line.includes(word)) + 1;
    const folder = program(
      `new VSphereCluster("one", loadClusterFile("cluster.yaml") as any);`,
      {},
      { "cluster.yaml": text },
    );

    const { file, problems } = refusalOf(() => validate(folder));
    assert.equal(path.resolve(file), path.join(folder, "cluster.yaml"));
    assert.deepEqual([problems[0].path, problems[0].line], [["admin", "windowsPassword"], lineOf("windowsPassword")]);

    fs.writeFileSync(path.join(folder, "Pulumi.dev.yaml"), stringify({ config: { "demo:windows": secret } }));
    const { warnings } = validate(folder).json;
    assert.deepEqual([pathsOf(warnings), warnings[0].line], [["vsphere.password"], lineOf("pa55word")]);
  });

  describe("that gives no cluster", () => {
    const refusalOfCode = (code) => refusalOf(() => validate(project({ "index.js": code, ...stackFile({}) }))).message;

    it("is told which config is missing, and where", () => {
      const message = refusalOfCode('\nnew (require("@pulumi/pulumi").Config)().requireSecret("token");');
      assert.match(message, /index\.js:2\n.*`pulumi config set --secret demo:token`/);
    });

    it("is told what it threw, or printed before it exited", () => {
      assert.match(refusalOfCode('Promise.reject(new Error("No\\nquota"))'), /index\.js:1\n.*failed: No quota$/);
      assert.match(refusalOfCode('console.error("Wrong team."); process.exit(4)'), /exit code 4\. Wrong team\.$/);
    });

    it("is stopped if it never ends", () => {
      const folder = project({ "index.js": 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1000);' });
      assert.match(runProgram(folder, {}, 1).failure.problems[0].message, /stopped after 1 s.*timer/);
    });

    it("is not called valid", () => {
      assert.match(refusalOfCode(""), /made no cluster and no node pool/);
    });
  });
});
