import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import ts from "typescript";
import { root } from "./command";

describe("the examples", function () {
  this.timeout(300_000);

  it("type-check against the built package, as does the root project", () => {
    const projects = ["deploy", ...fs.readdirSync(path.join(root, "examples")).map((name) => `examples/${name}`)];
    const programs = projects.map((project) => path.join(root, project, "index.ts")).filter(fs.existsSync);
    assert.ok(programs.length >= 4);

    const { config } = ts.readConfigFile(path.join(root, "deploy/tsconfig.json"), ts.sys.readFile);
    const { options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
    const paths = { "pulumi-hybrid-k8s": [path.join(root, "dist/index.d.ts")] };
    const problems = ts.getPreEmitDiagnostics(ts.createProgram(programs, { ...options, paths, noEmit: true }));
    assert.equal(ts.formatDiagnostics(problems, ts.createCompilerHost(options)), "");
  });
});
