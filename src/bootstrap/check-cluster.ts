import { type ClusterPlan, planCluster } from "../plan";
import type { NodePlan } from "../plan/types";
import { groupPathOf } from "../plan/group-path";
import { checkClusterSpec, type ClusterSpec, type PlatformName, type PlatformSpecs } from "../description";
import { countNodes } from "../description/rules";
import { MAX_NODES } from "../description/schema";
import { InvalidInputError, type Problem, Report } from "../support/problems";
import { MAX_AZURE_PAYLOAD_BYTES, runCommandScript } from "../platforms/azure/bootstrap";
import { placeholderFacts, setupBundle } from "./index";
import { guestInfo, MAX_GUESTINFO_BYTES } from "../platforms/vsphere/bootstrap";

export interface CheckedCluster<Name extends PlatformName = PlatformName> {
  readonly spec: PlatformSpecs[Name];
  readonly plan: ClusterPlan;
  readonly warnings: readonly Problem[];
}

/** Room for what the placeholders stand for: a certificate, and the other masters' addresses. */
const UNKNOWN_BYTES = 2000;

/** Room for a master's keys, which guestinfo holds too. */
const MASTER_KEY_BYTES = 7000;

/** Our scripts take at most half of a limit, so a smaller plan than this cannot reach it, however badly it compresses. */
const SMALL_PLAN_BYTES = 12_000;

/** Checks and plans a description. Throws `InvalidInputError` with everything that is wrong with it. */
export function checkCluster<Name extends PlatformName = PlatformName>(
  input: unknown,
  platform?: Name,
): CheckedCluster<Name> {
  const report = new Report();
  return planChecked(checkClusterSpec(input, report, platform), report);
}

/** `asWritten` gives each problem the place that it has in the user's own description. */
export function planChecked<Spec extends ClusterSpec>(
  spec: Spec | undefined,
  report: Report,
  asWritten = (problem: Problem) => problem,
) {
  const plan = spec && countNodes(spec) <= MAX_NODES ? planCluster(spec, report) : undefined;
  if (plan) checkPayloads(plan, report);
  if (!spec || !plan || report.errors.length > 0) throw new InvalidInputError(report.errors.map(asWritten));
  return { spec, plan, warnings: report.warnings.map(asWritten) };
}

/** A change reaches a Linux node in one environment variable, of 128 KiB at most, with the task's own scripts. */
const MAX_BUNDLE_BYTES = 120_000;

function limitOf({ role, guest }: NodePlan): number {
  if (role === "agent") return MAX_BUNDLE_BYTES;
  return guest ? MAX_GUESTINFO_BYTES : MAX_AZURE_PAYLOAD_BYTES;
}

function payloadBytes(node: NodePlan): number {
  const context = { facts: placeholderFacts, permit: { peers: [] } };
  if (node.role === "agent") return setupBundle(node, context).length;
  if (!node.guest) return runCommandScript(node, context).length;
  const values = guestInfo(node, context, { token: "[secret]" });
  const longest = Math.max(...Object.values(values).map((value) => value.length));
  return longest + MASTER_KEY_BYTES;
}

function checkPayloads({ nodes }: ClusterPlan, report: Report): void {
  // The nodes of a pool differ by a few bytes only.
  for (const node of nodes.filter(({ index }) => index === 0)) {
    if (Buffer.byteLength(JSON.stringify(node)) < SMALL_PLAN_BYTES) continue;
    const bytes = payloadBytes(node) + UNKNOWN_BYTES;
    const limit = limitOf(node);
    if (bytes <= limit) continue;
    report.error(
      groupPathOf(node),
      `A node's settings come to ${bytes} bytes when compressed, and the limit is ${limit}. Shorten its ${node.controlPlane ? "files, audit policy, " : ""}steps, certificates, kubelet settings, labels or keys.`,
    );
  }
}
