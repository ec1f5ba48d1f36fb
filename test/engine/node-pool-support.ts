import { createStack } from "../../rig/deployment";
import { patched } from "../helpers/clusters";

/** Builds the pool of pool.json, beside the cluster of cluster.json if there is one. */
const program = `
const fs = require("node:fs");
const { AzureCluster, AzureNodePool, VSphereCluster, VSphereNodePool } = require("pulumi-hybrid-k8s");
const read = (file) => JSON.parse(fs.readFileSync(file, "utf8"));
const args = read("pool.json");
if (fs.existsSync("cluster.json")) {
  const cluster = new (args.azure ? AzureCluster : VSphereCluster)("cluster", read("cluster.json"));
  args.cluster.kubeconfig = cluster.kubeconfig;
}
const pool = new (args.azure ? AzureNodePool : VSphereNodePool)("pool", args);
exports.nodes = pool.nodes;
`;

/** A stack of its own for a node pool, whose description is edited step by step. */
export async function createPoolStack(clouds, options, first) {
  const files = {
    "Pulumi.yaml": "name: pool\nruntime: { name: nodejs, options: { typescript: false } }\n",
    "index.js": program,
  };
  const stack = await createStack(files, clouds, options);
  let description = first;
  const write = (pool) => stack.write("pool.json", JSON.stringify(pool));
  write(first);
  return Object.assign(stack, {
    edit: (patch) => write((description = patched(description, patch))),
    /** Previews an edit without keeping it. */
    previewOf(patch) {
      write(patched(description, patch));
      return stack.preview().finally(() => write(description));
    },
  });
}
