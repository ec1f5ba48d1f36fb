// What differs between the releases of Kubernetes, each on a lone master. "day 2" restores with etcdutl 3.6.
import assert from "node:assert/strict";
import { newest } from "../../rig/lab/assets";
import { until } from "../../rig/until";
import { succeeded } from "../engine/support";
import { slowInLab as slow } from "../helpers/quick";
import { restoreBackup } from "./day-2-support";
import { labCluster, toolboxPod, useLab } from "./support";

const [master, agent] = ["lab-master-0", "lab-lin-0"];

const useLoneMaster = (agents, patch) =>
  useLab(labCluster({ controlPlane: { count: 1 }, pools: { win: null, lin: { count: agents } }, ...patch }));

function itRestores(cluster, etcdTag) {
  it(`restores a backup with the programs in the image etcd:${etcdTag}`, async () => {
    const { spec } = await cluster.get(`pod -n kube-system etcd-${master}`);
    assert.equal(spec.containers[0].image, `registry.k8s.io/etcd:${etcdTag}`);
    const { resourceVersion } = JSON.parse(await cluster.kubectl("create configmap keepsake -o json")).metadata;
    await restoreBackup(cluster, [master], () => cluster.kubectl("delete configmap keepsake"));
    await until("the object", () => cluster.kubectl("get configmap keepsake"));
    const later = JSON.parse(await cluster.kubectl("create configmap later -o json")).metadata;
    assert.ok(later.resourceVersion - resourceVersion >= 1e9, "Controllers would keep what they have cached.");
  });
}

const withoutEtcdutl = {
  "3.5.21-0": { kubernetesVersion: "1.33.4" },
  // The tag that Kubernetes 1.34.0 gets.
  "3.6.4-0": { kubernetesVersion: "1.34.3", versions: { etcd: "3.6.4-0" } },
};

for (const [etcdTag, patch] of Object.entries(withoutEtcdutl)) {
  slow.describe(`a lone master with etcd ${etcdTag}`, function () {
    this.bail(true);
    const cluster = useLoneMaster(0, patch);
    it("comes up", async () => void succeeded(await cluster.up()));
    itRestores(cluster, etcdTag);
  });
}

(newest.isWanted ? describe : describe.skip)("the newest Kubernetes", function () {
  this.bail(true);
  // The lab's host may have cgroup v1.
  const cluster = useLoneMaster(1, { kubernetesVersion: newest.version, kubelet: { config: { failCgroupV1: false } } });

  it("comes up, with a master and an agent", async () => {
    succeeded(await cluster.up());
    assert.deepEqual(await cluster.readyNodes(), [agent, master]);
    for (const { status } of (await cluster.get("nodes")).items)
      assert.equal(status.nodeInfo.kubeletVersion, `v${newest.version}`);
  });

  it("answers a pod from CoreDNS, through kube-proxy", async () => {
    const lookUp = "until nslookup -type=a kubernetes.default.svc.cluster.local; do sleep 1; done";
    await cluster.kubectl("create -f -", toolboxPod("lookup", ["sh", "-c", lookUp]));
    await until("the look-up", async () => (await cluster.get("pod lookup")).status.phase === "Succeeded");
    assert.match(await cluster.kubectl("logs lookup"), /Address: 10\.96\.0\.1\n/);
  });

  it("changes the kubelets and the controller manager in place", async () => {
    const controllerManager = { flags: { "terminated-pod-gc-threshold": 50 } };
    succeeded(await cluster.up({ kubelet: { config: { maxPods: 33 } }, controlPlane: { controllerManager } }));
    for (const name of [master, agent]) assert.equal((await cluster.configz(name)).maxPods, 33);
    assert.match(await cluster.lab.node(master).sh("pgrep -af '^kube-controller'"), /gc-threshold=50/);
  });

  itRestores(cluster, "3.7.0-0");
});
