import fs from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import { SimulatedCluster } from "../../rig/cluster/simulated-cluster";
import { createClouds, createStack } from "../../rig/deployment";
import { findRelease, installPackage } from "../../rig/release";
import { skipWithout } from "../helpers/shared";
import { requireTool } from "../helpers/tools";

/** Gives the enclosing suite the folder of a release, built on first use. */
export function useRelease(commit: string) {
  const release = { folder: "", read: (name) => fs.readFileSync(path.join(release.folder, name), "utf8") };
  before(async function () {
    if (process.platform === "win32") skipWithout(this, "Linux or macOS");
    this.timeout(20 * 60_000);
    release.folder = await findRelease(commit).catch((error) =>
      skipWithout(this, `the commit ${commit} in this clone, and npm's registry (${error.message})`),
    );
  });
  return release;
}

/** Gives the enclosing suite a stack of the release's root project, with the release's package installed. */
export function useReleasedStack(release) {
  const cluster = new SimulatedCluster();
  const deployment = { cluster, ...createClouds(cluster), stack: undefined };
  before(async function () {
    const names = ["Pulumi.yaml", "deploy/index.ts", "deploy/tsconfig.json"];
    const files = {
      ...Object.fromEntries(names.map((name) => [name, release.read(name)])),
      "Pulumi.dev.yaml": stringify({ config: { clusterFile: "cluster.yaml" } }),
    };
    const cli = await requireTool(this, "pulumi");
    deployment.stack = await createStack(files, deployment, { cli, timeoutSeconds: 240 });
    installPackage(deployment.stack, release.folder);
  });
  after(async () => {
    await cluster.close();
    deployment.stack?.close();
  });
  return deployment;
}

/** Gives Azure what a company would bring, which leaves the deployer the fewest rights. */
export async function companyAzure(cloud) {
  const location = "westeurope";
  const group = await cloud.put("ResourceGroup", { resourceGroupName: "given", location });
  await cloud.put("ResourceGroup", { resourceGroupName: "shared", location });
  const network = { resourceGroupName: "shared", virtualNetworkName: "hub" };
  await cloud.put("VirtualNetwork", { ...network, location, addressSpace: { addressPrefixes: ["10.240.0.0/16"] } });
  const subnet = await cloud.put("Subnet", { ...network, subnetName: "nodes", addressPrefix: "10.240.0.0/16" });
  const registry = await cloud.put("Registry", { resourceGroupName: "shared", registryName: "images", location });
  return { group: group.id, subnetId: subnet.id, containerRegistryIds: { main: registry.id } };
}
