import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-files-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));

export const newFolder = () => fs.mkdtempSync(path.join(scratch, "case-"));

/** Saves text or bytes as they are, or an object as JSON, and returns the path. */
export function save(content, name = "cluster.yaml") {
  const file = path.join(newFolder(), name);
  const isRaw = typeof content === "string" || Buffer.isBuffer(content);
  fs.writeFileSync(file, isRaw ? content : JSON.stringify(content, null, 2));
  return file;
}
