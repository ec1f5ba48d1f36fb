// `npm run test:azure-controller [-- MOCHA ARGUMENTS]`. Installs its programs, then runs the suite with only loopback.
import { spawnSync } from "node:child_process";
import { filesOf } from "../suites";
import { findTool } from "../tools";

export const controllerTools = {
  controller: "cloud-controller-manager@1.35.8",
  nodeManager: "cloud-node-manager@1.35.8",
  apiServer: "kube-apiserver@1.34.3",
};

async function main(): Promise<void> {
  if (process.platform !== "linux" || process.getuid?.() !== 0) throw new Error("This test needs Linux and root.");
  for (const tool of ["pulumi", "helm", "etcd", "kubectl", ...Object.values(controllerTools)]) await findTool(tool);
  const options = ["--no-config", "--require=tsx/cjs", "--reporter=test/helpers/reporter.cjs", "--exit"];
  const mocha = [require.resolve("mocha/bin/mocha.js"), ...options, ...filesOf("test:azure-controller")];
  const inside = ["sh", "-c", 'ip link set lo up && "$@"; exit', "sh", process.execPath, ...mocha];
  const namespaces = ["--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"];
  const { status } = spawnSync("unshare", [...namespaces, ...inside, ...process.argv.slice(2)], { stdio: "inherit" });
  process.exitCode = status ?? 1;
}

if (require.main === module) {
  main().catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
}
