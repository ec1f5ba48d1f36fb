import assert from "node:assert/strict";
import { stringify } from "yaml";
import { SimulatedCluster } from "../../rig/cluster/simulated-cluster";
import { clusterFile, createDeployment } from "../../rig/deployment";
import { skipWithout } from "../helpers/shared";
import { requireTool } from "../helpers/tools";

let described = false;

/** Gives the enclosing suite a stack of the root project. Its tests are the steps of that stack's life, in order. */
export function useDeployment(describeCluster) {
  const cluster = new SimulatedCluster();
  const deployment = {
    cluster,
    cloud: undefined,
    stack: undefined,
    change: (description) => deployment.stack.write(clusterFile, stringify(description)),
  };
  before(async function () {
    if (process.platform === "win32") skipWithout(this, "Linux or macOS");
    const cli = await requireTool(this, "pulumi");
    Object.assign(
      deployment,
      await createDeployment(stringify(describeCluster()), cluster, { cli, timeoutSeconds: 240 }),
    );
    if (!described) console.log(`      ${await deployment.stack.describe()}`);
    described = true;
  });
  after(async () => {
    await cluster.close();
    deployment.stack?.close();
  });
  return deployment;
}

export function succeeded(result) {
  assert.equal(result.code, 0, result.text);
  return result;
}

/** The errors that a failed operation showed. */
export function errorsOf(result): string {
  assert.notEqual(result.code, 0, result.text);
  const diagnostics = result.events.flatMap((event) => event.diagnosticEvent ?? []);
  return diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ message }) => message)
    .join("\n");
}

export const readyNodes = (cluster): string[] =>
  cluster.objects
    .list({ resource: "nodes" })
    .filter(({ status }) => status.conditions.some(({ type, status }) => type === "Ready" && status === "True"))
    .map(({ metadata }) => metadata.name)
    .sort();

export const activeTokens = (cluster) =>
  cluster.objects.list({ resource: "secrets" }).filter(({ type }) => type === "bootstrap.kubernetes.io/token");

/** Only `--debug` and `--event-log` show these. */
export const isDebug = ({ diagnosticEvent }) => diagnosticEvent?.severity === "debug";
