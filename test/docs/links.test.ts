import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { root } from "../cli/command";
import { brokenLinks, readPages, targetOf, whyBroken } from "./pages";

describe("the manual's links", () => {
  const pages = readPages(root);

  it("lead to files and headings that exist", () => assert.deepEqual(brokenLinks(root), []));

  it("would be found broken", () => {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-links-"));
    try {
      for (const name of ["docs", "examples"]) fs.mkdirSync(path.join(folder, name));
      fs.writeFileSync(path.join(folder, "README.md"), "| a |\n| - |\n| [b](docs/a.md#the-x-flag) [c](docs/b.md) |\n");
      fs.writeFileSync(path.join(folder, "docs/a.md"), "# The `x` flag\n\n```\n# y\n```\n\n[d](#y) [e](../..)\n");
      assert.deepEqual(brokenLinks(folder), [
        "README.md: docs/b.md: no such file",
        "docs/a.md: #y: no such heading",
        "docs/a.md: ../..: no such file",
      ]);
    } finally {
      fs.rmSync(folder, { recursive: true });
    }
  });

  it("reach every page from the index", () => {
    const index = pages.find(({ file }) => file === "docs/README.md");
    const listed = [index.file, ...index.links.map((link) => targetOf(index.file, link).file)];
    assert.deepEqual(
      pages.map(({ file }) => file).filter((file) => file.startsWith("docs/") && !listed.includes(file)),
      [],
    );
  });

  it("include those in messages, comments and examples", () => {
    const mentions = ["src", "examples", "templates"]
      .flatMap((folder) => fs.readdirSync(path.join(root, folder), { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile() && !entry.parentPath.includes("node_modules"))
      .map((entry) => fs.readFileSync(path.join(entry.parentPath, entry.name), "utf8"))
      .flatMap((text) => text.match(/(?<=^|[\s("'`]|pulumi-hybrid-k8s\/)docs\/[\w/-]+\.md(#[\w-]+)?/gm) ?? []);
    assert.notDeepEqual(mentions, []);
    assert.deepEqual(
      mentions.filter((link) => whyBroken(root, pages, targetOf("README.md", link))),
      [],
    );
  });
});
