// The rules of autoscaling and repair that hold on every platform.
import type { Path, Report } from "../../support/problems";
import { Replacement } from "../args";
import { ProgramSettings } from "../control-plane/settings";
import type { ClusterSpec, PoolSpec } from "../schema";
import { checkAutoscalerFlags } from "./autoscaler";
import { hasStandby, mayHaveSleepers, nodeCountOf, sleepersOf, usesStandby } from "./standby";
import { sum } from "../../support/sum";

function checkRange(pool: PoolSpec, path: Path, report: Report): void {
  const { autoscale, count } = pool;
  if (autoscale === undefined || !report.trusts([...path, "count"]) || !report.trusts([...path, "nodes"])) return;
  const nodes = nodeCountOf(pool);
  const size = nodes === count ? `a count of ${count}` : `only ${nodes} of its ${count} nodes that are not removed`;
  const at = [...path, "autoscale", "minCount"];
  if (autoscale.minCount > nodes)
    report.error(
      at,
      `The pool has ${size}, which is the most that can be awake. Use ${nodes} or less, or raise count.`,
    );
  else if (autoscale.minCount === nodes && nodes > 0)
    report.warn(at, `The pool has ${size}, so no node can sleep. Lower this, or raise count, which is the maximum.`);
}

function checkReplacement({ autoscale, replacement }: PoolSpec, path: Path, report: Report): void {
  if (autoscale === undefined || replacement !== Replacement.AddFirst) return;
  report.error(
    [...path, "autoscale"],
    "With replacement: addFirst, each successor joins awake and under another name, so a replacement would wake the whole pool. Remove one of the two. To keep capacity during a replacement, raise minCount by maxUnavailable.",
  );
}

const SIGNING = "cluster-signing-duration";
const HOUR = 3600;

/** How long a kubelet's certificate lasts. A year, for a duration that is refused. */
export const certificateSecondsOf = (spec: ClusterSpec): number =>
  new ProgramSettings("controllerManager", spec).number(SIGNING, 8760 * HOUR) || 8760 * HOUR;

/** A kubelet renews its certificate at the latest when a tenth of its life is left. This wakes it twice in that time. */
export const WAKINGS_PER_LIFE = 20;

/** The service wakes one node in fifty at a time. Each boots, stays for ten minutes, and is stopped. */
const [LONGEST_QUEUE, VISIT_SECONDS] = [50, 1200];

const COMFORTABLE_HOURS = 720;

function checkCertificates(spec: ClusterSpec, path: Path, report: Report): void {
  const sleepers = sum(Object.values(spec.pools).map(sleepersOf));
  const queue = Math.min(Math.max(sleepers, 1), LONGEST_QUEUE);
  const least = Math.ceil((WAKINGS_PER_LIFE * queue * VISIT_SECONDS) / HOUR);
  const hours = certificateSecondsOf(spec) / HOUR;
  if (hours < least) {
    report.error(
      path,
      `Sleeping nodes are woken in turn to renew their certificates, which would expire before all had their turn. Use ${least}h or more, or remove autoscale.`,
    );
  } else if (hours < COMFORTABLE_HOURS) {
    report.warn(
      path,
      `Each sleeping node is then woken every ${Math.round((hours * 60) / WAKINGS_PER_LIFE)} minutes, and one that is as late again may lose its certificate and need rebuilding. Use ${COMFORTABLE_HOURS}h or more.`,
    );
  }
}

function checkControllerManager(spec: ClusterSpec, report: Report): void {
  const settings = new ProgramSettings("controllerManager", spec);
  const [ofSigning, ofControllers] = [settings.pathOf(SIGNING), settings.pathOf("controllers")];
  if (ofSigning && mayHaveSleepers(spec)) checkCertificates(spec, ofSigning, report);
  if (
    ofControllers &&
    settings.items("controllers").some((item) => /^-pod(gc|-garbage-collector-controller)$/.test(item))
  ) {
    report.warn(
      ofControllers,
      "Without the pod garbage collector, the pods of a node that sleeps or that repair has stopped are never deleted. Leave it on.",
    );
  }
}

export function checkStandby(spec: ClusterSpec, report: Report): void {
  for (const [name, pool] of Object.entries(spec.pools)) {
    checkRange(pool, ["pools", name], report);
    checkReplacement(pool, ["pools", name], report);
  }
  const [user] = Object.entries(spec.pools).find(([, pool]) => usesStandby(pool)) ?? [];
  if (user !== undefined && !hasStandby(spec)) {
    report.error(
      ["addons", "standby", "enabled"],
      `Without this add-on, nothing starts or stops the VMs of pools.${user}. Remove this, or that pool's autoscale and repair.`,
    );
  }
  if (!report.trusts(["kubernetesVersion"]) || !hasStandby(spec)) return;
  checkAutoscalerFlags(spec, report);
  checkControllerManager(spec, report);
}
