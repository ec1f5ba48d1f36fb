// `npm run test:cloud`. Not a mocha suite, whose time limits and handling of Ctrl-C would leave machines running.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { type Platform, platforms } from "./cloud-platforms";
import { CloudStack } from "./cloud-stack";
import { runTrial } from "./cloud-trial";
import { quoted } from "./engine/plugins";
import { cacheFolder, onPath } from "./tool-cache";

function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => {
      console.error("Stopping. What was created is destroyed first, so please wait.");
      controller.abort(new Error("Interrupted."));
    });
  }
  return controller.signal;
}

function howToDestroy({ folder, access }: CloudStack): string {
  const variables = Object.entries(access).map(([name, value]) => `${name}=${quoted(value)}`);
  return `  env -u PULUMI_CONFIG_PASSPHRASE ${variables.join(" ")} pulumi destroy --stack test --cwd ${quoted(folder)}`;
}

async function test(platform: Platform, cli: string): Promise<number> {
  const name = `test-${randomBytes(3).toString("hex")}`;
  const cluster = platform.cluster(name, process.env);

  // Not in a temporary folder: the state must outlive a restart of this machine.
  const folder = path.join(cacheFolder(), "cloud", name);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stack = new CloudStack(folder, cli, { ...process.env, ...platform.environment });
  await stack.init(cluster);
  console.log(`Deploying ${name}. Should this run be killed, destroy it with:\n${howToDestroy(stack)}`);

  const { passed, failed, destroyed } = await runTrial({
    stack,
    interrupt: interruption(),
    log: console.log,
    windowsVersion: cluster.windowsVersion,
    checksIdentity: platform.checksIdentity,
  });
  if (destroyed) fs.rmSync(folder, { recursive: true });
  else console.log(`Resources of ${name} remain, and cost money. Destroy them with:\n${howToDestroy(stack)}`);
  console.log(`${passed} passed, ${failed} failed`);
  return failed > 0 ? 1 : 0;
}

async function main(): Promise<number> {
  const chosen = process.env.CLOUD_TEST;
  const choices = [...platforms.keys()].map((name) => `CLOUD_TEST=${name}`).join(" or ");
  if (!chosen) {
    console.log(`Nothing was run: this test needs your cloud credentials, and creates machines that cost money.`);
    console.log(`Set ${choices} to allow it. See docs/testing.md.`);
    return 0;
  }
  const platform = platforms.get(chosen);
  if (!platform) throw new Error(`Nothing was run: CLOUD_TEST names no platform. Set ${choices}.`);
  const cli = onPath("pulumi");
  const lacking = [...platform.lacks(process.env), ...(cli ? [] : ["pulumi on PATH"])];
  if (lacking.length > 0) throw new Error(["Nothing was run. The test needs:", ...lacking].join("\n  "));
  return test(platform, cli!);
}

main().then(
  (status) => (process.exitCode = status),
  (error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  },
);
