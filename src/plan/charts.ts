// Where the add-ons' charts are published.
import type { ClusterSpec } from "../description";
import { mirrored } from "./mirror";

interface Publisher {
  readonly repository: string;
  /** The folder of one version's archive, where that is not the repository itself. */
  readonly folder?: (version: string) => string;
  /** By version, from the repository's index. */
  readonly digests?: Readonly<Record<string, string>>;
}

const calico: Publisher = {
  repository: "https://docs.tigera.io/calico/charts",
  folder: (version) => `https://github.com/projectcalico/calico/releases/download/${version}`,
};
const azureDisk = "https://raw.githubusercontent.com/kubernetes-sigs/azuredisk-csi-driver/master/charts";
const vsphere = "https://kubernetes.github.io/cloud-provider-vsphere";

const publishers = {
  "tigera-operator": calico,
  "crd.projectcalico.org.v1": calico,
  "cloud-provider-azure": {
    repository: "https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo",
    digests: { "1.36.0": "f332f19ba19a25c9f7825a10679c9b2bb0d2b0a18a34f8109e3aa61931a9b83d" },
  },
  "azuredisk-csi-driver": {
    repository: azureDisk,
    folder: (version) => `${azureDisk}/v${version}`,
    digests: {
      "1.33.11": "4896a1501b5c983ec007ec6ed0a778bc83fec59e05dbb535a555e75e690c6d97",
      "1.34.5": "b40c3bc9b532848667193f6955c38014b8e12507feeba31068c11e251d3dd89a",
    },
  },
  "vsphere-cpi": {
    repository: vsphere,
    folder: () => `${vsphere}/charts`,
    digests: {
      "1.33.0": "b56fb60cc3b00bb3708eab4d6be6fc2203b819ed2d6dae12a003fb2824783357",
      "1.34.0": "232955ac02a159f9b2840ffc205faa85aa589aa14efb084c136768cfbc6095cc",
      "1.35.1": "e972015030d0f4878c6f9343e5fad220880d59b6c0119362d8c051e4db5f1d96",
      "1.36.0": "657f29b3409645592a6183c5199bb672dce7bb3b9e3ecbe70df7564d5e722752",
    },
  },
} satisfies Record<string, Publisher>;

export type ChartName = keyof typeof publishers;

export interface ChartSource {
  readonly chart: ChartName;
  readonly version: string;
  readonly repository: string;
  /** The archive on the mirror. A copy of the repository would not do: its index points back to the internet. */
  readonly mirrorUrl?: string;
}

/** The published archive, with its digest or else the index that holds that. */
export function chartArchive(chart: ChartName, version: string): { url: string; sha256?: string; sha256Url?: string } {
  const publisher: Publisher = publishers[chart];
  const { repository, folder, digests } = publisher;
  // Helm finds a version with or without its "v", and only Calico's archives have one.
  const exact = version.replace(/^v?/, publisher === calico ? "v" : "");
  const sha256 = digests?.[exact];
  return {
    url: `${folder?.(exact) ?? repository}/${chart}-${exact}.tgz`,
    ...(sha256 === undefined ? { sha256Url: `${repository}/index.yaml` } : { sha256 }),
  };
}

export function chartSource({ mirror }: ClusterSpec, chart: ChartName, version: string): ChartSource {
  const source = { chart, version, repository: publishers[chart].repository };
  if (mirror.files === undefined) return source;
  return { ...source, mirrorUrl: mirrored(chartArchive(chart, version).url, mirror.files) };
}
