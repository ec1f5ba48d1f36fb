// `npm run test:lab [-- MOCHA ARGUMENTS]`. Installs what the lab needs, then runs its suites with no way out to a network.
import { spawnSync } from "node:child_process";
import { mochaArguments } from "../suites";
import { findPulumi } from "../tools";
import { installWindowsRig } from "../windows/install";
import { installAssets } from "./assets";
import { removeCgroupsNamed } from "./cgroups";
import { installImages } from "./images";
import { installWindowsPrograms } from "./windows-programs";

async function main(): Promise<number> {
  if (process.platform !== "linux" || process.getuid?.() !== 0) {
    console.error("The lab boots nodes in namespaces, so it needs Linux and root.");
    return 1;
  }
  await findPulumi({ quickest: false });
  await installAssets();
  await installImages();
  await installWindowsRig();
  await installWindowsPrograms();

  const given = process.argv.slice(2);
  if (given.includes("--install-only")) return 0;
  const options = [
    "--no-config",
    "--require=tsx/cjs",
    "--reporter=test/helpers/reporter.cjs",
    "--timeout=900000",
    "--exit",
  ];
  const mocha = [
    process.execPath,
    require.resolve("mocha/bin/mocha.js"),
    ...options,
    ...mochaArguments("test:lab", given),
  ];
  // Every process of the lab ends with the first one of its pid namespace.
  const namespaces = ["--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"];
  const env = { ...process.env, LAB_RUN: `hybrid-k8s-lab-${process.pid}` };
  process.on("SIGINT", () => undefined);
  const inside = ["bash", "-c", 'ip link set lo up && "$@"; exit', "bash", ...mocha];
  const { status } = spawnSync("unshare", [...namespaces, ...inside], { stdio: "inherit", env });
  removeCgroupsNamed(`${env.LAB_RUN}-`);
  return status ?? 1;
}

main().then(
  (status) => (process.exitCode = status),
  (error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  },
);
