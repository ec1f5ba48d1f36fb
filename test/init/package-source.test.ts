import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { packageSourceOf } from "../../src/init/package-source";
import { save } from "../description/file/files";
import { gitUrl } from "./support";

const packed = (name) => gzipSync(JSON.stringify({ name }, null, 2));

describe("the source of the package in a new project", () => {
  const tarball = packed("pulumi-hybrid-k8s");

  it("is a copy of a tarball, under a name that npm can read", () => {
    assert.deepEqual(packageSourceOf(save(tarball, "ours-1.0.tgz")), {
      dependency: "file:vendor/ours-1.0.tgz",
      files: { "vendor/ours-1.0.tgz": tarball },
    });
    assert.equal(packageSourceOf(save(tarball, "ours (#2).tgz")).dependency, "file:vendor/pulumi-hybrid-k8s.tgz");
  });

  it("is a git URL as it was given", () => {
    for (const url of [gitUrl, "git+ssh://git@git.example.test/a.git#v1", "github:example/a#v1"])
      assert.deepEqual(packageSourceOf(url), { dependency: url, files: {} });
  });

  it("is never something that npm would look up in a registry", () => {
    for (const name of ["pulumi-hybrid-k8s", "0.1.0", "latest", "", "npm:other@1", "pulumi-hybrid-k8s@0.1.0"])
      assert.throws(() => packageSourceOf(name), /Give the path of a \.tgz file/, name);
  });

  it("is not a URL with a secret, which the refusal does not repeat", () => {
    const urls = ["https://Zq7@h/a", "https://me:Zq7@h/a", "ssh://me:Zq7@h/a", "https://h/a?token=Zq7"];
    for (const url of [...urls.map((rest) => `git+${rest}`), "https://me:Zq7@h/a.tgz", "https://me:Zq7 x@h/a.tgz"]) {
      assert.throws(
        () => packageSourceOf(url),
        ({ name, message }) => name === "InvalidFileError" && !message.includes("Zq7"),
        url,
      );
    }
  });

  it("is not another package, a partial download or a missing file", () => {
    for (const content of [packed("other"), tarball.subarray(0, -5), "<html>"])
      assert.throws(() => packageSourceOf(save(content, "a.tgz")), /not a whole tarball of pulumi-hybrid-k8s/);
    assert.throws(() => packageSourceOf("absent.tgz"), /no such file/);
  });
});
