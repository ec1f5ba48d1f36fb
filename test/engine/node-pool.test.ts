import assert from "node:assert/strict";
import { SimulatedCluster } from "../../rig/cluster/simulated-cluster";
import { createClouds } from "../../rig/deployment";
import { azureCluster, azureNodePool, patched, vsphereCluster, vsphereNodePool } from "../helpers/clusters";
import { slowInEngine as slow } from "../helpers/quick";
import { requireTool } from "../helpers/tools";
import { leftovers, mostOut, nodesThat, storyOf } from "./day-2-support";
import { createPoolStack } from "./node-pool-support";
import { activeTokens, errorsOf, readyNodes, succeeded, useDeployment } from "./support";

const small = { controlPlane: { count: 1 }, pools: { lin: null, win: { count: 1 } } };
const withoutCloud = { cluster: { cloudController: false } };

slow.describe("a node pool in a stack of its own", function () {
  this.timeout(300_000);
  this.bail(true);
  const host = useDeployment(() => azureCluster(small));
  let pool;
  after(() => pool?.close());
  const historyOf = async (run) => {
    const start = host.cluster.history.length;
    succeeded(await run());
    return host.cluster.history.slice(start);
  };
  const machines = () =>
    host.cloud
      .list("VirtualMachine")
      .map(({ name }) => name)
      .sort();

  it("is refused at preview, with all that does not fit the cluster", async function () {
    succeeded(await host.stack.up());
    const { kubeconfig, resourceGroupName, subnetId } = await host.stack.outputs();
    const description = azureNodePool({ cluster: { kubeconfig }, azure: { resourceGroupName, subnetId } });
    pool = await createPoolStack(host, { cli: await requireTool(this, "pulumi"), timeoutSeconds: 240 }, description);
    const wrong = {
      kubernetesVersion: "1.33.4",
      network: { dnsServiceIp: "10.96.0.53" },
      pool: { namePrefix: "demo-win" },
    };
    const errors = errorsOf(await pool.previewOf(wrong));
    assert.match(errors, /pool\.namePrefix: The cluster already has a node named demo-win-0/);
    assert.match(errors, /kubernetesVersion: The cluster runs 1\.34\.3, and kubeadm lets demo-win-0 join only/);
    assert.match(errors, /network\.dnsServiceIp: The cluster has 10\.96\.0\.10/);
    assert.match(errors, /cluster\.cloudController: No node/);
    assert.match(errors, /azure\.applicationSecurityGroupId: /);
  });

  it("joins its nodes, with the cluster's groups and identity, and leaves no token", async () => {
    const { applicationSecurityGroupId, networkSecurityGroupId, agentIdentityId } = await host.stack.outputs();
    pool.edit({ ...withoutCloud, azure: { applicationSecurityGroupId, networkSecurityGroupId, agentIdentityId } });
    succeeded(await pool.up());
    assert.deepEqual(readyNodes(host.cluster), ["demo-master-0", "demo-more-0", "demo-more-1", "demo-win-0"]);
    assert.deepEqual(Object.keys((await pool.outputs()).nodes), ["demo-more-0", "demo-more-1"]);
    assert.deepEqual(activeTokens(host.cluster), []);
    const attachments = (node) => {
      const [nic, vm] = ["NetworkInterface", "VirtualMachine"].map(
        (kind) => host.cloud.list(kind).find(({ name }) => name === node).inputs,
      );
      return [nic.networkSecurityGroup, nic.ipConfigurations, vm.identity];
    };
    assert.deepEqual(attachments("demo-more-0"), attachments("demo-win-0"));
    assert.doesNotMatch(JSON.stringify(await pool.export()), /PRIVATE KEY|client-key-data/);
  });

  it("keeps the cluster from taking its nodes' names", async () => {
    host.change(patched(azureCluster(small), { pools: { more: { os: "windows" } } }));
    assert.match(
      errorsOf(await host.stack.preview()),
      /pools\.more\.namePrefix: The cluster already has a node named demo-more-0/,
    );
    host.change(azureCluster(small));
  });

  it("reconfigures its own nodes in place, one at a time", async () => {
    pool.edit({ kubelet: { config: { maxPods: 30 } } });
    const history = await historyOf(pool.up);
    assert.deepEqual(nodesThat(history, "change"), ["demo-more-0", "demo-more-1"]);
    assert.deepEqual([mostOut(history), nodesThat(history, "create-vm")], [1, []]);
  });

  it("takes back a scale-down that a disruption budget stopped", async () => {
    host.cluster.runPod("web", "demo-more-1");
    await host.cluster.setFaults({ guardedPods: ["web"] });
    pool.edit({ pool: { count: 1 }, timeouts: { drainSeconds: 1 } });
    assert.match(errorsOf(await pool.up()), /disruption budget/);
    await host.cluster.setFaults();
    pool.edit({ pool: { count: 2 } });
    assert.deepEqual(nodesThat(await historyOf(pool.up), "create-vm"), []);
  });

  it("leaves alone a Node that took one of its names", async () => {
    const { objects } = host.cluster;
    const address = { resource: "nodes", name: "demo-more-2" };
    await host.cluster.setFaults({ neverJoins: ["demo-more-2"] });
    pool.edit({ pool: { count: 3 }, timeouts: { joinSeconds: 1 } });
    errorsOf(await pool.up());
    const annotations = { "hybrid-k8s/owner": "another", "hybrid-k8s/machine": "another" };
    objects.put(address, { metadata: { annotations }, spec: {}, status: {} });
    assert.match(errorsOf(await pool.up()), /node demo-more-2 is not this one/);
    assert.equal(objects.get(address).spec.unschedulable, undefined);
    objects.delete(address);
    assert.ok(objects.find({ resource: "roles", namespace: "hybrid-k8s", name: "setup-demo-more-2" }));
  });

  it("drains its nodes on `destroy`, and leaves the cluster whole", async () => {
    const history = await historyOf(pool.destroy);
    assert.equal(storyOf(history, "demo-more-1"), "out cordon evict delete-node back delete-vm");
    assert.deepEqual([readyNodes(host.cluster), machines()], Array(2).fill(["demo-master-0", "demo-win-0"]));
    assert.deepEqual(leftovers(host.cluster), []);
    assert.doesNotMatch(JSON.stringify(host.cluster.objects.list({ resource: "rolebindings" })), /setup-demo/);
  });
});

slow.describe("a node pool in its cluster's program", function () {
  this.timeout(300_000);
  this.bail(true);
  const cluster = new SimulatedCluster();
  const clouds = createClouds(cluster);
  let stack;
  const upgrade = (kubernetesVersion) => {
    stack.write("cluster.json", JSON.stringify(patched(vsphereCluster(small), { kubernetesVersion })));
    stack.edit({ kubernetesVersion });
  };
  before(async function () {
    const options = { cli: await requireTool(this, "pulumi"), timeoutSeconds: 240 };
    stack = await createPoolStack(clouds, options, vsphereNodePool({ ...withoutCloud, pool: { count: 1 } }));
    upgrade("1.33.4");
  });
  after(async () => {
    await cluster.close();
    stack?.close();
  });

  it("lists its nodes while the kubeconfig is unknown, and comes up with the cluster", async () => {
    const { changes } = succeeded(await stack.preview());
    assert.equal(changes.filter(({ name }) => name === "pool-demo-more-0").length, 2);
    succeeded(await stack.up());
    assert.deepEqual(readyNodes(cluster), ["demo-master-0", "demo-more-0", "demo-win-0"]);
  });

  it("follows the cluster to a new minor version in one update", async () => {
    upgrade("1.34.3");
    const start = cluster.history.length;
    succeeded(await stack.preview());
    succeeded(await stack.up());
    assert.deepEqual(nodesThat(cluster.history.slice(start), "change"), ["demo-master-0", "demo-win-0", "demo-more-0"]);
  });

  it("is destroyed with the cluster, and needs no API for that", async () => {
    await cluster.setFaults({ unreachable: true });
    succeeded(await stack.destroy());
    assert.equal(clouds.vcenter.vms.size, 0);
  });
});
