import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { PLACEHOLDER } from "../../src/cli/program-messages";
import { readProject } from "../../src/cli/program-project";
import { readStack } from "../../src/cli/program-stack";
import { newFolder } from "../description/file/files";
import { project } from "./program-support";

describe("a Pulumi project, read without Pulumi", () => {
  const { env } = process;
  beforeEach(() => (process.env = { ...env, PULUMI_HOME: newFolder(), PULUMI_STACK: undefined }));
  afterEach(() => (process.env = env));

  const stackOf = (folder, options = {}) => readStack(readProject(folder), options);
  const two = { "Pulumi.dev.yaml": "config: { demo:a: dev }", "Pulumi.prod.yaml": "config: { demo:a: prod }" };

  it("starts in the folder of its main, also when the program or Pulumi.yaml is given", () => {
    const folder = project({ "Pulumi.yaml": "name: demo\nruntime: nodejs\nmain: src/app.ts", "src/app.ts": "" });
    for (const target of [".", "src/app.ts", "Pulumi.yaml"]) {
      const found = readProject(path.join(folder, target));
      assert.deepEqual([found.folder, found.entry], [path.join(folder, "src"), "app.ts"]);
    }
  });

  it("is refused when it is none, or is not for Node.js", () => {
    assert.throws(() => readProject(newFolder()), /folder without a Pulumi\.yaml/);
    const python = project({ "Pulumi.yaml": "name: demo\nruntime: { name: python }" });
    assert.throws(() => readProject(python), /Pulumi\.yaml:2 runtime\n.*is python\. Give its cluster file/);
  });

  it("has the project's defaults, then the stack's config, then --config", () => {
    const settings = "{ a: { default: 1 }, b: { value: [x] }, c: 3, d: 4, e: { type: string }, 'other:f': true }";
    const folder = project({
      "Pulumi.yaml": `name: demo\nruntime: nodejs\nstackConfigDir: stacks\nconfig: ${settings}`,
      "stacks/Pulumi.dev.yaml": [
        "\uFEFFconfig:",
        "  demo:c: 1.30",
        "  d: stack",
        "  demo:token: { secure: v1:abc }",
        "  demo:site: { count: 2, key: { secure: v1:def } }",
      ].join("\r\n"),
    });
    assert.deepEqual(stackOf(folder, { config: { d: "given", e: "[unknown]" } }).config, {
      "demo:a": "1",
      "demo:b": '["x"]',
      "demo:c": "1.30",
      "demo:d": "given",
      "demo:e": PLACEHOLDER,
      "other:f": "true",
      "demo:token": PLACEHOLDER,
      "demo:site": `{"count":2,"key":"${PLACEHOLDER}"}`,
    });
  });

  it("takes the stack from --stack, PULUMI_STACK or the selection, and never guesses among several", () => {
    const folder = project(two);
    assert.throws(() => stackOf(folder), /Add --stack with dev or prod/);

    const digest = createHash("sha1").update(path.join(folder, "Pulumi.yaml")).digest("hex");
    const workspace = path.join(process.env.PULUMI_HOME, `workspaces/demo-${digest}-workspace.json`);
    fs.mkdirSync(path.dirname(workspace));
    fs.writeFileSync(workspace, '{ "stack": "acme/demo/prod" }');
    assert.deepEqual(stackOf(folder), { stack: "prod", organization: "acme", config: { "demo:a": "prod" }, notes: [] });
    fs.writeFileSync(workspace, '{ "stacks": { "file://~": "prod" } }');
    assert.equal(stackOf(folder).stack, "prod");
    fs.writeFileSync(workspace, '{ "stacks": { "file://~": "prod", "s3://state": "dev" } }');
    assert.throws(() => stackOf(folder), /No stack is selected/);

    process.env.PULUMI_STACK = "dev";
    assert.equal(stackOf(folder).stack, "dev");
    assert.equal(stackOf(folder, { stack: "prod" }).stack, "prod");
  });

  it("says which config it could not read", () => {
    assert.match(stackOf(project({})).notes[0], /no stack yet/);
    assert.match(stackOf(project(two), { stack: "pord" }).notes[0], /no .*Pulumi\.pord\.yaml/);
    assert.match(stackOf(project({ "Pulumi.dev.yaml": "environment: [shared]" })).notes[0], /imports environments/);
    assert.deepEqual(stackOf(project({ "Pulumi.dev.yaml": "# Nothing yet\n" })).notes, []);
  });
});
