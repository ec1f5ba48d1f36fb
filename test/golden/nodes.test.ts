import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { clusters } from "./clusters";
import { deploy, render } from "./deploy";
import { readable } from "./readable";

const folder = path.join(__dirname, "expected");
const isUpdate = Boolean(process.env.UPDATE_GOLDEN);

describe("what each kind of node gets (`npm run golden` accepts a change)", () => {
  before(() => {
    if (isUpdate && process.env.CI) throw new Error("CI only compares golden files. Rewrite them in your own clone.");
    if (isUpdate) fs.rmSync(folder, { recursive: true, force: true });
  });

  for (const [name, { description, nodes }] of Object.entries(clusters)) {
    describe(name, () => {
      let rendered, resources;
      before(async () => {
        rendered = render(description);
        resources = await deploy(description);
      });

      for (const [kind, node] of Object.entries(nodes)) {
        it(`gives the ${kind.replace("-", " ")} the files and boot data of its golden file`, () => {
          const file = path.join(folder, name, `${kind}.txt`);
          const actual = readable(node, rendered[node], resources);
          if (isUpdate) {
            fs.mkdirSync(path.dirname(file), { recursive: true });
            fs.writeFileSync(file, actual);
          }
          assert.equal(actual, fs.readFileSync(file, "utf8"));
        });
      }
    });
  }

  describe("expected/", () => {
    it("holds no file that nothing is compared with", () => {
      const compared = Object.entries(clusters).flatMap(([name, { nodes }]) => [
        name,
        ...Object.keys(nodes).map((kind) => path.join(name, `${kind}.txt`)),
      ]);
      assert.deepEqual(fs.readdirSync(folder, { recursive: true }).sort(), compared.sort());
    });
  });
});
