// The errors' texts are Node 20's.
import assert from "node:assert/strict";
import path from "node:path";
import vm from "node:vm";
import { failureOf } from "../../src/cli/program-failure";

const messageOf = (thrown) => failureOf(thrown).problems[0].message;

describe("what a program threw", () => {
  it("gets a fix when Node could not load the program", () => {
    const fixes = {
      'Unknown file extension ".ts" for /p/index.ts': /index\.ts\. .*npm install ts-node/,
      "Cannot find module '/p/bin/index.js'. Please verify that the package.json has a valid \"main\" entry":
        /build it first\.$/,
      "Cannot find package 'x' imported from /p/index.js": /index\.js\. Run `npm install`/,
      "Cannot find module 'x'\nRequire stack:\n- /p/index.js": /module 'x'\. Run `npm install`/,
    };
    for (const [text, fix] of Object.entries(fixes)) assert.match(messageOf(new Error(text)), fix);
  });

  it("has the line of a syntax error", () => {
    const filename = path.resolve("/project/index.js");
    assert.throws(
      () => new vm.Script("\n\nconst x = {a:;", { filename }),
      (error) => {
        const { file, problems } = failureOf(error);
        assert.deepEqual([file, problems[0].line], [filename, 3]);
        return true;
      },
    );
  });

  it("may be no Error, as from ts-node's loader of ES modules", () => {
    assert.match(messageOf(Object.create(null)), /does not compile\. Run `npx tsc --noEmit`/);
    assert.equal(messageOf("No quota"), "The program failed: No quota");
  });
});
