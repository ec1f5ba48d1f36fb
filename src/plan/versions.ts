// What goes with each Kubernetes minor. A user can override each in `versions`.
import type { WindowsVersion } from "../description/args";
import { compareVersions, minorOf } from "../support/versions";

interface Companions {
  readonly containerd: string;
  readonly runc: string;
  readonly cniPlugins: string;
  readonly pause: string;
}

/** containerd 2.3 is the line with long-term support. The pause tags are kubeadm's. */
const runtime = { containerd: "2.3.4", runc: "1.4.3", cniPlugins: "1.9.1" };
const companions: Readonly<Record<string, Companions>> = {
  "1.33": { ...runtime, pause: "3.10" },
  "1.34": { ...runtime, pause: "3.10.1" },
  "1.35": { ...runtime, pause: "3.10.1" },
  "1.36": { ...runtime, pause: "3.10.2" },
  "1.37": { ...runtime, pause: "3.10.2" },
};

export function companionsOf(kubernetesVersion: string): Companions {
  const found = companions[minorOf(kubernetesVersion)];
  if (found === undefined) throw new Error(`No default versions for Kubernetes ${kubernetesVersion}.`);
  return found;
}

/** The tag that kubeadm gives etcd, which a patch release may change, for the releases that are known. Oldest first. */
export const etcdTags = [
  { first: "1.33.0", last: "1.33.4", tag: "3.5.21-0" },
  { first: "1.34.0", last: "1.34.0", tag: "3.6.4-0" },
  { first: "1.34.2", last: "1.34.3", tag: "3.6.5-0" },
  { first: "1.35.0", last: "1.35.10", tag: "3.6.6-0" },
  { first: "1.36.0", last: "1.36.5", tag: "3.6.8-0" },
  { first: "1.37.0", last: "1.37.2", tag: "3.7.0-0" },
] as const;

/** A Windows container's image must match the host's build, and not every pause tag has every build. */
export const windowsReleases: Readonly<Record<WindowsVersion, { build: string; pause?: string }>> = {
  "2019": { build: "10.0.17763", pause: "3.10" },
  "2022": { build: "10.0.20348" },
  "2025": { build: "10.0.26100", pause: "3.10.2" },
};

/** The first kube-log-runner known to rotate logs. It works with any kubelet. */
export const LOG_RUNNER_VERSION = "1.34.3";

/** The masters use rclone to reach the snapshot store. Changing this version reconfigures them. */
export const RCLONE_VERSION = "1.73.3";

/** Upstream publishes no csi-proxy binary. This is Microsoft's build, with the digest from its release notes. */
export const defaultCsiProxy = {
  version: "1.1.3",
  url: "https://packages.aks.azure.com/csi-proxy/v1.1.3/binaries/csi-proxy-v1.1.3.tar.gz",
  sha256: "e87a56f9317b73a6cce98a071b8482f27eae07e8bbd3932ab33cb00b13693b73",
};

export const defaultEtcdOf = (kubernetesVersion: string) =>
  etcdTags.findLast(({ first }) => compareVersions(first, kubernetesVersion) <= 0) ?? etcdTags[0];
