import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { UNKNOWN } from "../../src/description/file/export";

/** The azure-native resources in `hybrid-k8s plan` of a description. */
export async function plannedAzureResources(description) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-"));
  try {
    const file = path.join(folder, "cluster.json");
    fs.writeFileSync(file, JSON.stringify(description));
    const command = [path.resolve(__dirname, "../../dist/cli/main.js"), "plan", file, "--json"];
    const { stdout } = await promisify(execFile)(process.execPath, command, { maxBuffer: 64 << 20 }).catch((error) => {
      throw new Error(`plan failed: ${error.stdout}${error.stderr}`);
    });
    return JSON.parse(stdout)
      .resources.filter(({ type }) => type.startsWith("azure-native:"))
      .map(({ type, inputs: { tags, ...inputs } }) => ({
        kind: type.split(":").at(-1),
        // A Run Command's tags are unknown as a whole.
        inputs: tags && tags !== UNKNOWN ? { ...inputs, tags } : inputs,
      }));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
