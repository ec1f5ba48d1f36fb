// Which releases work together, and which their makers support. docs/compatibility.md gives the sources.
import { coerce, satisfies } from "semver";
import type { ClusterSpec } from "../description";
import { isNodePool, isVSphere } from "../description/node-pool/kind";
import type { Path, Report } from "../support/problems";
import { calicoVersions, pinnedFor, vsphereCloudProviderVersions, vsphereDiskVersions } from "./addon-versions";

const titles = {
  kubernetes: "Kubernetes",
  windows: "Windows Server",
  containerd: "containerd",
  pause: "The pause image",
  calico: "Calico",
  vsphereDisk: "vSphere's disk driver",
  vsphereCloud: "vSphere's cloud provider",
};

type Part = keyof typeof titles;

/**
 * While the cluster has a part `with` these releases, `part` `needs` those. Both are ranges in npm's notation.
 * A rule without `with` is a limit of this package.
 */
interface Rule {
  readonly with?: readonly [Part, string];
  readonly part: Part;
  readonly needs: string;
  /** Why nothing else can work. Without it, other releases are only not supported. */
  readonly because?: string;
  /** Ends the warning, where this package cannot install the supported releases. */
  readonly instead?: string;
}

const supportedOn = (part: Part, ranges: Readonly<Record<string, string>>): Rule[] =>
  Object.entries(ranges).map(([minor, needs]) => ({ with: ["kubernetes", minor], part, needs }));

export const compatibility: readonly Rule[] = [
  { with: ["kubernetes", "*"], part: "containerd", needs: ">=1.6.15", because: "The kubelet speaks only CRI v1." },
  { with: ["windows", "2025"], part: "pause", needs: ">=3.10.2", because: "No earlier one has that build of Windows." },
  { with: ["windows", "2022"], part: "pause", needs: ">=3.6", because: "No earlier one has that build of Windows." },
  { with: ["windows", "*"], part: "calico", needs: ">=3.27", because: "No earlier operator installs on Windows." },
  {
    part: "vsphereDisk",
    needs: ">=3.4",
    because: "Earlier ones need settings that this package does not write.",
  },
  {
    part: "calico",
    needs: "<=3.32",
    because: "The definitions of later ones exceed the 1 MiB that a Helm release can hold.",
  },
  { with: ["kubernetes", "*"], part: "windows", needs: "2022 || 2025" },
  { with: ["calico", "<=3.32"], part: "windows", needs: "2019 || 2022" },
  ...supportedOn("containerd", {
    "1.33": "~1.6.36 || ~1.7.24 || >=2.0.4",
    "1.34": "~1.6.39 || ~1.7.28 || ~2.0.6 || >=2.1.3",
    "1.35": "~1.7.28 || >=2.1.5",
    "1.36": ">=2.2",
    "1.37": ">=2.2",
  }),
  ...supportedOn("calico", { "1.33": "<=3.31", "1.34": "3.31 || 3.32", "1.35": "3.31 || 3.32", "1.36": "3.32" }),
  {
    with: ["kubernetes", "1.37"],
    part: "calico",
    needs: ">=3.33",
    instead: "This package cannot install a later Calico than 3.32. For support, use Kubernetes 1.36.",
  },
  ...supportedOn("vsphereDisk", {
    "1.33": "3.5 - 3.7",
    "1.34": ">=3.6",
    "1.35": ">=3.7",
    "1.36": ">=3.8",
    "1.37": ">=3.8",
  }),
  ...supportedOn("vsphereCloud", { "1.33": "1.33", "1.34": "1.34", "1.35": "1.35", "1.36": "1.36", "1.37": "1.37" }),
];

interface Release {
  readonly part: Part;
  readonly version: string;
  readonly path: Path;
}

/** A containerd or a pause image that the description does not name is the package's choice, or the machine image's. */
function releasesOf(spec: ClusterSpec): Release[] {
  const { kubernetesVersion, versions, addons, pools } = spec;
  const named = (part: Part, version: string | undefined, ...path: Path) => (version ? [{ part, version, path }] : []);
  const addon = (
    part: Part,
    key: "calico" | "diskCsi" | "cloudController",
    pinned: Readonly<Record<string, string>>,
  ) => {
    const { enabled, version = pinnedFor(pinned, kubernetesVersion) } = addons[key];
    return enabled && !isNodePool(spec) ? named(part, version, "addons", key, "version") : [];
  };
  return [
    ...named("kubernetes", kubernetesVersion, "kubernetesVersion"),
    ...named("containerd", versions.containerd, "versions", "containerd"),
    ...named("pause", versions.pause, "versions", "pause"),
    ...Object.entries(pools).flatMap(([name, { os, windowsVersion = "2022" }]) =>
      os === "windows" ? named("windows", windowsVersion, "pools", name, "windowsVersion") : [],
    ),
    ...addon("calico", "calico", calicoVersions),
    ...(isVSphere(spec) ? addon("vsphereDisk", "diskCsi", vsphereDiskVersions) : []),
    ...(isVSphere(spec) ? addon("vsphereCloud", "cloudController", vsphereCloudProviderVersions) : []),
  ];
}

/** Undefined for a tag that names no release. */
function isWithin({ version }: Release, range: string): boolean | undefined {
  const release = /^v?\d/.test(version) ? coerce(version) : null;
  return release ? satisfies(release, range) : undefined;
}

/** A range in npm's notation, in words. */
export const describeRange = (range: string): string =>
  range
    .replace(/~(\d+\.\d+)(\.\d+)/g, "$1 from $1$2")
    .replace(/>=(\S+)/g, "$1 or later")
    .replace(/<=(\S+)/g, "$1 or earlier")
    .replace(" - ", " to ")
    .replace(/ \|\| (?=.*\|\|)/g, ", ")
    .replace(" || ", " or ");

export function checkCompatibility(spec: ClusterSpec, report: Report): void {
  const releases = releasesOf(spec).filter(({ path }) => report.trusts(path));
  const refused = new Set<Release>();
  const titleOf = ({ part, version }: Release) => `${titles[part]} ${version}`;
  for (const { with: condition, part, needs, because, instead } of compatibility) {
    const partner = condition && releases.find((one) => one.part === condition[0] && isWithin(one, condition[1]));
    if (condition && !partner) continue;
    for (const release of releases.filter((one) => one.part === part && isWithin(one, needs) === false)) {
      const [own, others] = [titleOf(release), partner ? titleOf(partner) : "this package"];
      if (because !== undefined) {
        refused.add(release);
        report.error(release.path, `${own} cannot work with ${others}. ${because} Use ${describeRange(needs)}.`);
      } else if (!refused.has(release)) {
        const advice = instead ?? `For support, use ${describeRange(needs)}.`;
        report.warn(release.path, `${own} is not supported with ${others}. ${advice}`);
      }
    }
  }
}
