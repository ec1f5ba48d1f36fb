import * as pulumi from "@pulumi/pulumi";
import { Provider } from "@pulumi/kubernetes";
import assert from "node:assert/strict";
import { planCluster } from "../../src/plan";
import { checkClusterSpec } from "../../src/description";
import { Report } from "../../src/support/problems";
import { platforms } from "../../src/platforms";
import { azureCluster } from "../helpers/clusters";
import { withoutSourceMaps } from "../helpers/source-maps";

export function addonContext(patch = {}, cluster = azureCluster) {
  const report = new Report();
  const spec = checkClusterSpec(platforms, cluster(patch), report)!;
  const { nodes } = planCluster(spec, report);
  assert.deepEqual(report.errors, []);
  return { spec, nodes, apiHost: "203.0.113.7" };
}

/** Runs a program against Pulumi's mocks, and gives each registration as the engine would get it. */
export async function register(program) {
  const registered = [];
  await pulumi.runtime.setMocks({
    newResource: ({ name, inputs }) => ({
      id: name,
      state: { certPem: "certificate", privateKeyPem: "key", ...inputs },
    }),
    call: ({ inputs }) => inputs,
  });
  const monitor = pulumi.runtime.getMonitor();
  const registerResource = monitor.registerResource.bind(monitor);
  monitor.registerResource = (request, callback) => {
    const nameIn = (urn) => urn.split("::").at(-1);
    registered.push({
      type: request.getType(),
      name: request.getName(),
      inputs: request.getObject().toJavaScript(),
      parent: nameIn(request.getParent()),
      provider: request.getProvider().split("::").at(-2),
      deletedWith: nameIn(request.getDeletedwith()),
      dependsOn: request.getDependenciesList().map(nameIn),
    });
    return registerResource(request, callback);
  };
  await withoutSourceMaps(async () => {
    await program();
    await pulumi.runtime.waitForRPCs();
  });
  return registered;
}

/** Registers add-ons as a cluster would, and gives only theirs. */
export async function registerAddons(create) {
  const all = await register(() => {
    const parent = new pulumi.ComponentResource("test:index:Cluster", "cluster");
    const provider = new Provider("api", {}, { parent });
    const deletedWith = new pulumi.CustomResource("test:index:Machine", "master", {}, { parent });
    create({ parent, provider, deletedWith });
  });
  return all.filter(({ type }) => /^(kubernetes|hybrid-k8s):/.test(type));
}

export const ofKind = (resources, kind) => resources.filter(({ type }) => type.endsWith(`:${kind}`));

export function one(resources, kind, name?) {
  const found = ofKind(resources, kind).filter(({ inputs }) => !name || (inputs.metadata ?? inputs).name === name);
  assert.equal(found.length, 1, `${kind} ${name ?? ""}`);
  return found[0];
}

/** Kubernetes' rule for whether any of a pod's tolerations matches a taint. */
export const tolerates = (tolerations, taint) =>
  tolerations.some(
    ({ key, operator, value, effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === "Exists" || (value ?? "") === (taint.value ?? "")),
  );

export const taints = {
  controlPlane: { key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" },
  notReady: { key: "node.kubernetes.io/not-ready", effect: "NoSchedule" },
  unreachable: { key: "node.kubernetes.io/unreachable", effect: "NoExecute" },
  uninitialized: { key: "node.cloudprovider.kubernetes.io/uninitialized", value: "true", effect: "NoSchedule" },
  windows: { key: "os", value: "windows", effect: "NoSchedule" },
  custom: { key: "example.com/reserved", value: "ops", effect: "NoExecute" },
};

/** One master with a taint of the user's, and no other Linux node. */
export const loneMaster = {
  controlPlane: { count: 1, taints: [taints.controlPlane, taints.custom] },
  pools: { lin: null, win: { count: 1 } },
};
