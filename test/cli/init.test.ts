import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import { validate } from "../../src/cli/validate";
import { apimodel, linuxPool, windowsPool } from "../apimodel/support";
import { newFolder, save } from "../description/file/files";
import { sshKey } from "../helpers/clusters";
import { answers, gitUrl, initProject, keyFile } from "../init/support";
import { cli } from "./command";

describe("init with no terminal", function () {
  this.timeout(30_000);

  function init(...args) {
    const parent = newFolder();
    const result = cli(["init", path.join(parent, "demo"), "--package", gitUrl, ...args]);
    if (result.status !== 0) assert.deepEqual(fs.readdirSync(parent), []);
    return result;
  }
  const optionsIn = (text) => text.match(/--(?!help)[a-z-]+/g);

  it("writes a project from its options, of which a list may be repeated", () => {
    const ranges = ["--api-allowed-cidr", "203.0.113.7,203.0.113.9", "--api-allowed-cidr", "198.51.100.0/24"];
    const named = ["--name", "shop", "--kubernetes-version", "1.35.10", "--location", "eastus"];
    const { status, stdout } = init("--platform", "azure", "--ssh-key", keyFile(), ...ranges, ...named, "--json");
    assert.equal(status, 0);
    const { directory, warnings } = JSON.parse(stdout);
    const { name, kubernetesVersion, azure } = parse(fs.readFileSync(path.join(directory, "cluster.yaml"), "utf8"));
    assert.deepEqual([name, kubernetesVersion, warnings], ["shop", "1.35.10", []]);
    assert.deepEqual(azure, { location: "eastus", apiAllowedCidrs: ["203.0.113.7", "203.0.113.9", "198.51.100.0/24"] });
  });

  it("exits with 2, and names every missing option", () => {
    const { status, stdout, stderr } = init("--platform", "vsphere", "--server", "vcenter");
    const missing = ["ssh-key", ...Object.keys(answers.vsphere).slice(1)].map((option) => `--${option}`);
    assert.deepEqual([status, stdout, optionsIn(stderr)], [2, "", missing]);
  });

  it("names those of each platform when none is given, also as JSON", () => {
    const { status, stdout } = init("--ssh-key", keyFile(), "--json");
    assert.equal(status, 2);
    const { errors } = JSON.parse(stdout);
    assert.ok(errors.some(({ message }) => message === "--platform azure --location --api-allowed-cidr"));
  });

  it("exits with 1, and names each option that has a wrong value", () => {
    const wrong = ["--ssh-key", "absent.pub", "--name", "A b", "--location", "westeurop", "--api-allowed-cidr", "all"];
    const { status, stdout } = init("--platform", "azure", ...wrong, "--json");
    assert.equal(status, 1);
    assert.deepEqual(
      JSON.parse(stdout)
        .errors.map(({ path, message }) => `${path} ${message.split(":")[0]}`)
        .sort(),
      [
        "admin.sshPublicKeys --ssh-key",
        "azure.apiAllowedCidrs.0 --api-allowed-cidr",
        "azure.location --location",
        "name --name",
      ],
    );
  });

  it("misses the nodes' range, and does not check addresses against its default", () =>
    assert.rejects(initProject({ platform: "vsphere" }, { "node-cidr": null }), {
      message: "network.nodeCidr\n  --node-cidr <range>: CIDR range of the nodes' subnet",
    }));

  it("says why the folder's name will not do", () =>
    assert.rejects(
      initProject({ platform: "azure" }, {}, { folder: path.join(newFolder(), "My Shop") }),
      /--name.*folder's name will not do.*"My Shop".*lower-case/,
    ));

  it("refuses another platform's option", async () => {
    await assert.rejects(initProject({ platform: "azure" }, { gateway: "10.0.0.1" }), /Azure has no use for --gateway/);
  });

  it("passes on a warning about an answer", async () => {
    const { remarks } = await initProject({ platform: "azure" }, { location: "atlantis" });
    assert.match(remarks.join(), /cluster\.yaml:\d+ azure\.location\s+atlantis is not a known region/);
  });
});

describe("init from an apimodel", () => {
  const allowed = { "ssh-key": null, "api-allowed-cidr": "203.0.113.7" };
  const from = (properties) => ({ from: save(apimodel(properties), "apimodel.json") });
  const assertClean = ({ folder }) => assert.match(validate(path.join(folder, "cluster.yaml")).text, / 0 warnings/);

  it("keeps its cluster, and none of its secrets", async () => {
    const secrets = {
      windowsProfile: { adminUsername: "ops", adminPassword: "Zq7-windows" },
      servicePrincipalProfile: { clientId: "id", secret: "Zq7-principal" },
      certificateProfile: { caPrivateKey: "Zq7-key" },
    };
    const project = await initProject(from(secrets), allowed);
    const { name, azure, admin, controlPlane, pools } = parse(project.files["cluster.yaml"]);
    assert.deepEqual([name, azure.location, admin.sshPublicKeys], ["shop", "westus2", [sshKey]]);
    assert.deepEqual([controlPlane.count, pools.win.count, pools.win.vmSize], [3, 2, "Standard_D4s_v3"]);
    assert.doesNotMatch(JSON.stringify(project), /Zq7/);
    assert.match(project.remarks.join(), /describes a new cluster/);
    assertClean(project);
  });

  it("needs its blanks, and then says nothing more of them", async () => {
    const blank = from({ orchestratorProfile: { orchestratorVersion: "1.18.2" }, linuxProfile: null });
    await assert.rejects(initProject(blank, { "ssh-key": null }), /--kubernetes-version[^]*--ssh-key[^]*--api-allowed/);
    const project = await initProject(blank, { ...answers.azure, "kubernetes-version": "1.34.3" });
    assert.equal(parse(project.files["cluster.yaml"]).azure.location, "westeurope");
    assert.doesNotMatch(JSON.stringify(project.json.notes), /Fill in|apiAllowedCidrs/);
    assertClean(project);
  });

  it("needs the range and the outbound address of its subnet, and no allowed range for a private API", async () => {
    const vnetSubnetId = "/subscriptions/0/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/v/subnets/s";
    const inSubnet = from({ masterProfile: { vnetSubnetId } });
    await assert.rejects(initProject(inSubnet, allowed), /--node-cidr[^]*--outbound-address/);
    const ranges = { "node-cidr": "10.1.0.0/24", "outbound-address": "203.0.113.1" };
    const project = await initProject(inSubnet, { ...allowed, ...ranges });
    assertClean(project);
    assert.doesNotMatch(project.remarks.join(), /nodeCidr/);
    assertClean(
      await initProject(from({ orchestratorProfile: { kubernetesConfig: { privateCluster: { enabled: true } } } })),
    );
  });

  const oneMaster = { count: 1, vmSize: "Standard_D4s_v3" };
  const ranged = { name: "cluster-autoscaler", enabled: true, pools: [{ name: "lin", config: { "min-nodes": "0" } }] };
  for (const [pools, addons, added] of [
    [[{ ...windowsPool, count: 1 }], [], {}],
    [[windowsPool], [], { lin: 1 }],
    [[{ ...windowsPool, count: 3 }], [], { lin: 2 }],
    [[linuxPool, { ...windowsPool, count: 5 }], [], { lin2: 1 }],
    [[linuxPool, windowsPool], [ranged], { lin2: 1 }],
  ]) {
    const given = pools.map(({ name, count }) => `${count} ${name}`).join(" and ") + (addons[0] ? " that scale" : "");
    it(`adds only the Linux agents that Calico needs beside one master and ${given}`, async () => {
      const orchestratorProfile = { kubernetesConfig: { addons } };
      const model = from({ masterProfile: oneMaster, agentPoolProfiles: pools, orchestratorProfile });
      const project = await initProject(model, allowed);
      assert.deepEqual(
        Object.entries(parse(project.files["cluster.yaml"]).pools).slice(pools.length),
        Object.entries(added).map(([name, count]) => [name, { os: "linux", count, vmSize: oneMaster.vmSize }]),
      );
      const isAdded = Object.keys(added).length > 0;
      const said = project.remarks.join();
      assert.deepEqual([/adds the pool/.test(said), /There is no Linux pool/.test(said)], [isAdded, !isAdded]);
      assertClean(project);
    });
  }

  it("drops a note that an option has made untrue, and keeps one whose text only looks settled", async () => {
    const model = from({ extensionProfiles: [{ name: "Fill in name" }], masterProfile: { dnsPrefix: "" } });
    assert.match((await initProject(model, allowed)).remarks.join(), /The extension "Fill in name"/);
    const { json } = await initProject(from({}), { ...allowed, name: "other" });
    assert.doesNotMatch(JSON.stringify(json.notes), /shop/);
    assert.match(JSON.stringify(json.notes), /no DNS name/);
  });

  it("is refused on vSphere", () => assert.rejects(initProject({ ...from({}), platform: "vsphere" }), /on Azure/));
});
