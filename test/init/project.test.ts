import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { parse } from "yaml";
import { validate } from "../../src/cli/validate";
import { readDocument } from "../../src/description/file/document";
import { readClusterScalar } from "../../src/description/file/scalars";
import { Draft } from "../../src/init/draft";
import { fileNames } from "../../src/init/project";
import { readCluster } from "../../src/platforms";
import { vsphere } from "../../src/platforms/vsphere";
import { root } from "../cli/command";
import { newFolder, save } from "../description/file/files";
import { seeded, sshKey } from "../helpers/clusters";
import { skipWithout } from "../helpers/shared";
import { gitUrl, initProject } from "./support";

describe("a new project", () => {
  for (const platform of ["azure", "vsphere"]) {
    for (const language of ["typescript", "yaml"] as const) {
      it(`on ${platform}, in ${language}, validates with no warning, and can grow to three masters`, async () => {
        const { folder, files, json } = await initProject({ platform, language });
        const file = path.join(folder, "cluster.yaml");
        assert.match(validate(file).text, /is valid: 3 nodes, 0 warnings/);
        assert.deepEqual(json.warnings, []);
        assert.deepEqual(Object.keys(files).sort(), fileNames(language).sort());
        assert.deepEqual(json.files.toSorted(), Object.keys(files).sort());
        assert.equal(parse(files["Pulumi.yaml"]).name, "demo");

        const { admin, pools } = parse(files["cluster.yaml"]);
        assert.deepEqual(admin, { sshPublicKeys: [sshKey] });
        assert.deepEqual([pools.lin.os, pools.win.os], ["linux", "windows"]);
        assert.doesNotMatch(files["cluster.yaml"], /null/);
        const grown = files["cluster.yaml"].replace(/(write 3\.\n {2}count:) 1/, "$1 3");
        assert.match(validate(save(grown)).text, /is valid: 5 nodes, 0 warnings/);
      });
    }
  }

  it("has a disk driver and a cloud controller on Azure, for volumes and load balancers", async () => {
    const { folder } = await initProject({ platform: "azure" });
    const { addons } = readCluster(path.join(folder, "cluster.yaml")).checked.spec;
    assert.deepEqual([addons.diskCsi.enabled, addons.cloudController.enabled], [true, true]);
  });

  it("names a schema that the package has, and the package's source", async () => {
    const { files } = await initProject({ platform: "azure" });
    const [, schema] = /^# yaml-language-server: \$schema=node_modules\/pulumi-hybrid-k8s\/(.*)/.exec(
      files["cluster.yaml"],
    );
    assert.match(JSON.parse(fs.readFileSync(path.join(root, schema), "utf8")).$schema, /json-schema/);
    assert.equal(JSON.parse(files["package.json"]).dependencies["pulumi-hybrid-k8s"], gitUrl);
  });

  it("has the example's workflow, which actionlint checks", async () => {
    const { files } = await initProject({ platform: "azure" });
    const example = fs.readFileSync(path.join(root, "examples/github-actions/diff.yml"), "utf8");
    assert.equal(files[".github/workflows/cluster-diff.yml"], example);
  });

  it("keeps a kubeconfig out of git, and the tarball in it despite the user's own rules", async () => {
    const { folder } = await initProject({ platform: "azure" });
    const git = (...args) => execFileSync("git", args, { cwd: folder, env: { PATH: process.env.PATH } }).toString();
    git("init", "--quiet", "--initial-branch=main");
    const paths = ["kubeconfig", "node_modules/a", "vendor/a.tgz", "package-lock.json", "Pulumi.dev.yaml"];
    const ignored = git("-c", `core.excludesFile=${save("vendor/\n*.tgz\n")}`, "check-ignore", ...paths);
    assert.equal(ignored, "kubeconfig\nnode_modules/a\n");
  });

  it("reads back any answer as the text that was given", () => {
    const traps = ["no", "null", "~", "1e3", "0o7", "010", "<<", "=", "a: b", "#c", "*d", "[e]", "${f}", "g\nh: i"];
    const text = fc.oneof(fc.constantFrom(...traps), fc.string({ unit: "grapheme", minLength: 1 }), fc.string());
    const property = fc.property(text, (answer) => {
      const draft = Draft.starter(vsphere).with(["name"], answer).with(["vsphere", "dnsServers"], [answer]);
      for (const read of [parse(String(draft)), readDocument(save(String(draft)), readClusterScalar).value]) {
        assert.deepEqual([read.name, read.vsphere.dnsServers], [answer, [answer]]);
      }
    });
    fc.assert(property, { ...seeded, numRuns: 40, examples: traps.map((trap) => [trap]) });
  });

  it("ends with commands that set each secret before `pulumi up`", async () => {
    const { json, text } = await initProject({ platform: "vsphere" });
    const last = ["pulumi stack init dev", "pulumi config set --secret vcenterPassword", "pulumi up"];
    assert.deepEqual(json.next.slice(-3), last);
    assert.ok(text.endsWith(last.join("\n  ")));
  });

  it("quotes its folder for the shell", async function () {
    if (process.platform === "win32") skipWithout(this, "Linux or macOS");
    const folder = path.join(fs.realpathSync(newFolder()), "it's $(echo no) `here`; *");
    const { json } = await initProject({ platform: "azure" }, { name: "demo" }, { folder });
    assert.equal(execFileSync("sh", ["-c", `${json.next[0]} && pwd`], { encoding: "utf8" }), `${folder}\n`);
  });

  it("says when GitHub would not find its workflow", async () => {
    const repository = newFolder();
    fs.mkdirSync(path.join(repository, ".git"));
    const init = (folder) => initProject({ platform: "azure" }, { name: "demo" }, { folder });
    assert.match((await init(path.join(repository, "a/b"))).text, /only from a repository's root/);
    assert.doesNotMatch((await init(repository)).text, /only from a repository's root/);
  });
});
