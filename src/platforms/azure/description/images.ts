// What the name of a marketplace image tells of it.
import type { Path, Report } from "../../../support/problems";
import { imageMisfits, type ImageTraits } from "./image-fit";
import type { AzureGroupSpec } from "./schema";
import { generationsOf } from "./sizes";

/** Patterns over PUBLISHER:OFFER:SKU in lower case. Where two set the same trait, the later one wins. */
type Naming = readonly (readonly [RegExp, ImageTraits])[];

/** Publishers whose naming scheme is known, so that a mismatch is an error. */
const known: Naming = [
  [/^microsoftwindows(server|desktop):|^microsoft-aks:aks-windows:|^cncf-upstream:capi-windows:/, { os: "windows" }],
  [
    /^(canonical|debian|redhat|suse|kinvolk|almalinux|resf|openlogic|microsoftcblmariner):|^oracle:oracle-linux:|^microsoft-aks:aks:|^cncf-upstream:capi:/,
    { os: "linux" },
  ],
  [/^microsoftwindowsserver:.*:20\d\d-datacenter(-core)?(-with-containers)?(-smalldisk)?$/, { generation: "V1" }],
  [/^microsoftwindowsserver:.*:.*(-g2$|-gensecond$|-azure-edition)/, { generation: "V2" }],
  [/^microsoftwindowsserver:.*:20\d\d-datacenter(?!.*smalldisk)/, { diskSizeGb: 127 }],
  [/^canonical:ubuntu-\d.*:(server|minimal|ubuntu-pro)$/, { generation: "V2" }],
  [/^canonical:.*:(.*-gen1|(minimal-)?\d\d[._]04-lts)$|^debian:debian-\d+:\d+$/, { generation: "V1" }],
  [/^(canonical|debian):.*-gen2$/, { generation: "V2" }],
  [/^(canonical|debian):.*arm64/, { isArm: true }],
];

/** What most other publishers mean by these words. A mismatch is only a warning. */
const customary: Naming = [
  [/[:_-]gen1$/, { generation: "V1" }],
  [/[:_-](gen2|g2)$/, { generation: "V2" }],
  [/:.*(arm64|aarch64)/, { isArm: true }],
];

const traitsBy = (naming: Naming, urn: string): ImageTraits =>
  naming.reduce((traits, [pattern, more]) => (pattern.test(urn) ? { ...traits, ...more } : traits), {});

/** The Windows release in an image's name: a year such as 2022, or a semi-annual release such as 1909 or 20h2. */
const releaseIn = (urn: string) =>
  /^(?:microsoftwindowsserver|microsoft-aks|cncf-upstream):.*:(?:aks-|windows-|datacenter-core-)?(20\d\d|1[789]0[39]|2\dh2)\b/.exec(
    urn,
  )?.[1];

export function checkImage(group: AzureGroupSpec, path: Path, report: Report): void {
  const { os = "linux", image, vmSize = "", osDiskSizeGb, trustedLaunch } = group;
  // The default image is chosen to fit.
  if (image === undefined || image.id !== undefined) return;
  const windowsVersion = os === "windows" ? (group.windowsVersion ?? "2022") : undefined;
  const machine = { os, windowsVersion, vmSize, osDiskSizeGb, trustedLaunch, generations: generationsOf(vmSize) };
  const urn = [image.publisher, image.offer, image.sku].join(":").toLowerCase();
  const sure = imageMisfits({ ...traitsBy(known, urn), release: releaseIn(urn) }, machine);
  for (const problem of sure) report[group.count > 0 ? "error" : "warn"]([...path, ...problem.path], problem.message);
  if (sure.length > 0) return;
  for (const problem of imageMisfits(traitsBy(customary, urn), machine))
    report.warn([...path, ...problem.path], `This is a guess from the image's name. ${problem.message}`);
}
