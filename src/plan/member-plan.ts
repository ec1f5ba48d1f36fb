import type { Download, NodePlan } from "./types";

/** A node's plan as its Member keeps it in state: with the sources of the user's kubelet settings only. */
export function memberPlanOf(node: NodePlan): NodePlan {
  const written = Object.entries(node.kubelet.sources).filter(
    ([, source]) => source === "cluster" || source === "pool",
  );
  return { ...node, kubelet: { ...node.kubelet, sources: Object.fromEntries(written) } };
}

/** The kubeadm that the node would have if the masters ran its own version. */
function ownKubeadm({ name, version = "", anyVersion, url, format }: Download, own: string): Download {
  const ownUrl = url.replace(`/release/v${version}/bin/`, `/release/v${own}/bin/`);
  return { name, version: own, anyVersion, url: ownUrl, format, sha256Url: `${ownUrl}.sha256` };
}

/**
 * The parts of a plan whose change must reach a joined node. It leaves out where each kubelet setting was written. In a
 * held-back pool it also leaves out the masters' kubeadm, which an agent runs only to join, so that upgrading the
 * masters does not touch that pool.
 */
export function withoutSources(node: NodePlan): NodePlan {
  const { kubernetesVersion } = node;
  const downloads = node.downloads.map((download) =>
    download.name === "kubeadm" && download.version !== kubernetesVersion
      ? ownKubeadm(download, kubernetesVersion)
      : download,
  );
  return { ...node, downloads, kubelet: { ...node.kubelet, sources: {} } };
}
