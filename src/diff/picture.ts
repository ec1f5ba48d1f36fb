// A rollout as a Mermaid flowchart: its stages from top to bottom, with a box for each pool. No box is a single node's.
import { groupBy } from "../support/group-by";
import { sum } from "../support/sum";
import { box, fitted, indented, label, subgraph } from "./mermaid";
import { nameRanges } from "./name-ranges";
import { paceOf, stageTitle } from "./text";
import { type Action, actions, type Batch, type ClusterReport, resourceActions, type Stage } from "./types";

/** More boxes side by side would be too small to read in a comment. */
const MAX_BOXES = 4;
const MAX_RANGES = 2;

/** Only the borders have a colour, so that the text stays readable in a dark theme. */
const colours: Record<Action, string> = {
  remove: "#cf222e",
  replace: "#cf222e",
  upgrade: "#bf8700",
  reconfigure: "#0969da",
  add: "#1a7f37",
};

/** Such as `replace 2, add 1`, in the given order. */
function tally(done: readonly string[], order: readonly string[]): string {
  const counts = groupBy(done, (action) => action);
  return order
    .flatMap((action) => (counts.has(action) ? `${action} ${counts.get(action)?.length ?? 0}` : []))
    .join(", ");
}

function batchBoxes({ stage, batches }: Stage, { nodes }: ClusterReport): string[] {
  const actionOf = new Map(nodes.map(({ name, action }) => [name, action]));
  // A node that gets a successor is in two stages, each of which does half of its replacement.
  const half = stage === "successors" ? "add" : stage === "removals" ? "remove" : undefined;
  const done = (some: readonly Batch[]) =>
    some.flatMap((batch) => batch.nodes.map((name) => half ?? actionOf.get(name) ?? "none"));
  const gravity = (some: readonly Batch[]) => actions.findIndex((action) => done(some).includes(action));
  const ranked = batches
    .map((batch) => ({ batch, rank: gravity([batch]) }))
    .sort((a, b) => a.rank - b.rank || b.batch.nodes.length - a.batch.nodes.length);
  const { shown, rest } = fitted(
    ranked.map(({ batch }) => batch),
    MAX_BOXES,
  );
  const boxOf = (index: number, some: readonly Batch[], title: string, ...details: string[]) =>
    box(`${stage}${index}`, [title, tally(done(some), actions), ...details], actions[gravity(some)]);
  const names = ({ nodes: some }: Batch) => (stage === "successors" ? "beside " : "") + nameRanges(some, MAX_RANGES);
  // A pool has two batches where some of its nodes change and others join.
  const pools = new Set(rest.map(({ pool }) => pool)).size;
  const others = `${sum(rest.map((batch) => batch.nodes.length))} more nodes in ${pools} ${pools === 1 ? "pool" : "pools"}`;
  return [
    ...shown.map((batch, index) => boxOf(index, [batch], batch.pool, names(batch), paceOf(batch))),
    ...(rest.length > 0 ? [boxOf(shown.length, rest, others)] : []),
  ];
}

function stageLines(stage: Stage, index: number, report: ClusterReport): string[] {
  // Mermaid would wrap a longer title, over the boxes. The arrow has the rest.
  const [name = ""] = stageTitle(stage.stage, report).split(", ");
  const title = `${index + 1}. ${name}`;
  if (stage.stage !== "addons") return subgraph(stage.stage, title, "TB", batchBoxes(stage, report));
  const done = report.addons.map(({ action }) => action);
  return [box(stage.stage, [title, tally(done, resourceActions)])];
}

/** Undefined if no node changes. */
export function rolloutPicture(report: ClusterReport): string | undefined {
  const { name, rollout } = report;
  if (rollout.every(({ batches }) => batches.length === 0)) return undefined;
  const arrows = rollout.map(({ stage, batches, mostOut }, index) => {
    const [, condition = ""] = stageTitle(stage, report).split(", ");
    const text = batches.length > 1 && mostOut > 0 ? `at most ${mostOut} out of service` : condition;
    return `${rollout[index - 1]?.stage ?? "start"} -->${text && `|${label(text)}|`} ${stage}`;
  });
  const lines = [
    `start([${label(`Rollout of ${name}`)}])`,
    ...rollout.flatMap((stage, index) => stageLines(stage, index, report)),
    ...arrows,
    ...actions.map((action) => `classDef ${action} stroke:${colours[action]},stroke-width:3px`),
  ];
  return ["flowchart TB", ...indented(lines)].join("\n");
}
