import { minorOf } from "../support/versions";

/** Defaults by Kubernetes minor. Changing a row changes running clusters, so rows are only ever added. */
export type ByMinor<T> = Readonly<Record<string, T>>;

export function pinnedFor<T>(table: ByMinor<T>, kubernetesVersion: string): T {
  const pinned = table[minorOf(kubernetesVersion)];
  if (pinned === undefined) throw new Error(`No add-on version is pinned for Kubernetes ${kubernetesVersion}.`);
  return pinned;
}

/** Calico 3.31 is tested on Kubernetes 1.32 to 1.35, and 3.32 on 1.34 to 1.36. */
export const calicoVersions: ByMinor<string> = {
  "1.33": "3.31.7",
  "1.34": "3.32.1",
  "1.35": "3.32.1",
  "1.36": "3.32.1",
  "1.37": "3.32.1",
};

/** The releases that kubeadm would install. */
export const coreDnsVersions: ByMinor<string> = {
  "1.33": "1.12.0",
  "1.34": "1.12.1",
  "1.35": "1.13.1",
  "1.36": "1.14.2",
  "1.37": "1.14.6",
};

/** For a cluster whose version is not known. */
export const standaloneCoreDnsVersion = "1.14.2";

export const coreDnsImage = (version: string): string => `registry.k8s.io/coredns/coredns:v${version}`;
