// A report in one line, and what `--fail-on` finds in it. Neither holds any of the user's text.
import { renewalWords } from "./recovery";
import { actions, type ClusterReport, type GatedAction, type ResourceChange, resourceActions } from "./types";
import { sum } from "../support/sum";

/** A routine replacement counts as the update that it stands for. */
export const weightOf = ({ action, routine, removes }: ResourceChange): ResourceChange["action"] =>
  removes ? "remove" : routine ? "update" : action;

/** An add-on's objects share its name, and count as one. */
function tally(reports: readonly ClusterReport[], action: GatedAction) {
  const total = (count: (report: ClusterReport) => number) => sum(reports.map(count));
  const those = (changes: readonly ResourceChange[] = []) => changes.filter((change) => weightOf(change) === action);
  return {
    node: total(({ nodes }) => nodes.filter((node) => node.action === action).length),
    "add-on": total(({ addons }) => new Set(those(addons).map(({ name }) => name)).size),
    "other resource": total(({ otherResources }) => those(otherResources).length),
  };
}

const counts = (numbers: Readonly<Record<string, number>>): string[] =>
  Object.entries(numbers).flatMap(([noun, count]) => (count > 0 ? `${count} ${noun}${count === 1 ? "" : "s"}` : []));

/** Such as `2 nodes` and `1 add-on`. `add` is about nodes alone. */
export function matchesOf(reports: readonly ClusterReport[], action: GatedAction): string[] {
  if (action === "restore") return counts({ cluster: reports.filter(({ restore }) => restore).length });
  const found = tally(reports, action);
  return counts(action === "add" ? { node: found.node } : found);
}

/** The nodes that keep their settings, while their VM or interface changes. */
function alteredMachines({ nodes, otherResources = [] }: ClusterReport): Set<string> {
  const changed = new Set(nodes.filter(({ action }) => action !== "none").map(({ name }) => name));
  return new Set(otherResources.flatMap(({ node }) => (node === undefined || changed.has(node) ? [] : node)));
}

function nodeParts(reports: readonly ClusterReport[]): string[] {
  const part = (count: number, words: string) => (count > 0 ? [`${count} ${words}`] : []);
  let [altered, unchanged] = [0, 0];
  for (const report of reports) {
    const machines = alteredMachines(report);
    altered += machines.size;
    unchanged += report.nodes.filter(({ name, action }) => action === "none" && !machines.has(name)).length;
  }
  const changed = [
    ...actions.flatMap((action) => part(tally(reports, action).node, `to ${action}`)),
    ...counts({ node: altered }).map((nodes) => `${nodes} with a changed VM or interface`),
  ];
  return changed.length > 0 ? [...changed, ...part(unchanged, "unchanged")] : [];
}

/** Such as `2 to replace, 4 unchanged; 1 add-on to remove`. Beside changed nodes, it counts only the graver actions. */
export function summaryOf(reports: readonly ClusterReport[]): string {
  const ofNodes = nodeParts(reports).join(", ");
  const shown = resourceActions.filter((action) => ofNodes === "" || action === "remove" || action === "replace");
  const ofResources = shown.flatMap((action) => {
    const found = counts({ ...tally(reports, action), node: 0 });
    return found.length > 0 ? `${found.join(" and ")} to ${action}` : [];
  });
  const woken = counts({
    pool: reports.flatMap(({ autoscale = [] }) => autoscale.filter(({ wakes }) => wakes)).length,
  });
  const parts = [
    reports.some(({ restore }) => restore) ? "RESTORE FROM A SNAPSHOT, WHICH LOSES ALL LATER CHANGES" : "",
    ...new Set(reports.flatMap(({ renewals = [] }) => renewals.map((renewal) => renewalWords[renewal].summary))),
    ofNodes,
    ...woken.map((pools) => `${pools} to wake`),
    ofResources.join(", "),
  ];
  return parts.filter(Boolean).join("; ") || "no node is touched";
}
