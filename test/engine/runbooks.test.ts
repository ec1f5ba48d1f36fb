// The runbooks' jq filters, on the state that the real engine leaves after a first run has failed.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { unwrapped } from "../../rig/cluster/boot-data";
import { root } from "../cli/command";
import { readPage } from "../docs/pages";
import { azureCluster, vsphereCluster } from "../helpers/clusters";
import { slowInEngine } from "../helpers/quick";
import { requireTool } from "../helpers/tools";
import { errorsOf, succeeded, useDeployment } from "./support";

const small = { controlPlane: { count: 1 }, pools: { lin: null, win: { count: 1 } }, timeouts: { joinSeconds: 20 } };

slowInEngine.describe("the runbooks, after a failed first run", function () {
  this.timeout(300_000);
  let jq;
  before(async function () {
    jq = await requireTool(this, "jq");
  });

  /** What the runbook's export prints through the filter that contains `word`. */
  async function printed(stack, runbook, word) {
    const { code } = readPage(root, `docs/runbooks/${runbook}.md`).blocks.find(({ code }) => code.includes(word));
    const [, flag, filter] = /pulumi stack export (--show-secrets )?\|\s+jq -r '([^']+)'/.exec(code);
    const input = JSON.stringify(await stack.export(...(flag ? [flag.trim()] : [])));
    return execFileSync(jq, ["-r", filter], { input, encoding: "utf8" }).trimEnd();
  }

  describe("on vSphere, where a Windows node never joins", function () {
    this.bail(true);
    const deployment = useDeployment(() => vsphereCluster({ ...small, admin: { windowsPassword: null } }));
    before(async () => {
      await deployment.cluster.setFaults({ neverJoins: ["demo-win-0"] });
      assert.match(errorsOf(await deployment.stack.up()), /demo-win-0.*join/);
    });

    it("print the password that the VM was given", async () => {
      const password = await printed(deployment.stack, "windows-node-did-not-join", "-windows-password");
      assert.match(password, /^\S{12,}$/);
      const given = unwrapped(JSON.stringify(deployment.vcenter.vm("demo-win-0").machine.guestInfo));
      assert.ok(given.some((text) => text.includes(password)));
    });

    it("print the kubeconfig that the stack will give as its output", async () => {
      const { stack, cluster } = deployment;
      assert.deepEqual(await stack.outputs(), {});
      const kubeconfig = await printed(stack, "failed-up", "clusterIdentifier");
      await cluster.setFaults();
      succeeded(await stack.up());
      assert.equal(kubeconfig, (await stack.outputs()).kubeconfig.trimEnd());
    });
  });

  describe("on Azure, killed while it creates a VM", () => {
    const deployment = useDeployment(() => azureCluster(small));

    it("list that VM, and no kubeconfig", async () => {
      const { stack, cloud } = deployment;
      cloud.fault = ({ kind, name }) => kind === "VirtualMachine" && name === "demo-master-0" && stack.kill();
      await stack.up();
      succeeded(await stack.run(["cancel", "--yes"]));
      assert.match(await printed(stack, "failed-up", "pending_operations"), /:VirtualMachine::cluster-demo-master-0$/m);
      assert.equal(await printed(stack, "failed-up", "clusterIdentifier"), "");
    });
  });
});
