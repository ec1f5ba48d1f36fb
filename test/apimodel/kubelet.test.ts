import assert from "node:assert/strict";
import { checkCluster } from "../../src/platforms";
import { imported, kubeletOf, linuxPool, notesOn, onWindows, withConfig } from "./support";

describe("importing kubelet settings", () => {
  it("keeps what still works, with a note for each flag and gate that does not", () => {
    const result = withConfig({
      maxPods: 50,
      kubeletConfig: {
        "--feature-gates": "HyperVContainer=true,NodeLogQuery=true,NodeLogQuery=false",
        "--network-plugin": "cni",
        "--tls-cert-file": "/etc/kubernetes/certs/kubeletserver.crt",
        "--image-gc-high-threshold": "70",
        "--image-gc-low-threshold": "60",
      },
    });
    assert.deepEqual(result.cluster.kubelet, {
      config: { featureGates: { NodeLogQuery: true } },
      flags: { "--max-pods": "50", "--image-gc-high-threshold": "70", "--image-gc-low-threshold": "60" },
    });
    assert.match(notesOn(result, "--feature-gates"), /HyperVContainer is left out/);
    assert.match(notesOn(result, "--network-plugin"), /1\.24/);
    assert.match(notesOn(result, "--tls-cert-file"), /old nodes/);
  });

  it("keeps eviction off where an escaped empty list turned it off", () => {
    const { evictionHard } = kubeletOf(imported(onWindows({ "--eviction-hard": '""""' })), "win");
    assert.deepEqual(new Set(Object.values(evictionHard)), new Set(["0%"]));
  });

  it("turns label and taint flags into the pools' fields", () => {
    const { pools } = withConfig({
      kubeletConfig: { "--node-labels": "a=b,c=", "--register-with-taints": "k=v:NoSchedule" },
    }).cluster;
    assert.deepEqual(
      [pools.lin.labels, pools.win.taints],
      [{ a: "b", c: "" }, [{ key: "k", value: "v", effect: "NoSchedule" }]],
    );
  });

  it("keeps eviction off for the signals that the cluster adds, too", () => {
    const result = withConfig(
      { kubeletConfig: { "--eviction-hard": "imagefs.available<20%" } },
      onWindows({ "--eviction-hard": '""""' }),
    );
    assert.equal(kubeletOf(result, "win").evictionHard["imagefs.available"], "0%");
    assert.equal(kubeletOf(result, "controlPlane").evictionHard["imagefs.available"], "20%");
    assert.doesNotMatch(notesOn(result, "--eviction-hard"), /ignored/);
  });

  it("loses only the entry of a list that Windows lacks", () => {
    const result = imported(onWindows({ "--eviction-hard": "memory.available<1Gi,nodefs.inodesFree<5%" }));
    assert.deepEqual(result.cluster.pools.win.kubelet, { config: { evictionHard: { "memory.available": "1Gi" } } });
    assert.match(
      notesOn(result, "--eviction-hard"),
      /nodefs\.inodesFree is left out[^]*adds nodefs\.available[^]*ignored/,
    );
  });

  it("lets a pool's empty flag override the cluster's, or says that it cannot", () => {
    const result = withConfig(
      { kubeletConfig: { "--node-labels": "a=b", "--feature-gates": "NodeLogQuery=true" } },
      onWindows({ "--node-labels": "", "--feature-gates": "" }),
    );
    assert.deepEqual([result.cluster.controlPlane.labels, result.cluster.pools.win.labels], [{ a: "b" }, undefined]);
    assert.match(notesOn(result, "--feature-gates"), /adds NodeLogQuery/);
  });

  it("gives the masters today's taint beside their own", () => {
    const taints = (list) => {
      const { cluster } = imported({
        masterProfile: { kubernetesConfig: { kubeletConfig: { "--register-with-taints": list } } },
      });
      return checkCluster(cluster).plan.nodes[0].taints.map(({ key }) => key);
    };
    assert.deepEqual(taints("node-role.kubernetes.io/master=true:NoSchedule"), [
      "node-role.kubernetes.io/control-plane",
    ]);
    assert.deepEqual(taints("own:NoSchedule"), ["node-role.kubernetes.io/control-plane", "own"]);
  });

  it("leaves out a taint that only an old add-on would remove", () => {
    const kubeletConfig = { "--register-with-taints": "node.kubernetes.io/aad-pod-identity-not-ready=true:NoSchedule" };
    const result = imported({ agentPoolProfiles: [{ ...linuxPool, kubernetesConfig: { kubeletConfig } }] });
    assert.equal(result.cluster.pools.lin.taints, undefined);
    assert.match(notesOn(result, "--register-with-taints"), /left out/);
  });

  it("notes a pool's DNS domain only where it differs", () => {
    const domains = (own) =>
      withConfig({ kubeletConfig: { "--cluster-domain": "a.test" } }, onWindows({ "--cluster-domain": own }));
    assert.equal(notesOn(domains("a.test"), "--cluster-domain"), "");
    assert.match(notesOn(domains("b.test"), "--cluster-domain"), /share network\.clusterDomain, "a\.test"/);
    assert.equal(domains("b.test").cluster.network.clusterDomain, "a.test");
  });

  it("reads a flag without its dashes, and refuses it twice", () => {
    assert.deepEqual(imported(onWindows({ node_labels: "a=b" })).cluster.pools.win.labels, { a: "b" });
    assert.throws(() => imported(onWindows({ "max-pods": "9", "--max-pods": "8" })), /repeated in another spelling/);
  });
});
