// Types the tutorial's commands into one shell, whose home holds only the tarball and an SSH key.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { SimulatedCluster } from "../../rig/cluster/simulated-cluster";
import { openTerminal } from "../../rig/terminal";
import { root } from "../cli/command";
import { brokenLinks, readPage } from "../docs/pages";
import { tutorialSteps } from "../docs/tutorial";

/** What the page tells the reader to answer at Pulumi's prompts. */
const answers = { PULUMI_CONFIG_PASSPHRASE: "a passphrase", PULUMI_SKIP_CONFIRMATIONS: "true" };

describe("the tutorial, from the tarball", function () {
  this.timeout(900_000);
  const cluster = new SimulatedCluster();
  let terminal;
  let text = "";

  before(async () => {
    terminal = await openTerminal(cluster);
    const script = tutorialSteps().flatMap(({ code, tags }) => (tags.includes("cloud") ? [] : [code]));
    const shell = spawn("bash", ["-exo", "pipefail", "-c", script.join("\n")], {
      cwd: terminal.folder,
      env: { ...terminal.env, ...answers },
      stdio: ["ignore", "pipe", "pipe"],
    });
    for (const stream of [shell.stdout, shell.stderr]) stream.setEncoding("utf8").on("data", (it) => (text += it));
    const [code] = await once(shell, "close");
    assert.equal(code, 0, text);
  });
  after(async () => {
    await cluster.close();
    terminal?.close();
  });

  const nodes = ["demo-lin-0", "demo-master-0", "demo-win-0"];
  const nodesThatDid = (verb) => cluster.history.flatMap((event) => event.split(`${verb} `).slice(1)).sort();

  it("starts from a file with no warning", () => assert.match(text, /cluster\.yaml is valid: 3 nodes, 0 warnings/));

  it("prints what the page quotes", () => {
    const quoted = readPage(root, "docs/tutorial.md").blocks.filter(({ language }) => language === "text");
    assert.notDeepEqual(quoted, []);
    for (const { code } of quoted) assert.ok(text.includes(code), code);
  });

  it("shows the three nodes that the page names, all Ready", () => {
    assert.deepEqual([...text.matchAll(/^(\S+) +Ready /gm)].map(([, name]) => name).sort(), nodes);
  });

  it("changes each node in place, as the report said it would", () => {
    assert.match(text, /3 to reconfigure/);
    assert.deepEqual(
      cluster.tasks
        .filter(({ maxPods }) => maxPods === 50)
        .map(({ node }) => node)
        .sort(),
      nodes,
    );
    assert.deepEqual(nodesThatDid("create-vm"), nodes);
  });

  it("keeps its stack out of the real user's home", () => {
    assert.ok(fs.existsSync(path.join(terminal.env.HOME, ".pulumi/meta.yaml")));
  });

  it("leaves no VM", () => assert.deepEqual(nodesThatDid("delete-vm"), nodes));

  it("installs a manual whose links all lead somewhere in the package", () => {
    assert.deepEqual(brokenLinks(path.join(terminal.folder, "demo/node_modules/pulumi-hybrid-k8s")), []);
  });
});
