import assert from "node:assert/strict";
import path from "node:path";
import ts from "typescript";
import { root } from "../cli/command";

describe("the built package's types", () => {
  it("load no provider's SDK but that of the `provider` output, since Pulumi checks all that they load", () => {
    const options = { module: ts.ModuleKind.Node16, noLib: true, types: [] };
    const files = ts.createProgram([path.join(root, "dist/index.d.ts")], options).getSourceFiles();
    const sdks = files.flatMap(({ fileName }) => /@pulumi\/([\w-]+)/.exec(fileName)?.[1] ?? []);
    assert.deepEqual([...new Set(sdks)].sort(), ["kubernetes", "pulumi"]);
  });
});
