// The whole check of a description. It is here because its last step measures the files that nodes get.
import { checkClusterSpec, type ClusterSpec } from "../description";
import { checkComputerNames } from "../description/accounts/taken-names";
import { checkNodePoolSpec, type NodePoolSpec } from "../description/node-pool";
import { asInNodePool } from "../description/node-pool/paths";
import { countNodes } from "../description/rules";
import { MAX_NODES } from "../description/schema";
import { type ClusterPlan, planCluster } from "../plan";
import { calicoFactsOf, checkCalico } from "../plan/calico";
import { groupPathOf } from "../plan/group-path";
import { checkPodAddresses } from "../plan/pod-addresses";
import type { NodePlan } from "../plan/types";
import type { Platform, PlatformBootstrap } from "../platform";
import { InvalidInputError, type Path, type Problem, Report } from "../support/problems";
import { placeholderFacts, setupBundle } from "./index";
import { adminBindings } from "../plan/admins";

export interface CheckedCluster<Spec extends ClusterSpec = ClusterSpec> {
  readonly spec: Spec;
  readonly plan: ClusterPlan;
  readonly warnings: readonly Problem[];
  /** Set only by `checkDeployed`: the rules that the description breaks. */
  readonly refused?: readonly Problem[];
}

/** Allowance for values that are not known yet: the CA's certificate, and the other masters' addresses. */
const UNKNOWN_BYTES = 2000;

/**
 * A node whose plan is smaller than this need not be measured. The scripts take about half of a payload's limit, and
 * such a plan cannot fill the rest even if it does not compress.
 */
const SMALL_PLAN_BYTES = 12_000;

/** Checks and plans a description. Throws `InvalidInputError` with everything that is wrong with it. */
export function checkClusterOn<Spec extends ClusterSpec>(
  platforms: readonly Platform[],
  input: unknown,
  expected?: Platform<Spec>,
): CheckedCluster<Spec> {
  const report = new Report();
  return planChecked(checkClusterSpec(platforms, input, report, expected), report);
}

/**
 * Checks a description that an earlier release may have deployed. It must have the right shape, but is planned even if
 * it breaks one of today's rules, so that the edit which fixes it can be reviewed.
 */
export function checkDeployed(platforms: readonly Platform[], input: unknown): CheckedCluster {
  const report = new Report();
  const spec = checkClusterSpec(platforms, input, report);
  try {
    return planChecked(spec, report);
  } catch (error) {
    if (
      !spec ||
      countNodes(spec) > MAX_NODES ||
      !report.errors.every(({ path }) => isSetting(path) && report.trusts(path))
    )
      throw error;
    return { spec, plan: planCluster(spec, new Report()), warnings: report.warnings, refused: report.errors };
  }
}

/** Whether an error at this path still leaves the description fit to be planned. */
const isSetting = (path: Path): boolean =>
  path.some((key) =>
    /^(kubelet|containerd|kubeProxy|apiServer|controllerManager|scheduler|featureGates|addons|versions|admin|image|vmSize|osDiskSizeGb|location|cloud)$/.test(
      String(key),
    ),
  );

/** The same for a node pool's description. */
export function checkNodePool<Spec extends NodePoolSpec>(
  input: unknown,
  platform: Platform<ClusterSpec, Spec>,
): CheckedCluster<Spec> {
  const report = new Report();
  return planChecked(checkNodePoolSpec(platform, input, report), report, asInNodePool);
}

/** `asWritten` gives each problem the place that it has in the user's own description. */
function planChecked<Spec extends ClusterSpec>(
  spec: Spec | undefined,
  report: Report,
  asWritten = (problem: Problem) => problem,
) {
  const plan = spec && countNodes(spec) <= MAX_NODES ? planCluster(spec, report) : undefined;
  if (spec && plan) checkPlan(spec, plan, report);
  if (!spec || !plan || report.errors.length > 0) throw new InvalidInputError(report.errors.map(asWritten));
  return { spec, plan, warnings: report.warnings.map(asWritten) };
}

function checkPlan(spec: ClusterSpec, plan: ClusterPlan, report: Report): void {
  const calico = calicoFactsOf(spec, report);
  if (calico) checkCalico(calico, report);
  checkPodAddresses(spec, plan.nodes, calico, report);
  checkComputerNames(spec.admin.username, plan.nodes, report);
  checkPayloads(spec.platform.bootstrap, plan, report);
}

/** A change reaches a Linux node in one environment variable, of 128 KiB at most, with the task's own scripts. */
const MAX_BUNDLE_BYTES = 120_000;

function payloadOf(platform: PlatformBootstrap, node: NodePlan): { bytes: number; limit: number } {
  // Measure a master as it would be during a restore, so that a restore never fails for size.
  const restore = node.controlPlane?.snapshotStore && { id: "", snapshot: "", objects: adminBindings(1) };
  const context = { facts: placeholderFacts, permit: { peers: [], restore } };
  if (node.role === "controlPlane") return platform.masterPayload(node, context);
  return { bytes: setupBundle(platform, node, context).length, limit: MAX_BUNDLE_BYTES };
}

function checkPayloads(platform: PlatformBootstrap, { nodes }: ClusterPlan, report: Report): void {
  // The nodes of a pool differ by a few bytes only.
  for (const node of nodes.filter(({ index }) => index === 0)) {
    if (Buffer.byteLength(JSON.stringify(node)) < SMALL_PLAN_BYTES) continue;
    const { bytes: known, limit } = payloadOf(platform, node);
    const bytes = known + UNKNOWN_BYTES;
    if (bytes <= limit) continue;
    report.error(
      groupPathOf(node),
      `A node's settings come to ${bytes} bytes when compressed, and the limit is ${limit}. Shorten its ${node.controlPlane ? "files, audit policy, " : ""}steps, certificates, kubelet settings, labels or keys.`,
    );
  }
}
