import fs from "node:fs";
import path from "node:path";
import { newFolder } from "../description/file/files";
import { root } from "./command";

/** A Pulumi project with these files, and the built package installed. */
export function project(files, from?: string): string {
  const folder = fs.realpathSync(newFolder());
  const all = from ? files : { "Pulumi.yaml": "name: demo\nruntime: nodejs\n", "package.json": "{}", ...files };
  if (from) fs.cpSync(path.join(root, from), folder, { recursive: true });
  for (const [name, text] of Object.entries<string>(all)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  fs.mkdirSync(path.join(folder, "node_modules"));
  fs.symlinkSync(root, path.join(folder, "node_modules/pulumi-hybrid-k8s"), "junction");
  fs.symlinkSync(path.join(root, "node_modules/@pulumi"), path.join(folder, "node_modules/@pulumi"), "junction");
  return folder;
}
