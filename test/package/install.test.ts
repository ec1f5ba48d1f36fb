// Installs the package as a user would, outside the checkout and with the newest libraries that it allows.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { credentials } from "@grpc/grpc-js";
import { ResourceProviderClient } from "@pulumi/pulumi/proto/provider_grpc_pb";
import { GetSchemaRequest } from "@pulumi/pulumi/proto/provider_pb";
import { cli, root } from "../cli/command";
import { answers, keyFile } from "../init/support";

/** Nothing may come from the checkout's node_modules. With `pulumi` on PATH, an SDK would download its plugin. */
const isAllowed = (folder) => !folder.includes("node_modules") && !fs.existsSync(path.join(folder, "pulumi"));
const PATH = [path.dirname(process.execPath), ...process.env.PATH!.split(path.delimiter).filter(isAllowed)];
const inherited = Object.entries(process.env).filter(([name]) => !/^(GIT_|NODE_PATH$)/.test(name));
const env = { ...Object.fromEntries(inherited), PATH: PATH.join(path.delimiter) };

function run(cwd, program, ...args) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd,
    env,
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  assert.equal(status, 0, `${program} ${args.join(" ")}\n${error ?? stdout + stderr}`);
  return stdout;
}

const filesIn = (folder) =>
  Object.fromEntries(
    fs
      .readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((file) => fs.statSync(path.join(folder, file)).isFile())
      .map((file) => [file, fs.readFileSync(path.join(folder, file), "utf8")]),
  );

/** The checkout is built already. A second build would disturb the tutorial's test, which may be packing it too. */
function tarballIn(folder) {
  const name = run(root, "npm", "pack", "--silent", "--ignore-scripts", "--pack-destination", folder)
    .trim()
    .split("\n")
    .at(-1)!;
  return path.join(folder, name);
}

/** A repository of the working tree, so that uncommitted changes are tested too. It holds nothing built. */
function gitUrlIn(folder) {
  const repository = path.join(folder, "repository");
  const files = run(root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files.filter((name) => name && fs.existsSync(path.join(root, name)))) {
    fs.cpSync(path.join(root, file), path.join(repository, file));
  }
  const settings = ["user.name=test", "user.email=test@example.test", "commit.gpgSign=false"];
  run(repository, "git", "init");
  run(repository, "git", "add", ".");
  run(repository, "git", ...settings.flatMap((setting) => ["-c", setting]), "commit", "-m", "Test");
  return `git+${pathToFileURL(repository).href}`;
}

describe("the installed package", function () {
  this.timeout(600_000);
  let folder, project, installed;
  const command = (...args) => run(project, path.join(project, "node_modules/.bin/hybrid-k8s"), ...args);
  const example = (name) => path.join(root, "examples", name);

  before(() => {
    folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-package-")));
    project = path.join(folder, "project");
    installed = path.join(project, "node_modules/pulumi-hybrid-k8s");
    for (const file of ["package.json", "tsconfig.json", "index.ts"]) {
      fs.cpSync(example(`azure/${file}`), path.join(project, file));
    }
  });
  after(() => fs.rmSync(folder, { recursive: true, force: true }));

  /** Both sources go into one project, so that the cloud SDKs are unpacked once. */
  function install(source) {
    fs.rmSync(installed, { recursive: true, force: true });
    run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", `pulumi-hybrid-k8s@${source}`);
    const lock = JSON.parse(fs.readFileSync(path.join(project, "package-lock.json"), "utf8"));
    assert.ok(lock.packages["node_modules/pulumi-hybrid-k8s"].resolved.includes(path.basename(source)));
  }

  function itWorks() {
    it("holds every node script, byte for byte, and nothing of the tests or their stand-ins", () => {
      const scripts = Object.entries(filesIn(path.join(root, "src"))).filter(([file]) => !/\.(ts|json)$/.test(file));
      const shipped = filesIn(path.join(installed, "dist"));
      assert.ok(scripts.some(([file]) => file.endsWith(".ps1")));
      for (const [file, text] of scripts) assert.equal(shipped[file], text, file);
      assert.deepEqual(filesIn(path.join(installed, "templates")), filesIn(path.join(root, "templates")));
      assert.deepEqual(
        fs.readdirSync(installed).filter((name) => name !== "node_modules"),
        [
          "LICENSE",
          "README.md",
          "cluster.schema.json",
          "dist",
          "docs",
          "examples",
          "package.json",
          "plugin",
          "templates",
        ],
      );
    });

    it("holds each platform's standby program, with the licences of what it bundles", () => {
      for (const platform of ["azure", "vsphere"]) {
        const bundle = path.join(installed, `dist/platforms/${platform}/standby/program.bundle.js`);
        assert.ok(fs.statSync(bundle).size > 50_000);
        assert.match(fs.readFileSync(`${bundle}.LICENSE.txt`, "utf8"), /^@grpc\/grpc-js$[^]*Apache License/m);
      }
    });

    it("has a command that validates", () => {
      assert.deepEqual(JSON.parse(command("validate", example("vsphere.yaml"), "--json")), { warnings: [] });
    });

    it("has a command that writes the same node files as the checkout's", () => {
      const [ours, theirs] = ["checkout-", "package-"].map((name) => fs.mkdtempSync(path.join(folder, name)));
      assert.equal(cli(["render", example("azure.yaml"), "--out", ours]).status, 0);
      command("render", example("azure.yaml"), "--out", theirs);
      assert.equal(fs.readdirSync(theirs).length, 7);
      assert.deepEqual(filesIn(theirs), filesIn(ours));
    });

    it("has a library that declares a cluster, whose dynamic providers load", () => {
      fs.cpSync(path.join(__dirname, "program.cjs"), path.join(project, "program.cjs"));
      const output = run(project, process.execPath, "program.cjs", example("azure.yaml"));
      const resources = JSON.parse(output.trim().split("\n").at(-1)!);
      assert.equal(resources.filter(({ type }) => type.endsWith(":VirtualMachine")).length, 7);
      const dynamic = resources.filter(({ type }) => type.includes(":dynamic/"));
      assert.deepEqual([...new Set(dynamic.map(({ create }) => create))], ["function"]);
    });
  }

  describe("from a tarball", () => {
    before(() => install(tarballIn(folder)));
    itWorks();

    it("plans a vSphere cluster without vSphere's SDK", () => {
      assert.ok(!fs.existsSync(path.join(project, "node_modules/@pulumi/vsphere")));
      const { resources } = JSON.parse(command("plan", example("vsphere.yaml"), "--json"));
      assert.equal(resources.filter(({ type }) => type.endsWith(":VirtualMachine")).length, 7);
    });

    it("has an init that packs the installed copy into a project, which validates", () => {
      const options = Object.entries(answers.vsphere).flatMap(([option, value]) => [`--${option}`, value]);
      command("init", "site", "--platform", "vsphere", "--ssh-key", keyFile(), ...options);
      assert.deepEqual(JSON.parse(command("validate", "site/cluster.yaml", "--json")), { warnings: [] });

      const { dependencies } = JSON.parse(fs.readFileSync(path.join(project, "site/package.json"), "utf8"));
      run(path.join(project, "site"), "tar", "-xzf", dependencies["pulumi-hybrid-k8s"].replace("file:", ""));
      const withoutManifest = (files) => ({ ...files, "package.json": undefined });
      assert.deepEqual(
        withoutManifest(filesIn(path.join(project, "site/package"))),
        withoutManifest(filesIn(installed)),
      );
    });

    it("has types that the example and that project compile against", () => {
      const file = path.join(project, "tsconfig.json");
      const settings = JSON.parse(fs.readFileSync(file, "utf8"));
      fs.writeFileSync(file, JSON.stringify({ ...settings, files: ["index.ts", "site/index.ts"] }));
      run(project, process.execPath, "node_modules/typescript/bin/tsc", "--noEmit");
    });

    it("has a plugin that serves its schema", async () => {
      const args = ["node_modules/@pulumi/pulumi/cmd/run-plugin", path.join(installed, "plugin")];
      const plugin = spawn(process.execPath, args, { cwd: project, env, stdio: ["ignore", "pipe", "inherit"] });
      try {
        const [port] = await Promise.race([once(plugin.stdout, "data"), once(plugin, "exit")]);
        const client = new ResourceProviderClient(`127.0.0.1:${Number(port)}`, credentials.createInsecure());
        const schema = await new Promise<string>((resolve, reject) =>
          client.getSchema(new GetSchemaRequest(), (error, answer) =>
            error ? reject(error) : resolve(answer.getSchema()),
          ),
        );
        assert.ok(JSON.parse(schema).resources["hybrid-k8s:index:AzureCluster"].isComponent);
      } finally {
        plugin.kill();
      }
    });
  });

  describe("from a git URL", () => {
    before(() => install(gitUrlIn(folder)));
    itWorks();
  });
});
