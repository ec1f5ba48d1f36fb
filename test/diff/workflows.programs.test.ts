import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { parse, stringify } from "yaml";
import { root } from "../cli/command";
import { newFolder } from "../description/file/files";
import { azureCluster } from "../helpers/clusters";
import { skipWithout } from "../helpers/shared";
import { requireTool } from "../helpers/tools";

const folder = path.join(root, "examples/github-actions");
const read = (name) => fs.readFileSync(path.join(folder, name), "utf8");

/** Runs the workflow's own script in a project whose last commit makes this change. */
function runDiffStep(before, after, allowed = false) {
  const project = newFolder();
  const env = { PATH: process.env.PATH, HOME: project };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.test", ...args], {
      cwd: project,
      env,
      stdio: "pipe",
    });
  git("init");
  for (const description of [before, after]) {
    if (description) fs.writeFileSync(path.join(project, "cluster.yaml"), stringify(description));
    git("add", ".");
    git("commit", "--allow-empty", "-m", "Change");
  }
  fs.writeFileSync(path.join(project, "package.json"), "{}");
  fs.mkdirSync(path.join(project, "node_modules/.bin"), { recursive: true });
  fs.symlinkSync(path.join(root, "dist/cli/start.js"), path.join(project, "node_modules/.bin/hybrid-k8s"));

  const [summary, output] = ["summary", "output"].map((name) => path.join(project, name));
  const runner = {
    RUNNER_TEMP: project,
    GITHUB_STEP_SUMMARY: summary,
    GITHUB_OUTPUT: output,
    npm_config_offline: "true",
  };
  const { run } = parse(read("diff.yml")).jobs.diff.steps.find(({ id }) => id === "diff");
  const { status, stderr } = spawnSync("bash", ["-e", "-c", run], {
    cwd: project,
    env: { ...env, ...runner, ALLOWED: String(allowed) },
    encoding: "utf8",
  });
  const report = Buffer.from(fs.readFileSync(output, "utf8").replace("report=", ""), "base64").toString();
  assert.equal(report, fs.readFileSync(summary, "utf8"), stderr);
  return [status, report.split("\n")[0]];
}

describe("the GitHub Actions examples", () => {
  it("pass actionlint and its shellcheck, which refuse faulty copies", async function () {
    const [actionlint, shellcheck] = [await requireTool(this, "actionlint"), await requireTool(this, "shellcheck")];
    const lint = (input) => spawnSync(actionlint, ["-shellcheck", shellcheck, "-"], { input, encoding: "utf8" });
    for (const name of fs.readdirSync(folder)) {
      const { status, stdout } = lint(read(name));
      assert.equal(status, 0, `${name}: ${stdout}`);
    }
    assert.match(lint(read("diff.yml").replace("needs: diff", "needs: dif")).stdout, /needs job "dif"/);
    assert.match(lint(read("apply.yml").replace('"$STACK"', "$STACK")).stdout, /SC2086/);
  });

  it("report on a commit, and stop a removal unless the pull request is labelled", function () {
    if (process.platform !== "linux") skipWithout(this, "Linux");
    const smaller = azureCluster({ pools: { win: { count: 1 } } });
    const heading = "### hybrid-k8s: 1 to remove, 6 unchanged";
    assert.deepEqual(runDiffStep(azureCluster(), smaller), [3, heading]);
    assert.deepEqual(runDiffStep(azureCluster(), smaller, true), [0, heading]);
    assert.deepEqual(runDiffStep(undefined, smaller), [0, "### hybrid-k8s: 6 to add"]);
  });
});
