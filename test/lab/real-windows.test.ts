import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import path from "node:path";
import { bridge } from "../../rig/lab/cable";
import { windowsVersion } from "../../rig/lab/windows-programs";
import { until } from "../../rig/until";
import { checkCluster } from "../../src/platforms";
import { cli } from "../cli/command";
import { errorsOf, succeeded } from "../engine/support";
import { patched, sshKey, vsphereCluster } from "../helpers/clusters";
import { slowInLab as slow } from "../helpers/quick";
import { needsSharedData, sharedData } from "../helpers/shared";
import { runningJobs, watchRegistrations } from "./real-windows-support";
import { labSettings, useLab } from "./support";

const settings = { ...labSettings, kubernetesVersion: windowsVersion, timeouts: { joinSeconds: 800 } };
const marks = { labels: { tier: "web" }, taints: ["team=a:NoSchedule"] };

function importedApimodel() {
  const file = path.join(sharedData, "apimodels/aks__windows__kubernetes-hybrid.json");
  const { cluster } = JSON.parse(cli(["import", file, "--json"]).stdout);
  const blanks = { azure: { location: "westeurope", apiAccess: "private" }, admin: { sshPublicKeys: [sshKey] } };
  return patched(cluster, { ...settings, ...blanks });
}

const onVSphere = () =>
  patched(vsphereCluster(settings), {
    vsphere: { gateway: bridge.address, dnsServers: [bridge.address] },
    controlPlane: { count: 1 },
    pools: { lin: null, win: { count: 1, ...marks } },
  });

/** The life of a cluster's first Windows node, which nothing but `pulumi up` and its own boot data drive. */
function joinsAndChanges(description, { andRecovers = false } = {}) {
  const cluster = useLab(description);
  const planned = (os) => checkCluster(cluster.description).plan.nodes.filter((node) => node.os === os);
  const windows = () => planned("windows")[0];
  const machine = () => cluster.lab.windowsNodes.get(windows().name).machine;
  const logOf = (program) => machine().read(`C:\\var\\log\\${program}\\${program}.log`);
  let registered;

  async function assertPlannedConfiguration() {
    const wanted = patched(windows().kubelet.config, { kind: null, apiVersion: null });
    const effective = await cluster.configz(windows().name);
    // The kubelet adds its defaults, and leaves out what is empty.
    assert.deepEqual(patched(effective, wanted), { enforceNodeAllocatable: [], ...effective });
  }

  it("`pulumi up` succeeds, with the Linux nodes Ready", async () => {
    cluster.lab.bootsWindows = true;
    const [up, watch] = [cluster.up(), watchRegistrations(cluster, "lab-master-0")];
    watch.catch(() => undefined);
    succeeded(await up);
    registered = await watch;
    const names = planned("linux").map(({ name }) => name);
    assert.deepEqual(await cluster.readyNodes(), names.sort());
  });

  it("kubeadm.exe passes validation and discovery, starts the service, and ends the join", async () => {
    await machine().until(() => machine().exists("C:\\hybrid-k8s\\state\\joined"));
    assert.match(machine().log(), /kubeadm: .*Starting the kubelet[^]*kubeadm: This node has joined the cluster/);
    assert.doesNotMatch(machine().log(), /FAILED/);
  });

  it("kubelet.exe is issued its certificate under the node's name", () => {
    const certificate = new X509Certificate(machine().read("C:\\var\\lib\\kubelet\\pki\\kubelet-client-current.pem"));
    assert.equal(certificate.subject, `O=system:nodes\nCN=system:node:${windows().name}`);
  });

  it("kubelet.exe registers each Node with our labels and taints, and reaches containerd.exe", async () => {
    for (const { name, labels, taints } of planned("windows")) {
      const { metadata, spec, status } = await registered(name);
      const own = { "kubernetes.io/os": "windows", "node.kubernetes.io/windows-build": "10.0.20348" };
      assert.deepEqual({ ...metadata.labels, ...labels, ...own }, metadata.labels);
      const isOurs = ({ key }) => !key.startsWith("node.kubernetes.io/");
      assert.deepEqual(spec.taints.filter(isOurs), taints);
      assert.equal(status.nodeInfo.kubeletVersion, `v${windowsVersion}`);
      assert.match(status.nodeInfo.containerRuntimeVersion, /^containerd:\/\/2\.3\./);
    }
  });

  it("kubelet.exe runs the planned configuration, and serves it to the API server", assertPlannedConfiguration);

  it("containerd.exe finds a network in the folder that Calico writes to, and the Nodes become Ready", async () => {
    const network = { cniVersion: "0.3.1", name: "lab", plugins: [{ type: "lab" }] };
    for (const { name } of planned("windows")) {
      cluster.lab.windowsNodes.get(name).machine.write("C:\\etc\\cni\\net.d\\10-lab.conflist", JSON.stringify(network));
      await until(`${name} to be Ready`, async () => (await cluster.readyNodes()).includes(name));
    }
  });

  it("an in-place change leaves files that both still accept", async () => {
    const pools = { [windows().pool]: { kubelet: { config: { maxPods: 41 }, flags: { v: "1" } } } };
    const containerd = { windows: { plugins: { "io.containerd.grpc.v1.cri": { max_container_log_line_size: 7777 } } } };
    succeeded(await runningJobs(cluster, cluster.up({ pools, containerd })));
    assert.match(logOf("containerd"), /successfully booted[^]*maxContainerLogLineSize\W+7777[^]*successfully booted/);
    await assertPlannedConfiguration();
    await until("41 pods", async () => (await cluster.get(`node ${windows().name}`)).status.capacity.pods === "41");
  });

  if (!andRecovers) return;

  slow.it("a flag that kubelet.exe refuses is rolled back, and `up` gives its reason", async () => {
    const withFlags = (flags) => ({ pools: { [windows().pool]: { kubelet: { flags, allowUnknown: ["nonsense"] } } } });
    const errors = errorsOf(await runningJobs(cluster, cluster.up(withFlags({ nonsense: "1" }))));
    assert.match(errors, /KubeletFailed.*unknown flag: --nonsense/);
    cluster.edit(withFlags({ nonsense: null }));
    await assertPlannedConfiguration();
  });

  slow.it("both come back after a restart, with no second join", async () => {
    await cluster.lab.windowsNodes.get(windows().name).restart();
    await assertPlannedConfiguration();
    assert.equal(
      machine()
        .log()
        .match(/Joining the cluster/g).length,
      1,
    );
  });
}

describe("real Windows programs", function () {
  this.bail(true);
  describe("on vSphere", () => joinsAndChanges(onVSphere, { andRecovers: true }));
  slow.describe("on Azure, from an imported apimodel", () => {
    before(needsSharedData);
    joinsAndChanges(importedApimodel);
  });
});
