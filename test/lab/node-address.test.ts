import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { placeholderFacts } from "../../src/bootstrap";
import { renderNode, settingsFiles } from "../helpers/node-files";
import { checkCluster } from "../../src/platforms";
import { azureCluster, vsphereCluster } from "../helpers/clusters";

const off = { enabled: false };
const cloudless = { addons: { cloudController: off, diskCsi: off } };

/** A host with a pod network's address too, which comes first. It installs the files as setup does, and guards our kernel. */
const host = `
  ip link add pods type veth peer name eth0
  ip address add 10.244.0.1/24 dev pods
  ip address add 10.240.0.7/16 dev eth0
  ip link set pods up
  ip link set eth0 up
  ip route add ${placeholderFacts.apiHost} via 10.240.0.1
  for folder in /opt /usr/local/bin /etc; do mount --bind "$0$folder" "$folder"; done
  mount --bind -o ro /proc/sys /proc/sys
  mount --bind /dev/null /proc/swaps
  mkdir /etc/kubernetes
  cp /etc/hybrid-k8s/kubelet-config.yaml /etc/kubernetes
  sed -n 's/^kubeletFlag=//p' /etc/hybrid-k8s/settings.conf >/etc/kubernetes/kubelet-flags
  exec bash /opt/hybrid-k8s/run-kubelet.sh`;

/** The addresses that the kubelet of the first master is started with. */
function nodeIpsOf(cluster, apiHost = placeholderFacts.apiHost) {
  const [node] = checkCluster(cluster).plan.nodes;
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "node-address-"));
  try {
    const files = [
      ...renderNode(node),
      ...settingsFiles(node, { facts: { ...placeholderFacts, apiHost } }),
      { path: "/usr/local/bin/kubelet", content: '#!/bin/sh\necho "$@"' },
      { path: "/etc/hosts", content: `${placeholderFacts.apiHost} api.test\n` },
    ];
    for (const file of files) {
      fs.mkdirSync(path.dirname(root + file.path), { recursive: true });
      fs.writeFileSync(root + file.path, file.content, { mode: 0o755 });
    }
    const result = spawnSync("unshare", ["--net", "--mount", "bash", "-ec", host, root], { encoding: "utf8" });
    assert.match(result.stdout, /--hostname-override=/, result.stderr);
    return { node, addresses: [...result.stdout.matchAll(/--node-ip=(\S*)/g)].map(([, address]) => address) };
  } finally {
    fs.rmSync(root, { recursive: true });
  }
}

describe("a Linux kubelet's address", () => {
  it("is the one that routes to the API, where no cloud provider will give one", () => {
    assert.deepEqual(nodeIpsOf(azureCluster(cloudless)).addresses, ["10.240.0.7"]);
  });

  it("is found by the API's name too, and left to the kubelet while that name has no answer", () => {
    assert.deepEqual(nodeIpsOf(azureCluster(cloudless), "api.test").addresses, ["10.240.0.7"]);
    assert.deepEqual(nodeIpsOf(azureCluster(cloudless), "unknown.test").addresses, []);
  });

  it("is left to a cloud provider", () => {
    assert.deepEqual(nodeIpsOf(azureCluster()).addresses, []);
  });

  it("is the static one, where the node has one", () => {
    const { node, addresses } = nodeIpsOf(vsphereCluster(cloudless));
    assert.deepEqual(addresses, [node.address]);
  });
});
