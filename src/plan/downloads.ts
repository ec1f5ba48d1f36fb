import type { ClusterSpec } from "../description";
import { snapshotStoreOf } from "../description/snapshots";
import type { Os } from "../support/node-paths";
import type { Report } from "../support/problems";
import { either, nearest } from "../support/text";
import type { Group } from "./groups";
import { credentialProviderOf } from "./images";
import { mirrored } from "./mirror";
import { kubeletVersionOf } from "./pool-versions";
import type { Download, DownloadName } from "./types";
import { companionsOf, defaultCsiProxy, LOG_RUNNER_VERSION, RCLONE_VERSION } from "./versions";

/** The fields of the masters or of a pool that decide what its nodes download. */
type Takers = Pick<Group, "os" | "role" | "kubernetesVersion">;

export const github = (repository: string, version: string, file: string) =>
  `https://github.com/${repository}/releases/download/v${version}/${file}`;

function kubernetesProgram(name: DownloadName, version: string, os: Os): Download {
  const url = `https://dl.k8s.io/release/v${version}/bin/${os}/amd64/${name}${os === "windows" ? ".exe" : ""}`;
  return { name, version, anyVersion: false, url, format: "binary", sha256Url: `${url}.sha256` };
}

/** The version to download, and whether the image's own copy will do: it will, unless the user named a version. */
function wanted(spec: ClusterSpec, group: Takers, program: "containerd" | "runc" | "cniPlugins") {
  const named = spec.versions[program];
  return { version: named ?? companionsOf(kubeletVersionOf(spec, group))[program], anyVersion: named === undefined };
}

function containerd(spec: ClusterSpec, group: Takers): Download {
  const { os } = group;
  const { version, anyVersion } = wanted(spec, group, "containerd");
  const url = github("containerd/containerd", version, `containerd-${version}-${os}-amd64.tar.gz`);
  return { name: "containerd", version, anyVersion, url, format: "tar.gz", sha256Url: `${url}.sha256sum` };
}

function runc(spec: ClusterSpec, group: Takers): Download {
  const { version, anyVersion } = wanted(spec, group, "runc");
  const file = (name: string) => github("opencontainers/runc", version, name);
  return {
    name: "runc",
    version,
    anyVersion,
    url: file("runc.amd64"),
    format: "binary",
    sha256Url: file("runc.sha256sum"),
  };
}

function cniPlugins(spec: ClusterSpec, group: Takers): Download {
  const { version, anyVersion } = wanted(spec, group, "cniPlugins");
  const url = github("containernetworking/plugins", version, `cni-plugins-linux-amd64-v${version}.tgz`);
  return { name: "cni-plugins", version, anyVersion, url, format: "tar.gz", sha256Url: `${url}.sha256` };
}

function csiProxy({ csiProxy: { url, sha256 = defaultCsiProxy.sha256 } }: ClusterSpec): Download {
  if (url === undefined) return { name: "csi-proxy", ...defaultCsiProxy, sha256, anyVersion: true, format: "tar.gz" };
  const { pathname } = new URL(url);
  const format = /\.(tar\.gz|tgz)$/i.test(pathname) ? "tar.gz" : /\.zip$/i.test(pathname) ? "zip" : "binary";
  return { name: "csi-proxy", anyVersion: false, url, format, sha256 };
}

function rclone(): Download {
  const version = RCLONE_VERSION;
  const file = (name: string) => github("rclone/rclone", version, name);
  const url = file(`rclone-v${version}-linux-amd64.zip`);
  return { name: "rclone", version, anyVersion: false, url, format: "zip", sha256Url: file("SHA256SUMS") };
}

function published(spec: ClusterSpec, group: Takers): Download[] {
  const { os, role } = group;
  // kubeadm supports joining only a cluster of its own version, whose configuration it reads. Its kubelet may be older.
  const ofCluster: DownloadName[] = role === "controlPlane" ? ["kubeadm", "kubectl"] : ["kubeadm"];
  return [
    containerd(spec, group),
    ...(os === "linux"
      ? [runc(spec, group), cniPlugins(spec, group)]
      : [kubernetesProgram("kube-log-runner", LOG_RUNNER_VERSION, os)]),
    kubernetesProgram("kubelet", kubeletVersionOf(spec, group), os),
    ...ofCluster.map((name) => kubernetesProgram(name, spec.kubernetesVersion, os)),
  ];
}

const kubeletKey = (os: Os, version: string) => `${os}/kubelet@${version}`;

/** A cluster may have several kubelets. The key without a version is for that of `kubernetesVersion`. */
function pinnedDigest({ checksums, kubernetesVersion }: ClusterSpec, os: Os, { name, version = "" }: Download) {
  const plain = checksums[`${os}/${name}`];
  if (name !== "kubelet") return plain;
  return checksums[kubeletKey(os, version)] ?? (version === kubernetesVersion ? plain : undefined);
}

export function planDownloads(spec: ClusterSpec, group: Takers): Download[] {
  const { os } = group;
  const provider = credentialProviderOf(spec);
  const downloads = [
    ...published(spec, group),
    ...(os === "windows" && spec.csiProxy.enabled ? [csiProxy(spec)] : []),
    ...(provider ? [provider.download(os)] : []),
    ...(group.role === "controlPlane" && snapshotStoreOf(spec) ? [rclone()] : []),
  ];
  return downloads.map(({ sha256Url, ...download }) => {
    const sha256 = pinnedDigest(spec, os, download) ?? download.sha256;
    const digest =
      sha256 === undefined && sha256Url !== undefined
        ? { sha256Url: mirrored(sha256Url, spec.mirror.files) }
        : { sha256 };
    return { ...download, url: mirrored(download.url, spec.mirror.files), ...digest };
  });
}

/** A user who pins one kubelet's digest would not expect a held-back pool's kubelet to go unpinned. */
function checkHeldKubelets(spec: ClusterSpec, groups: readonly Group[], report: Report): void {
  for (const { os, name, kubernetesVersion: version = spec.kubernetesVersion } of groups) {
    const key = kubeletKey(os, version);
    if (version === spec.kubernetesVersion || !(`${os}/kubelet` in spec.checksums) || key in spec.checksums) continue;
    report.error(
      ["checksums", key],
      `${os}/kubelet is the digest of ${spec.kubernetesVersion}, and the pool ${name} runs ${version}. Add that kubelet's digest under this key.`,
    );
  }
}

export function checkChecksums(spec: ClusterSpec, groups: readonly Group[], report: Report): void {
  const knowsVersions = [[], ...groups.map(({ path }) => path)].every((path) =>
    report.trusts([...path, "kubernetesVersion"]),
  );
  if (knowsVersions) checkHeldKubelets(spec, groups, report);
  const provider = credentialProviderOf(spec);
  for (const { os, name, url } of provider ? groups.map(({ os }) => ({ os, ...provider.download(os) })) : []) {
    if (`${os}/${name}` in spec.checksums) continue;
    const fix = `Add the digest that \`curl -fsSL ${url} | sha256sum\` prints.`;
    report.error(
      ["checksums", `${os}/${name}`],
      `Nodes check every download, and this one has no checksum file. ${fix}`,
    );
  }
  const known = [
    ...published(spec, { os: "linux", role: "controlPlane" }).map(({ name }) => `linux/${name}`),
    ...published(spec, { os: "windows", role: "agent" }).map(({ name }) => `windows/${name}`),
    // Accepted on every platform, like `versions.acrCredentialProvider`, so that one description fits both.
    ...["linux", "windows"].map((os) => `${os}/acr-credential-provider`),
    "linux/rclone",
  ];
  const kubelets = groups.map((group) => kubeletKey(group.os, kubeletVersionOf(spec, group)));
  for (const key of Object.keys(spec.checksums).filter((name) => ![...known, ...kubelets].includes(name))) {
    if (/^(linux|windows)\/kubelet@/.test(key)) {
      const fix = `Remove it, or use ${either([...new Set(kubelets)])}.`;
      if (knowsVersions) report.error(["checksums", key], `No node runs this kubelet. ${fix}`);
      continue;
    }
    report.error(
      ["checksums", key],
      `Nodes download nothing of this name. Use ${nearest(key, known) ?? either(known)}.`,
    );
  }
}
