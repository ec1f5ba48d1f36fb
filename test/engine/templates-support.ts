import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import semver from "semver";
import { parse } from "yaml";
import { SimulatedCluster } from "../../rig/cluster/simulated-cluster";
import { createClouds, createStack } from "../../rig/deployment";
import { checkout } from "../../rig/engine/stack";
import { sshKey } from "../helpers/clusters";
import { skipWithout } from "../helpers/shared";
import { requireTool } from "../helpers/tools";
import { succeeded } from "./support";

const examples = path.join(checkout, "examples");

/** The Pulumi.yaml of each example that is a project, by its folder's name. */
export const templates = Object.fromEntries(
  fs
    .readdirSync(examples)
    .filter((name) => fs.existsSync(path.join(examples, name, "Pulumi.yaml")))
    .map((name) => [name, parse(fs.readFileSync(path.join(examples, name, "Pulumi.yaml"), "utf8"))]),
);

export const answers = {
  sshPublicKey: sshKey,
  apiAllowedCidr: "203.0.113.0/24",
  windowsPassword: "Correct-h0rse-battery",
};

/** An old CLI cannot add a package from source, so the host is not built for one. */
export function requireYamlHost(context, cli: string) {
  const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
  const version = semver.coerce(execFileSync(cli, ["version"], { env, encoding: "utf8" }));
  if (!version || semver.lt(version, "3.248.0")) skipWithout(context, "Pulumi 3.248 or later");
  return requireTool(context, "pulumi-language-yaml");
}

/** Gives the enclosing suite a project that `pulumi new` made from an example. The package is linked in. */
export function useTemplate(name: string) {
  const project = { cluster: new SimulatedCluster(), stack: undefined, cloud: undefined, text: "" };
  before(async function () {
    if (process.platform === "win32") skipWithout(this, "Linux or macOS");
    const { runtime, template } = templates[name];
    const cli = await requireTool(this, "pulumi");
    const yamlHost = runtime === "yaml" ? await requireYamlHost(this, cli) : undefined;
    const clouds = createClouds(project.cluster);
    const files = { "Pulumi.yaml": "name: empty\nruntime: nodejs\n" };
    const stack = await createStack(files, clouds, { cli, yamlHost, timeoutSeconds: 240 });
    Object.assign(project, { stack, cloud: clouds.cloud });
    withoutDownloads(stack);

    const unanswered = Object.keys(template.config).filter((key) => template.config[key].default === undefined);
    const config = unanswered.map((key) => `--config=${key}=${answers[key] ?? "anything"}`);
    const flags = ["--yes", "--force", "--offline", "--name=mine", "--stack=new", ...config];
    project.text = succeeded(await stack.run(["new", path.join(examples, name), ...flags])).text;
  });
  after(async () => {
    await project.cluster.close();
    project.stack?.close();
  });
  return project;
}

/** A real language host would run `npm install` over the linked packages, and `pulumi new` would fetch missing plugins. */
export function withoutDownloads(stack) {
  const environment = { ...stack.environment(), HTTPS_PROXY: "http://127.0.0.1:0", NO_PROXY: "127.0.0.1" };
  fs.writeFileSync(path.join(stack.folder, "npm"), "#!/bin/sh\n", { mode: 0o755 });
  stack.environment = () => ({ ...environment, PATH: stack.folder + path.delimiter + environment.PATH });
}
