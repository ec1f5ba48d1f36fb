import assert from "node:assert/strict";
import { readDescribed } from "../../src/diff/described";
import { diffDescriptions } from "../../src/diff/descriptions";
import { asText } from "../../src/diff/text";
import { platforms } from "../../src/platforms";
import { save } from "../description/file/files";
import { azureCluster, patched } from "../helpers/clusters";
import { actionsIn } from "./support";

const win = (fields) => ({ pools: { win: fields } });
const described = (description) => readDescribed(save(description), platforms);

function reportOf(first, edit) {
  const base = azureCluster(win({ replacement: "addFirst", ...first }));
  return diffDescriptions(described(base), described(patched(base, win(edit))), []);
}

const stagesOf = ({ rollout }) =>
  rollout.map(
    ({ stage, batches: [{ nodes, atOnce }] }) => `${stage} ${nodes.map((it) => it.at(-1)).join("")} by ${atOnce}`,
  );

describe("the diff of a pool that adds first", () => {
  it("changes no node when that is turned off or on", () => {
    assert.deepEqual(actionsIn(reportOf({}, { replacement: null })), {});
    assert.deepEqual(actionsIn(reportOf({ replacement: null }, { replacement: "addFirst" })), {});
  });

  it("keeps a pool of one in service, and gives its peak", () => {
    const report = reportOf({ count: 1 }, { revision: 1 });
    assert.deepEqual(actionsIn(report), { "demo-win-0": "replace" });
    assert.deepEqual(stagesOf(report), ["successors 0 by 1", "removals 0 by 1"]);
    assert.match(asText([report]), /\n {2}win: 1 of 1, with 2 machines at the peak\n/);
  });

  it("never gives a successor the name of the node that it replaces", () => {
    const report = reportOf({ count: 3, maxSurge: 2 }, { revision: 1 });
    assert.match(asText([report]), /1\. Successors: 2 new nodes beside demo-win-0\.\.1, together\n/);
    const nodes = report.nodes.map((node) => (node.addsFirst ? { ...node, successor: `${node.name}b` } : node));
    assert.match(asText([{ ...report, nodes }]), /1\. Successors: demo-win-0b, demo-win-1b beside demo-win-0\.\.1,/);
  });

  it("takes no more nodes out at once than it has successors", () => {
    const report = reportOf({ count: 6, maxSurge: 2, maxUnavailable: 3 }, { revision: 1 });
    assert.deepEqual(stagesOf(report), ["successors 01 by 2", "agents 2345 by 2", "removals 01 by 2"]);
    assert.deepEqual(report.capacity.at(-1), { pool: "win", before: 6, least: 6, after: 6, peak: 8 });
  });

  it("gives a successor to each zone, before a second to any", () => {
    const first = { count: 6, maxSurge: 3, zones: ["1", "2", "3"], nodes: { 1: { removed: true } } };
    assert.equal(stagesOf(reportOf(first, { revision: 1 }))[0], "successors 024 by 3");
  });

  it("still loses a node for a change in place", () => {
    const report = reportOf({ count: 1 }, { kubelet: { config: { maxPods: 50 } } });
    assert.deepEqual(report.capacity.at(-1), { pool: "win", before: 1, least: 0, after: 1 });
  });
});
