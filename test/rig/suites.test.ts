import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { commands, filesOf, mochaArguments } from "../../rig/suites";
import { root } from "../cli/command";

const read = (file) => fs.readFileSync(path.join(root, file), "utf8");
const names = Object.keys(commands);

describe("the test commands", () => {
  it("run every file that has tests, and none twice", () => {
    const withTests = ["bench", "rig", "scripts", "src", "test"]
      .flatMap((folder) =>
        fs.readdirSync(path.join(root, folder), { recursive: true }).map((name) => `${folder}/${name}`),
      )
      .map((file) => file.replaceAll(path.sep, "/"))
      .filter((file) => /\.[cm]?[jt]s$/.test(file))
      .filter((file) => /\.(test|spec)\.\w+$/.test(file) || /^(\w+\.)?describe\(/m.test(read(file)));
    assert.deepEqual(names.flatMap(filesOf).sort(), withTests.sort());
  });

  it("are each a script of the package, which docs/testing.md names", () => {
    const { scripts } = JSON.parse(read("package.json"));
    for (const name of names) {
      assert.ok(scripts[name], name);
      assert.ok(read("docs/testing.md").includes(name === "test" ? "`npm test`" : `\`npm run ${name}\``), name);
    }
  });

  it("are all called by CI, but for the one that needs a chart", () => {
    const called = [...read(".ci/run").matchAll(/^[^#\n]*npm (?:run )?(test\S*)/gm)].map(([, name]) => name);
    assert.deepEqual(
      names.filter((name) => !called.includes(name)),
      ["test:azure-controller"],
    );
  });

  it("leave real programs out of `npm test`, but for one run of the engine", () => {
    const usesProgram = /\b(requireTool|findTool|useApiServer|useDeployment|createDeployment)\(/;
    assert.deepEqual(
      filesOf("test").filter((file) => usesProgram.test(read(file))),
      ["test/smoke.test.ts"],
      "Name the file NAME.programs.test.ts, or put it in test/engine.",
    );
  });

  it("run only the files that they are given, if any", () => {
    const own = filesOf("test:engine");
    for (const given of [["test/engine/diff.test.ts", "--bail"], ["test/engine"], ["test/engine/[a-d]*.test.ts"]])
      assert.deepEqual(mochaArguments("test:engine", given), given);
    for (const given of [[], ["--ignore", "test/engine/diff.test.ts"], ["--grep", "docs"]])
      assert.deepEqual(mochaArguments("test:engine", given), [...own, ...given]);
  });
});
