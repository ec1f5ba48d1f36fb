// The releases, charts and images of Azure's cloud controller, disk driver and workload identity webhook.
import type { ByMinor } from "../../../plan/addon-versions";
import { type ChartImages, chartImages, type PublishedChart, type ReadValue } from "../../../plan/charts";
import type { AzureClusterSpec } from "../description/schema";

export const azureDiskVersions: ByMinor<string> = {
  "1.33": "1.33.11",
  "1.34": "1.34.5",
  "1.35": "1.34.5",
  "1.36": "1.34.5",
  "1.37": "1.34.5",
};

/**
 * The chart picks an image by the API server's minor version, and fails on one that it does not know. So the image is
 * pinned here.
 */
export const azureCloudControllerVersions: ByMinor<{ chart: string; image: string }> = {
  "1.33": { chart: "1.36.0", image: "v1.33.12" },
  "1.34": { chart: "1.36.0", image: "v1.34.9" },
  "1.35": { chart: "1.36.0", image: "v1.35.4" },
  "1.36": { chart: "1.36.0", image: "v1.36.0" },
  "1.37": { chart: "1.36.0", image: "v1.36.0" },
};

function cloudControllerImages(version: string, read: ReadValue): ChartImages {
  const image = (part: string, name: string) => {
    const repository = read(`${part}.imageRepository`, "mcr.microsoft.com/oss/v2/kubernetes");
    return `${repository}/${read(`${part}.imageName`, name)}:${read(`${part}.imageTag`, `v${version}`)}`;
  };
  return {
    images: [
      image("cloudControllerManager", "azure-cloud-controller-manager"),
      image("cloudNodeManager", "azure-cloud-node-manager"),
    ],
    known: version === "1.36.0",
  };
}

/** Each sidecar's key in the values, its image's name, and its tag by the chart's version. */
const diskSidecars: readonly (readonly [string, string, Readonly<Record<string, string>>])[] = [
  ["image.csiProvisioner", "csi-provisioner", { "1.33.11": "v6.1.1", "1.34.5": "v6.3.0" }],
  ["image.csiAttacher", "csi-attacher", { "1.33.11": "v4.11.0", "1.34.5": "v4.12.0" }],
  ["image.csiResizer", "csi-resizer", { "1.33.11": "v2.1.0", "1.34.5": "v2.2.0" }],
  ["image.livenessProbe", "livenessprobe", { "1.33.11": "v2.18.0", "1.34.5": "v2.19.0" }],
  ["image.nodeDriverRegistrar", "csi-node-driver-registrar", { "1.33.11": "v2.16.0", "1.34.5": "v2.17.0" }],
  ["snapshot.image.csiSnapshotter", "csi-snapshotter", { "1.33.11": "v8.5.0", "1.34.5": "v8.6.0" }],
];

function diskImages(version: string, read: ReadValue): ChartImages {
  const image = (key: string, name: string, tag: string) => {
    const repository = read(`${key}.repository`, `/oss/v2/kubernetes-csi/${name}`);
    const base = repository.startsWith("/") ? read("image.baseRepo", "mcr.microsoft.com") : "";
    return `${base}${repository}:${read(`${key}.tag`, tag)}`;
  };
  const driver = image("image.azuredisk", "azuredisk-csi", `v${version}`);
  const sidecars = diskSidecars.flatMap(([key, name, { [version]: tag }]) => (tag ? [image(key, name, tag)] : []));
  return { images: [driver, `${driver}-windows-hp`, ...sidecars], known: sidecars.length > 0 };
}

export const cloudProviderChart: PublishedChart = {
  name: "cloud-provider-azure",
  repository: "https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo",
  digests: { "1.36.0": "f332f19ba19a25c9f7825a10679c9b2bb0d2b0a18a34f8109e3aa61931a9b83d" },
  addon: "cloudController",
  images: cloudControllerImages,
};

const diskRepository = "https://raw.githubusercontent.com/kubernetes-sigs/azuredisk-csi-driver/master/charts";

export const diskChart: PublishedChart = {
  name: "azuredisk-csi-driver",
  repository: diskRepository,
  folder: (version) => `${diskRepository}/v${version}`,
  digests: {
    "1.33.11": "4896a1501b5c983ec007ec6ed0a778bc83fec59e05dbb535a555e75e690c6d97",
    "1.34.5": "b40c3bc9b532848667193f6955c38014b8e12507feeba31068c11e251d3dd89a",
  },
  addon: "diskCsi",
  images: diskImages,
};

export const webhookChart: PublishedChart = {
  name: "workload-identity-webhook",
  repository: "https://azure.github.io/azure-workload-identity/charts",
  digests: { "1.6.0": "f9ae2925376689b88a72797aad1d531a95399fdc635ff760b59ee6f48ee2dc88" },
  images(version, read) {
    const repository = read("image.repository", "mcr.microsoft.com/oss/azure/workload-identity/webhook");
    return { images: [`${repository}:${read("image.release", `v${version}`)}`], known: true };
  },
};

/** The webhook's image, if it is installed. Its values may name a registry that the mirror must stand in for. */
export function webhookImages({ azure }: AzureClusterSpec): readonly string[] {
  const webhook = azure.workloadIdentity?.webhook;
  return webhook?.enabled ? chartImages(webhookChart, webhook.version, webhook.values).images : [];
}
