import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { placeholderFacts, renderNode } from "../../src/bootstrap";
import { checkClusterOn } from "../../src/bootstrap/check-cluster";
import { packTask } from "../../src/bootstrap/pack-task";
import { platformOfNode } from "../../src/bootstrap/platform-of-node";
import { readClusterFile } from "../../src/description/file";
import { readDescribed } from "../../src/diff/described";
import { diffDescriptions, refusalsBetween } from "../../src/diff/descriptions";
import { platforms } from "../../src/platforms";
import { root } from "../cli/command";
import { save } from "../description/file/files";
import { actionsIn } from "../diff/support";
import { azureCluster, patched } from "../helpers/clusters";
import { metal } from "./metal";

const three = [...platforms, metal];
const block = { apiAddress: "10.240.0.5", username: "ops", password: "plain-pa55word" };
const onMetal = (patch = {}) =>
  patched(
    azureCluster({
      azure: null,
      metal: block,
      addons: { cloudController: { enabled: false } },
      pools: { lin: { zones: ["rack-7"] } },
    }),
    patch,
  );
const check = (description) => checkClusterOn(three, description);
const agent = () => check(onMetal()).plan.nodes.find(({ name }) => name === "demo-lin-0");

describe("a third platform, added to the list and to no shared folder", () => {
  it("has its own rules checked beside the shared ones", () => {
    const faulty = onMetal({
      controlPlane: { model: "tiny", count: 2 },
      pools: { lin: { vmSize: "Standard_D2s_v5" } },
    });
    assert.throws(
      () => check(faulty),
      ({ message }) => {
        assert.match(message, /controlPlane.count\n {2}etcd needs an odd number/);
        assert.match(message, /controlPlane.model\n {2}A master needs two CPUs/);
        assert.match(message, /pools.lin.vmSize\n {2}This field is for Azure, and the cluster is on Metal. Use model./);
        return true;
      },
    );
  });

  it("is named in the errors of a description that is not for it", () => {
    assert.throws(() => check(azureCluster({ azure: null })), /Add an azure block, a vsphere block or a metal block/);
    assert.throws(() => check(azureCluster({ controlPlane: { model: "big" } })), /This field is for Metal/);
    assert.throws(() => check(azureCluster({ metal: block })), /this has both azure and metal/);
  });

  it("has its password treated as a secret", () => {
    const { warnings } = readClusterFile(save(onMetal()), three, check);
    assert.ok(warnings.some(({ path, message }) => path.join(".") === "metal.password" && /plain text/.test(message)));
  });

  it("gives its nodes its own files beside the shared ones", () => {
    const files = Object.fromEntries(renderNode(metal.bootstrap, agent()).map(({ path, content }) => [path, content]));
    assert.equal(files["/etc/hybrid-k8s/rack"], "rack-7");
    assert.match(files["/opt/hybrid-k8s/rack.sh"], /^cat /m);
    assert.match(files["/etc/hybrid-k8s/kubeadm.yaml"], /kind: JoinConfiguration/);
  });

  it("is found again from a plan in state, so that a change carries its files", () => {
    const node = JSON.parse(JSON.stringify(agent()));
    const { data } = packTask(three, "linux", { kind: "change", node, facts: placeholderFacts });
    assert.ok(gunzipSync(Buffer.from(data.TASK_FILES, "base64")).includes("settings/rack\0rack-7\0"));
    assert.throws(() => platformOfNode(platforms, node), /demo-lin-0 is on a platform that this release does not know/);
  });

  it("decides what replaces a machine, and what can never change", () => {
    const described = (patch?) => readDescribed(save(onMetal(patch)), three);
    const report = diffDescriptions(described(), described({ pools: { lin: { model: "big" } } }), []);
    assert.deepEqual(actionsIn(report), { "demo-lin-0": "replace", "demo-lin-1": "replace" });
    const refusals = refusalsBetween(described(), described({ metal: { apiAddress: "10.240.0.6" } }));
    assert.deepEqual(
      refusals.map(({ path }) => path),
      [["metal", "apiAddress"]],
    );
  });

  it("is planned by the command, as a whole cluster on its own machines", () => {
    const command = path.join(__dirname, "metal/command.ts");
    const args = ["--require", "tsx/cjs", "--import", "tsx", command, "plan", save(onMetal()), "--json"];
    const { stdout, stderr } = spawnSync(process.execPath, args, { cwd: root, encoding: "utf8" });
    const { nodes, resources } = JSON.parse(stdout);
    assert.ok(resources, stdout + stderr);
    const ofType = (suffix) => resources.filter(({ type }) => type.endsWith(suffix));
    assert.deepEqual([ofType(":Server").length, ofType(":Member").length, ofType(":Readiness").length], [7, 7, 1]);
    const calico = ofType(":Release").find(({ inputs }) => inputs.chart === "tigera-operator");
    assert.ok(nodes.every(({ kubelet }) => !kubelet.flags.includes("--cloud-provider=external")));
    assert.equal(calico.inputs.values.installation.calicoNetwork.mtu, 8950);
    assert.doesNotMatch(stdout, /plain-pa55word/);
  });
});
