import assert from "node:assert/strict";
import { cli, root } from "../cli/command";
import { parseMermaid } from "../helpers/mermaid";
import { checksOf } from "./descriptions";
import { readPages } from "./pages";

const pages = readPages(root);

function refusalsOf(file, block): string[] {
  return checksOf(file, block).flatMap((check) => {
    try {
      check();
      return [];
    } catch ({ message }) {
      return [`${block.place}: ${message}`];
    }
  });
}

describe("the manual", () => {
  it("shows only descriptions that the product accepts", () => {
    assert.ok(pages.flatMap(({ file, blocks }) => blocks.flatMap((block) => checksOf(file, block))).length > 30);
    assert.deepEqual(
      pages.flatMap(({ file, blocks }) => blocks.flatMap((block) => refusalsOf(file, block))),
      [],
    );
  });

  const faulty = [
    ["yaml", "pools:\n  win: { cuont: 2 }"],
    ["yaml", "resources:\n  c:\n    type: hybrid-k8s:AzureCluster\n    properties: { pools: { win: { cuont: 2 } } }"],
    ["ts", 'const pool = new AzureNodePool("p", { ...rest, pool: { cuont: config.require("n") } });'],
  ];
  for (const [language, code] of faulty) {
    it(`would be found to show a misspelt field, in ${code.split(/\W/)[0]}`, () => {
      assert.match(refusalsOf("page.md", { language, code, tags: [] }).join(), /cuont/);
    });
  }

  it("shows only commands and options that exist", () => {
    const lines = pages.flatMap(({ file, spans, blocks }) =>
      [...spans, ...blocks.filter(({ language }) => /^(sh|console)$/.test(language)).map(({ code }) => code)]
        .flatMap((text) => [
          ...text.replaceAll("\\\n", " ").matchAll(/(?:^|npx .*?)(?<![\w/-])hybrid-k8s (\w+)([^|>#\n]*)/gm),
        ])
        .map(([, command, rest]) => ({ file, command, options: rest.match(/(?<= )--[a-z-]+/g) ?? [] })),
    );
    const helps = new Map(
      [...new Set(lines.map(({ command }) => command))].map((name) => [name, cli([name, "--help"]).stdout]),
    );
    assert.ok(helps.size >= 10);
    const unknown = lines.flatMap(({ file, command, options }) =>
      [`hybrid-k8s ${command}`, ...options]
        .filter((word) => !new RegExp(`${word}(?![\\w-])`).test(helps.get(command)))
        .map((word) => `${file}: ${command}: ${word}`),
    );
    assert.deepEqual(unknown, []);
  });

  it("has diagrams that Mermaid reads", async () => {
    const diagrams = pages.flatMap(({ blocks }) => blocks.filter(({ language }) => language === "mermaid"));
    assert.ok(diagrams.length >= 4);
    for (const { code, place } of diagrams) await assert.doesNotReject(parseMermaid(code), place);
  });

  it("speaks of the tests only to contributors", () => {
    const forContributors = /^(README|docs\/(testing|architecture|glossary))\.md$/;
    const found = pages
      .filter(({ file }) => !forContributors.test(file))
      .flatMap(({ file, text }) =>
        (text.match(/\b(Wine|stand-ins?|the lab|the rig|mocha|npm (run )?test\S*)(?![\w-])/gi) ?? []).map(
          (word) => `${file}: ${word}`,
        ),
      );
    assert.deepEqual(found, []);
  });

  it("gives each runbook its occasion, its steps and a check", () => {
    const runbooks = pages.filter(({ file }) => file.startsWith("docs/runbooks/"));
    assert.ok(runbooks.length >= 11);
    for (const { file, anchors } of runbooks) {
      assert.match(anchors.join(" "), / (symptom|when) .*steps .*check-that-it-worked/, file);
    }
  });
});
