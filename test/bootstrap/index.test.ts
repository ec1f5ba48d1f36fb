import assert from "node:assert/strict";
import { parse as parseToml } from "smol-toml";
import { parse, parseAllDocuments } from "yaml";
import { renderNode } from "../helpers/node-files";
import { planOf } from "../helpers/clusters";

const filesOf = (node) =>
  Object.fromEntries(renderNode(node).map((file) => [file.path.split(/[\\/]/).at(-1), file.content]));

describe("a node's files", () => {
  const { nodes } = planOf({ pools: { lin: { taints: ["on=no:NoSchedule"] } } });

  it("hold CA keys on masters only, and the right to found the cluster on the first only", () => {
    const having = (name) => nodes.filter((node) => name in filesOf(node)).map((node) => node.name);
    assert.deepEqual(having("ca.key"), ["demo-master-0", "demo-master-1", "demo-master-2"]);
    assert.deepEqual(having("encryption.yaml"), having("ca.key"));
    const founders = nodes.filter((node) => /^mayFound=true$/m.test(filesOf(node)["settings.conf"] ?? ""));
    assert.deepEqual(founders, [nodes[0]]);
  });

  it("give the kubelet exactly the planned configuration, as YAML 1.1 reads it", () => {
    for (const node of nodes)
      assert.deepEqual(parse(filesOf(node)["kubelet-config.yaml"], { version: "1.1" }), node.kubelet.config);
  });

  it("point Windows' containerd at the folders that Calico installs into", () => {
    const { cni } = parseToml(filesOf(nodes.at(-1))["containerd.toml"]).plugins["io.containerd.grpc.v1.cri"];
    assert.deepEqual({ ...cni }, { bin_dir: "C:\\opt\\cni\\bin", conf_dir: "C:\\etc\\cni\\net.d" });
  });

  it("leave CoreDNS to the package", () => {
    const documents = parseAllDocuments(filesOf(nodes[0])["kubeadm-init.yaml"]).map((document) => document.toJS());
    assert.equal(documents.find(({ kind }) => kind === "ClusterConfiguration").dns.disabled, true);
  });
});
