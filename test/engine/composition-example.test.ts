import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import { SimulatedCluster } from "../../rig/cluster/simulated-cluster";
import { checkout } from "../../rig/engine/stack";
import { armProblems } from "../helpers/arm";
import { sshKey } from "../helpers/clusters";
import { needsSharedData } from "../helpers/shared";
import { useProgram } from "./composition-support";
import { readyNodes, succeeded } from "./support";

const names = ["Pulumi.yaml", "tsconfig.json", "index.ts", "network.ts", "workloads.ts"];
const config = { location: "westeurope", sshPublicKey: sshKey, apiAllowedCidr: "203.0.113.0/24" };
const files = {
  ...Object.fromEntries(
    names.map((name) => [name, fs.readFileSync(path.join(checkout, "examples/platform", name), "utf8")]),
  ),
  "Pulumi.dev.yaml": stringify({
    config: Object.fromEntries(Object.entries(config).map(([key, value]) => [`platform:${key}`, value])),
  }),
};

describe("the real engine, with examples/platform", function () {
  this.timeout(400_000);
  this.bail(true);
  const cluster = new SimulatedCluster();
  const program = useProgram(files, cluster);
  let steps;

  /** The nodes that a Deployment's pods may go to, once its RuntimeClass has been merged in as the API server does. */
  function nodesFor(name, plannedNodes) {
    const pod = cluster.objects.get({ resource: "deployments", namespace: "shop", name }).spec.template.spec;
    const added = pod.runtimeClassName
      ? cluster.objects.get({ resource: "runtimeclasses", name: pod.runtimeClassName }).scheduling
      : {};
    const selector = Object.entries({ ...pod.nodeSelector, ...added.nodeSelector });
    const tolerations = [...(pod.tolerations ?? []), ...(added.tolerations ?? [])];
    const isTolerated = (taint) =>
      tolerations.some((toleration) => ["key", "value", "effect"].every((key) => toleration[key] === taint[key]));
    const fitting = plannedNodes.filter(({ labels, taints, os, windows }) => {
      const byKubelet = { "kubernetes.io/os": os, "node.kubernetes.io/windows-build": windows?.build };
      return (
        selector.every(([key, value]) => ({ ...labels, ...byKubelet })[key] === value) && taints.every(isTolerated)
      );
    });
    return fitting.map((node) => node.name).sort();
  }

  it("builds the cluster in the program's network, whose outbound address may reach the API", async () => {
    steps = succeeded(await program.stack.up()).events;
    assert.equal(readyNodes(cluster).length, 7);

    const { cloud } = program;
    const [subnet, ...otherSubnets] = cloud.list("Subnet");
    assert.deepEqual(otherSubnets, []);
    const used = cloud.list("NetworkInterface").map(({ inputs }) => inputs.ipConfigurations[0].subnet.id);
    assert.deepEqual(new Set(used), new Set([subnet.id]));
    const outbound = cloud.get(cloud.get(subnet.inputs.natGateway.id).inputs.publicIpAddresses[0].id);
    const admitted = cloud
      .list("SecurityRule")
      .filter(({ inputs }) => inputs.destinationPortRange === "6443")
      .map(({ inputs }) => inputs.sourceAddressPrefix);
    assert.ok(admitted.includes(outbound.assigned.ipAddress));
  });

  it("deploys the workloads once every node is Ready", () => {
    const ready = steps.findIndex(({ resOutputsEvent }) => resOutputsEvent?.metadata.type.endsWith(":Readiness"));
    const first = steps.findIndex(({ resourcePreEvent }) => /::(shop|\w+-web)$/.test(resourcePreEvent?.metadata.urn));
    assert.ok(0 <= ready && ready < first);
  });

  it("lets each workload onto the agents of its system, and no other node", async () => {
    const { resources } = (await program.stack.export()).deployment;
    const nodes = resources.filter(({ type }) => type.endsWith(":Member")).map(({ inputs }) => JSON.parse(inputs.node));
    const inPool = (pool) => nodes.flatMap((node) => (node.pool === pool ? node.name : [])).sort();
    assert.equal(inPool("win").length, 2);
    assert.deepEqual(nodesFor("windows-web", nodes), inPool("win"));
    assert.deepEqual(nodesFor("linux-web", nodes), ["platform-lin-0", "platform-lin-1"]);
    assert.equal((await program.stack.outputs()).windowsUrl, "http://windows-web.shop.svc.cluster.local/hostname");
  });

  it("has sent Azure only what its schemas accept", function () {
    needsSharedData.call(this);
    const problems = program.cloud.calls.flatMap(({ kind, inputs }) => armProblems(kind, inputs));
    assert.deepEqual(problems, []);
  });

  it("destroys the workloads while the cluster answers, and then all the rest", async () => {
    succeeded(await program.stack.destroy());
    assert.deepEqual(cluster.objects.list({ resource: "deployments", namespace: "shop" }), []);
    assert.deepEqual(program.cloud.list(), []);
  });
});
