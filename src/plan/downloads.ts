import type { ClusterSpec } from "../description";
import type { Os } from "../support/node-paths";
import type { Report } from "../support/problems";
import { either, nearest } from "../support/text";
import type { Group } from "./groups";
import { credentialProviderOf } from "./images";
import { mirrored } from "./mirror";
import type { Download, DownloadName, Role } from "./types";
import { companionsOf, defaultCsiProxy, LOG_RUNNER_VERSION } from "./versions";

export const github = (repository: string, version: string, file: string) =>
  `https://github.com/${repository}/releases/download/v${version}/${file}`;

function kubernetesProgram(name: DownloadName, version: string, os: Os): Download {
  const url = `https://dl.k8s.io/release/v${version}/bin/${os}/amd64/${name}${os === "windows" ? ".exe" : ""}`;
  return { name, version, anyVersion: false, url, format: "binary", sha256Url: `${url}.sha256` };
}

/** The version to download, and whether the image's own copy will do: it will, unless the user named a version. */
function wanted(spec: ClusterSpec, program: "containerd" | "runc" | "cniPlugins") {
  const named = spec.versions[program];
  return { version: named ?? companionsOf(spec.kubernetesVersion)[program], anyVersion: named === undefined };
}

function containerd(spec: ClusterSpec, os: Os): Download {
  const { version, anyVersion } = wanted(spec, "containerd");
  const url = github("containerd/containerd", version, `containerd-${version}-${os}-amd64.tar.gz`);
  return { name: "containerd", version, anyVersion, url, format: "tar.gz", sha256Url: `${url}.sha256sum` };
}

function runc(spec: ClusterSpec): Download {
  const { version, anyVersion } = wanted(spec, "runc");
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

function cniPlugins(spec: ClusterSpec): Download {
  const { version, anyVersion } = wanted(spec, "cniPlugins");
  const url = github("containernetworking/plugins", version, `cni-plugins-linux-amd64-v${version}.tgz`);
  return { name: "cni-plugins", version, anyVersion, url, format: "tar.gz", sha256Url: `${url}.sha256` };
}

function csiProxy({ csiProxy: { url, sha256 = defaultCsiProxy.sha256 } }: ClusterSpec): Download {
  if (url === undefined) return { name: "csi-proxy", ...defaultCsiProxy, sha256, anyVersion: true, format: "tar.gz" };
  const { pathname } = new URL(url);
  const format = /\.(tar\.gz|tgz)$/i.test(pathname) ? "tar.gz" : /\.zip$/i.test(pathname) ? "zip" : "binary";
  return { name: "csi-proxy", anyVersion: false, url, format, sha256 };
}

function published(spec: ClusterSpec, os: Os, role: Role): Download[] {
  const programs: DownloadName[] = role === "controlPlane" ? ["kubelet", "kubeadm", "kubectl"] : ["kubelet", "kubeadm"];
  return [
    containerd(spec, os),
    ...(os === "linux"
      ? [runc(spec), cniPlugins(spec)]
      : [kubernetesProgram("kube-log-runner", LOG_RUNNER_VERSION, os)]),
    ...programs.map((name) => kubernetesProgram(name, spec.kubernetesVersion, os)),
  ];
}

export function planDownloads(spec: ClusterSpec, os: Os, role: Role): Download[] {
  const provider = credentialProviderOf(spec);
  const downloads = [
    ...published(spec, os, role),
    ...(os === "windows" && spec.csiProxy.enabled ? [csiProxy(spec)] : []),
    ...(provider ? [provider.download(os)] : []),
  ];
  return downloads.map(({ sha256Url, ...download }) => {
    const sha256 = spec.checksums[`${os}/${download.name}`] ?? download.sha256;
    const digest =
      sha256 === undefined && sha256Url !== undefined
        ? { sha256Url: mirrored(sha256Url, spec.mirror.files) }
        : { sha256 };
    return { ...download, url: mirrored(download.url, spec.mirror.files), ...digest };
  });
}

export function checkChecksums(spec: ClusterSpec, groups: readonly Group[], report: Report): void {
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
    ...published(spec, "linux", "controlPlane").map(({ name }) => `linux/${name}`),
    ...published(spec, "windows", "agent").map(({ name }) => `windows/${name}`),
    // On every platform, as `versions.acrCredentialProvider` is, so that a description can move.
    ...["linux", "windows"].map((os) => `${os}/acr-credential-provider`),
  ];
  for (const key of Object.keys(spec.checksums).filter((name) => !known.includes(name))) {
    report.error(
      ["checksums", key],
      `Nodes download nothing of this name. Use ${nearest(key, known) ?? either(known)}.`,
    );
  }
}
