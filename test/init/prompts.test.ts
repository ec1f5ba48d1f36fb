// The real prompt library, with streams for a terminal.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { PassThrough } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { parse } from "yaml";
import { askerAt } from "../../src/init/prompts";
import { apimodel } from "../apimodel/support";
import { newFolder, save } from "../description/file/files";
import { sshKey } from "../helpers/clusters";
import { initProject, keyFile } from "./support";

const [ENTER, DOWN, CTRL_C] = ["\r", "\x1b[B", "\x03"];
const erase = (text) => "\x7f".repeat(text.length);

/** Types each step's keys once the screen shows its text. */
function user(...steps: [RegExp, string][]) {
  const [input, screen] = [new PassThrough(), { all: "", recent: "" }];
  function show(chunk) {
    for (const part of ["all", "recent"]) screen[part] += stripVTControlCharacters(String(chunk)).replace(/\s+/g, " ");
    if (!steps[0]?.[0].test(screen.recent)) return;
    const [, keys] = steps.shift();
    screen.recent = "";
    setTimeout(() => input.write(keys), 5);
  }
  // A prompt ends its output when it is answered, which standard error ignores.
  const output = Object.assign(new PassThrough().on("data", show), { end: () => output });
  return { asker: askerAt({ input, output }), screen, steps };
}

describe("init at a terminal", function () {
  this.timeout(30_000);
  const homes = ["HOME", "USERPROFILE"].map((name) => [name, process.env[name]]);
  let ssh;
  beforeEach(() => {
    ssh = path.join(newFolder(), ".ssh");
    for (const [name] of homes) process.env[name] = path.dirname(ssh);
  });
  afterEach(() => {
    for (const [name, value] of homes) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  });

  it("offers the user's usable keys, and asks again after a wrong answer", async () => {
    fs.mkdirSync(ssh);
    const own = { "a.pub": sshKey, "b.pub": `${sshKey}b`, "bad.pub": "PRIVATE KEY", c: sshKey };
    for (const [name, text] of Object.entries(own)) fs.writeFileSync(path.join(ssh, name), text);
    const { asker, screen, steps } = user(
      [/Platform.*Azure.*vSphere/, ENTER],
      [/a\.pub.*b\.pub.*Another file/, DOWN + ENTER],
      [/Azure region/, `westeurop${ENTER}`],
      [/Did you mean westeurope/, `e${ENTER}`],
      [/may reach the API/, ENTER],
      [/cannot be empty/, `203.0.113.7, 198.51.100.0/24${ENTER}`],
    );
    const { files } = await initProject({}, { "ssh-key": null }, { asker });
    const { name, azure, admin } = parse(files["cluster.yaml"]);
    assert.deepEqual(steps, []);
    assert.deepEqual(azure, { location: "westeurope", apiAllowedCidrs: ["203.0.113.7", "198.51.100.0/24"] });
    assert.deepEqual([name, admin.sshPublicKeys], ["demo", [`${sshKey}b`]]);
    assert.doesNotMatch(screen.all, /bad\.pub|\.ssh.c\b/);
  });

  it("asks for a path when the user has no key, and shows nothing of a private one", async () => {
    const secret = keyFile("-----BEGIN OPENSSH PRIVATE KEY-----\nZq7secret\n");
    const { asker, screen } = user(
      [/ssh-keygen/, secret + ENTER],
      [/This is a private key/, erase(secret) + keyFile() + ENTER],
    );
    const { files } = await initProject({ platform: "azure" }, { "ssh-key": null }, { asker });
    assert.deepEqual(parse(files["cluster.yaml"]).admin.sshPublicKeys, [sshKey]);
    assert.doesNotMatch(screen.all, /Zq7secret/);
  });

  it("checks an answer against the others, and lets an optional one stay empty", async () => {
    const { asker } = user(
      [/for the API/, `192.0.2.10${ENTER}`],
      [/one use/, `${erase("10")}5${ENTER}`],
      [/Linux agents/, ENTER],
      [/Windows agents/, `192.0.2.50-192.0.2.59${ENTER}`],
      [/LoadBalancer/, ENTER],
    );
    const { files } = await initProject({ platform: "vsphere" }, { "control-plane-vip": null }, { asker });
    const { vsphere, pools } = parse(files["cluster.yaml"]);
    assert.deepEqual(
      [vsphere.controlPlaneVip, vsphere.loadBalancerAddresses, pools.lin.addresses, pools.win.addresses],
      ["192.0.2.5", undefined, undefined, ["192.0.2.50-192.0.2.59"]],
    );
  });

  it("goes back to an earlier answer that a later one shows to be wrong", async () => {
    const { asker } = user(
      [/\? Gateway/, `10.0.0.1${ENTER}`],
      [/for masters/, `192.0.2.10${ENTER}`],
      [/10\.0\.0\.1 is not within.*Which answer.*Gateway/, ENTER],
      [/\? Gateway/, `192.0.2.1${ENTER}`],
      [/Linux agents/, ENTER],
      [/Windows agents/, ENTER],
      [/LoadBalancer/, ENTER],
    );
    const { files } = await initProject(
      { platform: "vsphere" },
      { gateway: null, "master-addresses": null },
      { asker },
    );
    const { vsphere, controlPlane } = parse(files["cluster.yaml"]);
    assert.deepEqual([vsphere.gateway, controlPlane.addresses], ["192.0.2.1", ["192.0.2.10"]]);
  });

  it("leads back to a wrong range, for which the checks blame a right address", async () => {
    const { asker } = user(
      [/CIDR range/, `192.0.3.0/24${ENTER}`],
      [/Which answer.*CIDR range/, DOWN + ENTER],
      [/\? CIDR range/, `192.0.2.0/24${ENTER}`],
      [/for the API/, `192.0.2.1${ENTER}`],
      [/press Enter again/, ENTER],
      [/Which answer.*Unused address/, ENTER],
      [/\? Unused address/, `192.0.2.5${ENTER}`],
    );
    const given = {
      "linux-addresses": "192.0.2.20",
      "windows-addresses": "192.0.2.30",
      "load-balancer-addresses": "192.0.2.40",
    };
    const open = { "node-cidr": null, "control-plane-vip": null };
    const { files } = await initProject({ platform: "vsphere" }, { ...given, ...open }, { asker });
    const { network, vsphere } = parse(files["cluster.yaml"]);
    assert.deepEqual([network.nodeCidr, vsphere.controlPlaneVip], ["192.0.2.0/24", "192.0.2.5"]);
  });

  it("asks nothing when the options suffice", async () => {
    const { asker, screen } = user();
    await initProject({ platform: "vsphere" }, {}, { asker });
    assert.equal(screen.all, "");
  });

  it("asks for a name when the folder's will not do, and for what an apimodel leaves blank", async () => {
    const from = save(apimodel({ orchestratorProfile: null, masterProfile: { dnsPrefix: "" } }), "apimodel.json");
    const { asker } = user(
      [/Name of the cluster/, `shop${ENTER}`],
      [/Kubernetes version \(1\.3/, ENTER],
      [/may reach the API/, `203.0.113.7${ENTER}`],
    );
    const { files } = await initProject({ from }, {}, { asker, folder: path.join(newFolder(), "My shop") });
    assert.match(files["cluster.yaml"], /^name: shop\nkubernetesVersion: 1\.3\d\.\d+$/m);
  });

  it("writes nothing after Ctrl-C", async () => {
    const { asker } = user([/Platform/, ENTER], [/Azure region/, CTRL_C]);
    const parent = newFolder();
    await assert.rejects(initProject({}, {}, { asker, folder: path.join(parent, "demo") }), /Nothing was written/);
    assert.deepEqual(fs.readdirSync(parent), []);
  });
});
