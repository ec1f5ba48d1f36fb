import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { SimulatedCluster } from "../../rig/cluster/simulated-cluster";
import { createDeployment } from "../../rig/deployment";
import { checkout } from "../../rig/engine/stack";
import { mergePatch } from "../../rig/cluster/objects";
import { vsphereCluster } from "../helpers/clusters";
import { slowInEngine as slow } from "../helpers/quick";
import { skipWithout } from "../helpers/shared";
import { requireTool } from "../helpers/tools";
import { deletionsIn, initialised, playNode } from "./support";

const optedIn = {
  CLOUD_TEST: "azure",
  CLOUD_TEST_API_CIDR: "203.0.113.7/32",
  ARM_SUBSCRIPTION_ID: "made-up",
  ARM_TENANT_ID: "made-up",
  ARM_CLIENT_ID: "made-up",
  ARM_CLIENT_SECRET: "made-up-secret",
};

describe("`npm run test:cloud`", function () {
  this.timeout(300_000);
  let folder;
  beforeEach(function () {
    if (process.platform === "win32") skipWithout(this, "Linux or macOS");
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-"));
  });
  afterEach(() => folder && fs.rmSync(folder, { recursive: true }));

  /** It gets none of this process's environment, so that it cannot come by real credentials. */
  const command = (env) =>
    new Promise((resolve) => {
      const options = { cwd: checkout, env: { PATH: folder, XDG_CACHE_HOME: folder, ...env } };
      execFile(process.execPath, ["--require=tsx/cjs", "rig/cloud.ts"], options, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, text: stdout + stderr }),
      );
    });

  const refusals = [
    ["with no credentials", {}, 0, /Nothing was run.*credentials[^]*CLOUD_TEST=azure/],
    ["with credentials but no consent", { ...optedIn, CLOUD_TEST: "" }, 0, /Nothing was run/],
    ["with consent but no credentials", { CLOUD_TEST: "azure" }, 1, /az login[^]*ARM_SUBSCRIPTION_ID[^]*_API_CIDR/],
    ["on vSphere with no cluster file", { CLOUD_TEST: "vsphere" }, 1, /CLOUD_TEST_FILE/],
    ["for an unknown platform", { ...optedIn, CLOUD_TEST: "aws" }, 1, /names no platform/],
    ["with a bad address range", { ...optedIn, CLOUD_TEST_API_CIDR: "home" }, 1, /apiAllowedCidrs/],
  ];
  for (const [when, env, status, message] of refusals) {
    it(`says so and does nothing ${when}`, async () => {
      fs.writeFileSync(path.join(folder, "pulumi"), '#!/bin/sh\n: >"$0.ran"\n', { mode: 0o755 });
      const { code, text } = await command(env);
      assert.match(text, message);
      assert.equal(code, status);
      assert.deepEqual(fs.readdirSync(folder), ["pulumi"]);
    });
  }

  function onVSphere(patch) {
    fs.writeFileSync(path.join(folder, "mine.json"), JSON.stringify(vsphereCluster(patch)));
    return { CLOUD_TEST: "vsphere", CLOUD_TEST_FILE: "mine.json", INIT_CWD: folder };
  }

  it("names all that a vSphere cluster file lacks, and does nothing", async () => {
    fs.writeFileSync(path.join(folder, "pulumi"), '#!/bin/sh\n: >"$0.ran"\n', { mode: 0o755 });
    const patch = {
      vsphere: { password: { secret: "vc-word" } },
      pools: { win: null },
      addons: { diskCsi: { enabled: false } },
    };
    const { code, text } = await command(onVSphere(patch));
    assert.match(text, /a Windows node in .*\n.*diskCsi.*\n.*CLOUD_TEST_SECRET_vc_word/);
    assert.equal(code, 1);
    assert.deepEqual(fs.readdirSync(folder), ["mine.json", "pulumi"]);
  });

  slow.it(
    "deploys the user's file and checks its Windows node, with the real engine and a stand-in vCenter",
    async function () {
      const cli = await requireTool(this, "pulumi");
      const cluster = new SimulatedCluster();
      const { stack, vcenter } = await createDeployment("", cluster, { cli });
      const password = 'made-up\\"#secret';
      const zoned = {
        regionCategory: "region",
        zoneCategory: "zone",
        region: "north",
        zones: { a: { computeCluster: "cluster2" } },
      };
      const env = onVSphere({
        vsphere: { password: { secret: "vcenterPassword" }, ...zoned },
        controlPlane: { count: 1 },
        pools: { lin: null, win: { count: 1, zones: ["a"] } },
      });
      const stopNode = playNode(cluster.objects, { phase: "Succeeded" });
      // Plays the cloud provider, from what vCenter knows.
      const timer = setInterval(() => {
        const where = { resource: "nodes", name: "demo-win-0" };
        const node = cluster.objects.find(where);
        if (!node || node.spec.providerID) return;
        const { name, address, vmId } = vcenter.vm(where.name).machine;
        cluster.objects.put(
          where,
          mergePatch(node, initialised({ name, address, uuid: vmId, zone: "a", region: "north" })),
        );
      }, 50);
      try {
        fs.symlinkSync(cli, path.join(folder, "pulumi"));
        const rig = stack.environment();
        const PATH = folder + path.delimiter + rig.PATH;
        const { code, text } = await command({ ...rig, ...env, CLOUD_TEST_SECRET_vcenterPassword: password, PATH });
        assert.equal(code, 0, text);
        assert.match(text, /demo-win-0: 192.0.2.50, vsphere:.*, zone a\n[^]*5 passed, 0 failed\n/);
        assert.doesNotMatch(text, /made-up|client-key-data/);
        assert.equal(vcenter.login.password, password);
        assert.equal(vcenter.vms.size, 0);
      } finally {
        clearInterval(timer);
        stopNode();
        await cluster.close();
        stack.close();
      }
    },
  );

  it("keeps the state of a stack that it could not destroy, and says how to finish", async () => {
    const script = '#!/bin/sh\necho "$2 $ARM_USE_MSI" >>"$0.ran"\n[ "$2" = stack ]\n';
    fs.writeFileSync(path.join(folder, "pulumi"), script, { mode: 0o755 });
    const { code, text } = await command({ ...optedIn, ARM_USE_MSI: "true" });
    assert.equal(code, 1);
    const calls = fs.readFileSync(path.join(folder, "pulumi.ran"), "utf8");
    assert.equal(calls, "stack false\nup false\ndestroy false\ndestroy false\n");
    const [, kept] = /remain, and cost money.*\n.*pulumi destroy .*--cwd '(.*)'\n0 passed, 2 failed/.exec(text);
    assert.ok(fs.existsSync(path.join(kept, "passphrase")));
  });

  slow.it("deploys, runs its pod and leaves nothing, with the real engine and a stand-in Azure", async function () {
    const cli = await requireTool(this, "pulumi");
    const cluster = new SimulatedCluster();
    // Only this stack's plugins and environment are used.
    const { stack, cloud } = await createDeployment("", cluster, { cli });
    const stopNode = playNode(cluster.objects, { phase: "Succeeded" });
    try {
      fs.symlinkSync(cli, path.join(folder, "pulumi"));
      const rig = stack.environment();
      const { code, text } = await command({ ...rig, ...optedIn, PATH: folder + path.delimiter + rig.PATH });
      assert.equal(code, 0, text);
      assert.match(text, /4 passed, 0 failed\n/);
      assert.doesNotMatch(text, /made-up-secret|client-key-data/);
      assert.equal(cluster.founders.length, 1);
      assert.ok(deletionsIn(cluster.objects).includes("persistentvolumeclaims"));
      assert.deepEqual(cloud.list(), []);
      assert.deepEqual(fs.readdirSync(path.join(folder, "pulumi-hybrid-k8s/cloud")), []);
    } finally {
      stopNode();
      await cluster.close();
      stack.close();
    }
  });
});
