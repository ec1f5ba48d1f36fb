import assert from "node:assert/strict";
import fc from "fast-check";
import { readDescribed } from "../../src/diff/described";
import { diffDescriptions } from "../../src/diff/descriptions";
import { asMarkdown } from "../../src/diff/markdown";
import { platforms } from "../../src/platforms";
import { save } from "../description/file/files";
import { azureCluster, patched, seeded } from "../helpers/clusters";
import { readFlowchart } from "./flowchart";

const described = (description) => readDescribed(save(description), platforms);
const reportOf = (patch, base = azureCluster()) =>
  diffDescriptions(described(base), described(patched(base, patch)), []);

const blocksOf = async (reports) =>
  (await import("marked")).lexer(asMarkdown(reports)).filter(({ type }) => type !== "space");
const picturesOf = async (reports) =>
  (await blocksOf(reports)).filter(({ lang }) => lang === "mermaid").map(({ text }) => text);
const chartOf = async (report) => readFlowchart((await picturesOf([report]))[0]);

const upgrade = { kubernetesVersion: "1.35.0" };
const network = { podCidr: "10.128.0.0/13" };

describe("the picture of a rollout", () => {
  it("shows the stages in order, and what happens to each pool", async () => {
    const base = azureCluster({ pools: { lin: { count: 4, maxUnavailable: 2 }, win: { replacement: "addFirst" } } });
    const { groups, arrows, styles } = await chartOf(
      reportOf({ ...upgrade, pools: { lin: { count: 5 }, win: { revision: 1 } } }, base),
    );
    assert.deepEqual(groups, {
      "1. Masters": [["controlPlane", "upgrade 3", "demo-master-0..2", "1 at a time"]],
      "2. Successors": [["win", "add 1", "beside demo-win-0"]],
      "3. Agents": [
        ["win", "replace 1", "demo-win-1"],
        ["lin", "upgrade 4", "demo-lin-0..3", "2 at a time"],
        ["lin", "add 1", "demo-lin-4"],
      ],
      "4. Removals": [["win", "remove 1", "demo-win-0"]],
    });
    assert.deepEqual(arrows, [
      "start > masters",
      "masters > successors",
      "successors > agents > at most 3 out of service",
      "agents > removals",
    ]);
    assert.deepEqual([styles.agents0, styles.agents2], ["replace", "add"]);
  });

  it("counts the add-ons, and is left out when no node changes", async () => {
    const addons = [{ name: "calico", kind: "Release", action: "update", reasons: [] }] as const;
    const [before, after, same] = [{}, upgrade, {}].map((patch) => described(azureCluster(patch)));
    const { boxes } = await chartOf(diffDescriptions(before, after, addons));
    assert.deepEqual(boxes.addons, ["3. Add-ons", "update 1"]);
    assert.deepEqual(await picturesOf([diffDescriptions(before, same, addons), reportOf({})]), []);
  });

  it("has no more boxes for 1,000 nodes than for seven", async () => {
    const large = await chartOf(reportOf(upgrade, azureCluster({ network, pools: { win: { count: 995 } } })));
    assert.deepEqual(Object.keys(large.boxes), Object.keys((await chartOf(reportOf(upgrade))).boxes));
    assert.deepEqual(large.boxes.agents0, ["win", "upgrade 995", "demo-win-0..994", "1 at a time"]);
  });

  it("shows the gravest of very many pools, and counts the rest", async () => {
    const pools = Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`p${at}`, { os: "linux", count: 3 }]));
    const report = reportOf({ ...upgrade, pools: { win: { revision: 1 } } }, azureCluster({ network, pools }));
    const agents = (await chartOf(report)).groups["2. Agents"];
    assert.equal(agents.length, 4);
    assert.deepEqual(agents[0].slice(0, 2), ["win", "replace 2"]);
    assert.deepEqual(agents[3], ["896 more nodes in 299 pools", "upgrade 896"]);
  });

  it("keeps a comment within GitHub's limit, however many clusters there are", async () => {
    const reports = Array(400).fill({ ...reportOf(upgrade), name: "🙂".repeat(500) });
    assert.ok(asMarkdown(reports).length < 65_536);
    assert.equal((await picturesOf(reports)).length, 3);
    assert.match(asMarkdown(reports), /^Rollouts not drawn: 397 of 400\.$/m);
  });

  it("shows any name as the text that it is", async () => {
    const syntax = [
      ...`" ' \` \`\`\` ~~~ % %% # ; : < > & | [ ] ( ) { } * ** _ __ - -- --> . $$ \\ \\n @ ! = 1. é 🙂`.split(" "),
      ...["end", "subgraph", "direction LR", "style a fill:#f00;", "classDef b:#1;", "click", "accTitle: ", "---"],
      ...["%%{init: {}}%%", "#quot;", "#35;", "&lt;", "<br>", "<b>", "fa:fa-car", "www.a.test", "ﬂ°°35¶ß", "[a](b)"],
      ...[" ", "\n", "\r\n", "\t", "\n```\n", "\u2028", "\u202e", "\u0085"],
    ];
    const piece = fc.oneof(fc.constantFrom(...syntax), fc.string({ unit: "grapheme-ascii", maxLength: 3 }));
    const shown = (text) =>
      text.replace(
        /[\n\r\t\u2028\u202e\u0085]|\$(?=\$)|ﬂ(?=°)|¶(?=ß)/g,
        (it) => `\\u{${it.charCodeAt(0).toString(16)}}`,
      );
    const names = fc
      .array(piece, { minLength: 1, maxLength: 5 })
      .map((pieces) => pieces.join(""))
      .filter((text) => text !== "" && shown(text).length < 50);
    const base = reportOf({ pools: { win: { revision: 1 } } });
    const { parseInline } = await import("marked");
    const holds = async (name, pool) => {
      const rollout = base.rollout.map((it) => ({ ...it, batches: it.batches.map((batch) => ({ ...batch, pool })) }));
      const blocks = await blocksOf([{ ...base, name, rollout }]);
      assert.deepEqual(
        blocks.map(({ type, lang }) => lang ?? type),
        ["heading", "diff", "mermaid"],
      );
      const { boxes, arrows } = await readFlowchart(blocks[2].text);
      assert.deepEqual(boxes, {
        start: [`Rollout of ${shown(name)}`],
        agents0: [shown(pool), "replace 2", "demo-win-0..1", "1 at a time"],
      });
      assert.deepEqual(arrows, ["start > agents"]);
      // The renderer acts on these in the decoded text, and on icons and Markdown in the text as it is written.
      assert.doesNotMatch(Object.values(boxes).flat().join(" "), /\$\$|ﬂ°|¶ß/);
      for (const [, label] of blocks[2].text.matchAll(/"(.*)"/g)) {
        assert.doesNotMatch(label, /fa:|\\n|^([-+]|\d+\.) /);
        assert.equal(parseInline(label), label);
      }
    };
    await fc.assert(fc.asyncProperty(names, names, holds), {
      ...seeded,
      numRuns: 120,
      examples: syntax.map((it) => [it, it]),
    });
  });
});
