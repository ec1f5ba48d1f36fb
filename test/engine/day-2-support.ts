import assert from "node:assert/strict";
import { azureCluster, patched, vsphereCluster } from "../helpers/clusters";
import { useDeployment } from "./support";

export const masters = ["master-0", "master-1", "master-2"];

export const platforms = {
  Azure: {
    describeCluster: azureCluster,
    larger: { vmSize: "Standard_D8s_v5" },
    machineCount: ({ cloud }) => cloud.list("VirtualMachine").length,
    vanish: ({ cloud }, vm) => cloud.delete(cloud.list("VirtualMachine").find(({ name }) => name === vm).id),
  },
  vSphere: {
    describeCluster: vsphereCluster,
    larger: { cpus: 8 },
    machineCount: ({ vcenter }) => vcenter.vms.size,
    vanish: ({ vcenter }, vm) => vcenter.destroy(vcenter.vm(vm).machine.vmId),
  },
};

/** A deployment whose description is edited step by step. Its events name nodes without the cluster's prefix. */
export function useLife(first) {
  const deployment = useDeployment(() => first);
  let description = first;
  return Object.assign(deployment, {
    edit: (patch) => deployment.change((description = patched(description, patch))),
    /** Runs a command, and adds what happened to nodes meanwhile to its result. */
    async run(command, ...args) {
      const { history } = deployment.cluster;
      const start = history.length;
      const result = await deployment.stack[command](...args);
      return { ...result, history: history.slice(start).map((event) => event.replace(" demo-", " ")) };
    },
    /** Previews an edit without keeping it. */
    async previewOf(patch, ...args) {
      deployment.change(patched(description, patch));
      return deployment.stack.preview(...args).finally(() => deployment.change(description));
    },
    urnOf: async (type, name) =>
      (await deployment.stack.export()).deployment.resources.find(({ urn }) => urn.endsWith(`:${type}::${name}`)).urn,
  });
}

/** The nodes to which this happened, in order. */
export const nodesThat = (history, verb) =>
  history.filter((event) => event.startsWith(`${verb} `)).map((event) => event.split(" ")[1]);

/** What happened to this node, in order. */
export const storyOf = (history, node) =>
  history
    .filter((event) => event.endsWith(` ${node}`))
    .map((event) => event.split(" ")[0])
    .join(" ");

/** The most nodes with this prefix that were out of service at once. */
export function mostOut(history, prefix = "") {
  let [out, most] = [0, 0];
  for (const event of history) {
    if (event.startsWith(`out ${prefix}`)) most = Math.max(most, ++out);
    if (event.startsWith(`back ${prefix}`)) out--;
  }
  return most;
}

export function assertOrder(history, ...events) {
  assert.deepEqual(
    history.filter((event) => events.includes(event)),
    events,
  );
}

/** What the package's tasks and turns have left in the cluster. */
export const leftovers = ({ objects }) =>
  ["leases", "jobs", "secrets", "pods"].flatMap((resource) =>
    objects.list({ resource, namespace: "hybrid-k8s" }).map(({ metadata }) => `${resource}/${metadata.name}`),
  );

export const cordoned = ({ objects }) =>
  objects
    .list({ resource: "nodes" })
    .filter(({ spec }) => spec.unschedulable)
    .map(({ metadata }) => metadata.name);
