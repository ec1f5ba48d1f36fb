// The releases, chart and images of vSphere's cloud provider and disk driver.
import type { ByMinor } from "../../../plan/addon-versions";
import type { ChartImages, PublishedChart, ReadValue } from "../../../plan/charts";
import { type Rule, supportedOn } from "../../../plan/compatibility";

export const vsphereDiskVersions: ByMinor<string> = {
  "1.33": "3.7.3",
  "1.34": "3.7.3",
  "1.35": "3.7.3",
  "1.36": "3.7.3",
  "1.37": "3.7.3",
};

/** Each chart runs the image of its own version. */
export const vsphereCloudProviderVersions: ByMinor<string> = {
  "1.33": "1.33.0",
  "1.34": "1.34.0",
  "1.35": "1.35.1",
  "1.36": "1.36.0",
  "1.37": "1.36.0",
};

/** docs/compatibility.md gives the sources. */
export const compatibility: readonly Rule[] = [
  {
    part: "diskCsi",
    needs: ">=3.4",
    because: "Earlier ones need settings that this package does not write.",
  },
  ...supportedOn("diskCsi", {
    "1.33": "3.5 - 3.7",
    "1.34": ">=3.6",
    "1.35": ">=3.7",
    "1.36": ">=3.8",
    "1.37": ">=3.8",
  }),
  ...supportedOn("cloudController", { "1.33": "1.33", "1.34": "1.34", "1.35": "1.35", "1.36": "1.36", "1.37": "1.37" }),
];

function cloudProviderImages(version: string, read: ReadValue): ChartImages {
  const repository = read("daemonset.image", "registry.k8s.io/cloud-pv-vsphere/cloud-provider-vsphere");
  return {
    images: [`${repository}:${read("daemonset.tag", `v${version}`)}`],
    known: ["1.33.0", "1.34.0", "1.35.1", "1.36.0"].includes(version),
  };
}

const repository = "https://kubernetes.github.io/cloud-provider-vsphere";

export const cloudProviderChart: PublishedChart = {
  name: "vsphere-cpi",
  repository,
  folder: () => `${repository}/charts`,
  digests: {
    "1.33.0": "b56fb60cc3b00bb3708eab4d6be6fc2203b819ed2d6dae12a003fb2824783357",
    "1.34.0": "232955ac02a159f9b2840ffc205faa85aa589aa14efb084c136768cfbc6095cc",
    "1.35.1": "e972015030d0f4878c6f9343e5fad220880d59b6c0119362d8c051e4db5f1d96",
    "1.36.0": "657f29b3409645592a6183c5199bb672dce7bb3b9e3ecbe70df7564d5e722752",
  },
  addon: "cloudController",
  images: cloudProviderImages,
};
