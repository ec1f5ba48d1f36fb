// `npm start`: deploys the example with the real Pulumi engine, to a stand-in Azure and a stand-in cluster.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { constants } from "node:os";
import path from "node:path";
import { table } from "../src/cli/output";
import { callApi } from "./cluster/client";
import { SimulatedCluster } from "./cluster/simulated-cluster";
import { createDeployment } from "./deployment";
import { checkout } from "./engine/stack";
import type { Props } from "./providers/provider";
import { findPulumi, ToolUnavailable } from "./tools";

const example = "examples/azure.yaml";

const closing = `
No VM was created, and nothing was sent to Azure. To deploy to real Azure, follow docs/tutorial.md.`;

/** The nodes in the stack's outputs, each with what the API says of it through the stack's kubeconfig. */
async function nodeTable({ nodes, kubeconfig }: Props): Promise<string> {
  const { body } = await callApi(kubeconfig, "GET", "/api/v1/nodes");
  const rows = Object.values<Props>(nodes).map(({ name, pool, os }) => {
    const { status } = body.items.find((node: Props) => node.metadata.name === name);
    const ready = status.conditions.some((it: Props) => it.type === "Ready" && it.status === "True");
    return [name, pool, os, status.addresses[0].address, ready ? "Ready" : "NotReady"];
  });
  return table([["NODE", "POOL", "OS", "ADDRESS", "SIMULATED STATUS"], ...rows]);
}

async function deploy(cli: string): Promise<number> {
  const cluster = new SimulatedCluster();
  const onOutput = (text: string) => process.stdout.write(text);
  const description = fs.readFileSync(path.join(checkout, example), "utf8");
  const { stack } = await createDeployment(description, cluster, { cli, onOutput });
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.on(signal, () => {
      stack.close();
      process.exit(128 + constants.signals[signal]);
    });
  }
  try {
    console.log(`Deploying ${example} to a simulated Azure.\n${await stack.describe()}\n`);
    const { code } = await stack.up("--suppress-outputs", "--suppress-progress");
    if (code === 0) console.log(await nodeTable(await stack.outputs()));
    return code;
  } finally {
    await cluster.close();
    stack.close();
  }
}

function showPlan(reason: string): number {
  console.log(`${reason}\nHere is the plan instead, made in process by \`hybrid-k8s plan ${example}\`.\n`);
  const command = ["dist/cli/main.js", "plan", example];
  return spawnSync(process.execPath, command, { cwd: checkout, stdio: "inherit" }).status ?? 1;
}

async function demonstrate(): Promise<number> {
  if (process.platform === "win32") return showPlan("The stand-in plugins need Linux, macOS or WSL.");
  try {
    return await deploy(await findPulumi({ quickest: true }));
  } catch (error) {
    if (error instanceof ToolUnavailable) return showPlan(`No Pulumi CLI could be had. This needs ${error.message}.`);
    throw error;
  }
}

void demonstrate().then((code) => {
  if (code === 0) console.log(closing);
  process.exitCode = code;
});
