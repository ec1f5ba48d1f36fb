// Rules that span several fields and hold on every platform.
import { CONTROL_PLANE_ROLE } from "../support/node-labels";
import type { Path, Report } from "../support/problems";
import { checkAccess } from "./control-plane/access";
import { explainPassword } from "./accounts/admin";
import { checkContainerdDisks } from "./containerd-disk";
import { checkControlPlane } from "./control-plane";
import { checkDnsLoops } from "./addons/core-dns";
import { checkDomain } from "./accounts/domain";
import { checkEgress } from "./network/egress";
import { checkGmsa } from "./addons/gmsa";
import { checkHardening } from "./hardening";
import { checkMetricsServer } from "./addons/metrics-server";
import { sleepersOf } from "./addons/standby";
import { checkStandby } from "./addons/standby-rules";
import { checkUsername } from "./accounts/taken-names";
import { checkOutside, outsideOf } from "./network/outside";
import { checkEffects } from "./no-effect";
import { canMutatePods, type ClusterSpec, MAX_NODES, type PoolSpec } from "./schema";
import { checkSnapshots } from "./snapshots";

/** Labels that the kubelet or the package sets, and that scheduling relies on being true. */
const ownedLabels = [
  "kubernetes.io/os",
  "kubernetes.io/arch",
  "kubernetes.io/hostname",
  "node.kubernetes.io/windows-build",
];

export const countNodes = (spec: ClusterSpec): number =>
  Object.values(spec.pools).reduce((sum, pool) => sum + pool.count, spec.controlPlane.count);

export function checkRules(spec: ClusterSpec, report: Report): void {
  if (countNodes(spec) > MAX_NODES) {
    report.error(
      ["pools"],
      `Kubernetes supports ${MAX_NODES} nodes, and this makes ${countNodes(spec)}. Lower the counts.`,
    );
  }
  const { windowsPassword, username } = spec.admin;
  const passwordFault = typeof windowsPassword === "string" && explainPassword(windowsPassword, username);
  if (passwordFault) report.error(["admin", "windowsPassword"], passwordFault);
  checkUsername(spec, report);

  checkQuorum(spec.controlPlane, report);
  checkGroup(spec.controlPlane, ["controlPlane"], report);
  for (const [name, pool] of Object.entries(spec.pools)) {
    checkGroup(pool, ["pools", name], report);
    checkPool(pool, ["pools", name], report);
    checkDomain(pool, ["pools", name], report);
  }
  checkControlPlane(spec, report);
  checkAccess(spec, report);
  checkHardening(spec, report);
  checkEgress(spec, report);
  checkSnapshots(spec, report);
  checkContainerdDisks(spec, report);
  checkGmsa(spec, report);
  checkMetricsServer(spec, report);
  checkStandby(spec, report);
  checkDownloads(spec, report);
  checkAddons(spec, report);
  checkTyphaRoom(spec, report);
  checkDnsLoops(spec.coreDns, spec.network, report, ["coreDns"]);
  checkOutside(spec, outsideOf(spec), report);
  checkEffects(spec, report);
}

/**
 * Masters go to the zones in turn, so the first has the most. A description with one zone asks for no spread, and gets
 * no warning.
 */
function checkQuorum({ count, zones }: ClusterSpec["controlPlane"], report: Report): void {
  const most = Math.ceil(count / zones.length);
  if (count < 3 || zones.length < 2 || count - most > count / 2) return;
  report.warn(
    ["controlPlane", "zones"],
    `Zone ${String(zones[0])} has ${most} of the ${count} masters, so its loss would take etcd's quorum and stop the API. Use three zones.`,
  );
}

function checkGroup(
  { labels, taints = [], zones, nodes, count }: ClusterSpec["controlPlane"] | PoolSpec,
  path: Path,
  report: Report,
): void {
  for (const [index, { removed }] of Object.entries(nodes)) {
    if (Number(index) >= count) {
      report.warn(
        [...path, "nodes", index],
        `The count is ${count}, and indexes start at 0, so this has no effect. Remove it.`,
      );
    } else if (removed && path[0] === "controlPlane") {
      report.error(
        [...path, "nodes", index, "removed"],
        "etcd needs an odd number of masters. Raise this one's revision to replace it.",
      );
    }
  }
  for (const key of ownedLabels.filter((owned) => owned in labels)) {
    report.error([...path, "labels", key], "The kubelet sets this label from what it finds. Remove it.");
  }
  const seen = new Set<string>();
  taints.forEach(({ key, effect }, index) => {
    if (seen.has(`${key}:${effect}`))
      report.error([...path, "taints", index], "An earlier taint has this key and effect. Remove one.");
    seen.add(`${key}:${effect}`);
  });
  if (new Set(zones).size < zones.length) report.error([...path, "zones"], "A zone is listed twice. List each once.");
}

function checkPool(pool: PoolSpec, path: Path, report: Report): void {
  if (CONTROL_PLANE_ROLE in pool.labels) {
    report.error(
      [...path, "labels", CONTROL_PLANE_ROLE],
      "This label would draw the control plane's pods to agents. Remove it.",
    );
  }
  if (pool.os === "linux" && pool.windowsVersion !== undefined) {
    report.error([...path, "windowsVersion"], "This is a Linux pool. Remove windowsVersion, or set os: windows.");
  }
}

function checkDownloads({ csiProxy }: ClusterSpec, report: Report): void {
  if (csiProxy.url !== undefined && csiProxy.sha256 === undefined) {
    report.error(
      ["csiProxy", "sha256"],
      "Nodes run only what they can verify. Add the SHA-256 digest of the file at csiProxy.url.",
    );
  }
}

function checkAddons({ addons, kubernetesVersion }: ClusterSpec, report: Report): void {
  if (addons.osPolicies.deriveSelector && !canMutatePods(kubernetesVersion) && report.trusts(["kubernetesVersion"])) {
    report.error(
      ["addons", "osPolicies", "deriveSelector"],
      "Kubernetes serves MutatingAdmissionPolicy from 1.36. Remove this, and it comes on with that upgrade.",
    );
  }
  if (addons.windowsKubeProxy.enabled && addons.windowsKubeProxy.image === undefined && !addons.calico.enabled) {
    report.warn(
      ["addons", "windowsKubeProxy"],
      "The default image waits for Calico's network, and the Calico add-on is off. Install Calico yourself, or give an image for your CNI.",
    );
  }
}

const typhasFor = (nodes: number) => (nodes <= 2 ? 1 : nodes <= 4 ? 2 : Math.max(3, Math.floor(nodes / 200) + 2));

/**
 * Calico's operator stops reconciling while there are fewer Linux nodes than the Typha servers that it wants. This only
 * warns: whether it had finished by then depends on how soon the Windows nodes join. It does not see a sleeping node.
 */
function checkTyphaRoom(spec: ClusterSpec, report: Report): void {
  if (!spec.addons.calico.enabled) return;
  const all = countNodes(spec);
  const linux = Object.values(spec.pools).reduce((sum, { os, count }) => sum - (os === "windows" ? count : 0), all);
  if (linux < typhasFor(all)) {
    report.warn(
      ["pools"],
      `Calico's operator needs ${typhasFor(all)} Linux nodes in a cluster of ${all}, and stalls with ${linux}. Add Linux agents or masters.`,
    );
    return;
  }
  const sleeping = Object.entries(spec.pools).filter(([, pool]) => pool.os === "linux" && sleepersOf(pool) > 0);
  const asleep = sleeping.reduce((sum, [, pool]) => sum + sleepersOf(pool), 0);
  let more = 0;
  while (linux - asleep + more < typhasFor(all - asleep + more)) more++;
  if (more === 0) return;
  report.warn(
    ["pools", sleeping[0]?.[0] ?? "", "autoscale", "minCount"],
    `Calico's operator needs ${linux - asleep + more} Linux nodes awake while the Windows nodes are, and stalls with ${linux - asleep}. Keep ${more} more awake, or add masters.`,
  );
}
