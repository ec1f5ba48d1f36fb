import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { root } from "../cli/command";
import { newFolder } from "../description/file/files";

describe("the packed examples", () => {
  it("are the committed files, without what a deployment leaves beside them", () => {
    const folder = newFolder();
    const write = (name, text) => {
      fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
      fs.writeFileSync(path.join(folder, name), text);
    };
    const read = (name) => fs.readFileSync(path.join(root, name), "utf8");
    const committed = execSync("git ls-files examples", { cwd: root, encoding: "utf8" }).trim().split("\n");
    for (const name of committed) write(name, read(name));
    const strays = ["prod.kubeconfig", "kubeconfig.yaml", "Pulumi.dev.yaml", ".env", "id_ed25519", "state.json"];
    for (const name of [...strays, "node_modules/a/index.ts"]) write(`examples/azure/${name}`, "secret");
    write("package.json", JSON.stringify({ ...JSON.parse(read("package.json")), scripts: undefined }));

    const listing = execSync("npm pack --dry-run --json --offline", { cwd: folder, encoding: "utf8" });
    assert.deepEqual(
      JSON.parse(listing)[0]
        .files.map((file) => file.path)
        .sort(),
      [...committed.filter((name) => !/\.npm(rc|ignore)$/.test(name)), "package.json"].sort(),
    );
  });
});
