// Azure's real cloud controller and node manager, on what a deployment of the package made.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { parseAllDocuments } from "yaml";
import { runPod } from "../../rig/api-server/pod";
import { ArmServer } from "../../rig/azure/arm-server";
import { controllerTools } from "../../rig/azure/controller-run";
import { until } from "../../rig/until";
import { cloudControllerChart } from "../../src/platforms/azure/resources/cloud-controller";
import { azureCloudControllerVersions } from "../../src/platforms/azure/plan/addons";
import { useApiServer } from "../addons/api-server";
import { addonContext } from "../addons/support";
import { succeeded, useDeployment } from "../engine/support";
import { azureCluster } from "../helpers/clusters";
import { requireTool } from "../helpers/tools";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-controller-"));
const nodeConfigFile = path.join(folder, "node-manager.json");
const agents = ["demo-lin-0", "demo-win-0"];
const uninitialized = { key: "node.cloudprovider.kubernetes.io/uninitialized", value: "true", effect: "NoSchedule" };

const description = azureCluster({
  controlPlane: { count: 1 },
  pools: { lin: { count: 1, zones: ["2"] }, win: { count: 1 } },
  // By default the node manager has no file and asks the metadata service. With these values it asks ARM.
  addons: {
    cloudController: { values: { cloudNodeManager: { useInstanceMetadata: "false", cloudConfig: nodeConfigFile } } },
  },
});

function chartFile(version) {
  const name = `cloud-provider-azure-${version}.tgz`;
  const file = path.resolve(process.env.ADDON_CHARTS ?? "", name);
  assert.ok(fs.existsSync(file), `Set ADDON_CHARTS to a folder that holds ${name}, as \`helm pull\` saves it.`);
  return file;
}

/** Makes every address this namespace's own, and records those that are asked for plain HTTP, as metadata is. */
async function watchPlainHttp() {
  const interfaces = JSON.parse(execFileSync("ip", ["-json", "link"], { encoding: "utf8" }));
  const isAlone = interfaces.every(({ ifname, flags }) => ifname === "lo" || !flags.includes("UP"));
  assert.ok(isAlone, "Run this with `npm run test:azure-controller`, which gives it a network of its own.");
  execFileSync("ip", ["route", "add", "local", "default", "dev", "lo"]);
  const asked: unknown[] = [];
  const server = net.createServer((socket) => (asked.push(socket.localAddress), socket.destroy()));
  await once(server.listen(80, "0.0.0.0").unref(), "listening");
  return asked;
}

describe("Azure's real cloud controller", function () {
  this.timeout(600_000);
  let askedForHttp, arm, env, nodes, helm;
  const pods: Awaited<ReturnType<typeof runPod>>[] = [];

  before(async () => (askedForHttp = await watchPlainHttp()));
  const deployment = useDeployment(() => description);
  const api = useApiServer(controllerTools.apiServer.split("@")[1]);

  const create = (object) => api.kubectl(["create", "--filename=-"], JSON.stringify(object));
  const read = async (name) => JSON.parse(await api.kubectl(["get", name, "--output=json"]));
  const made = (kind, name) => deployment.cloud.list(kind).find((resource) => !name || resource.name === name);
  const balancer = (name) => arm.get(made("LoadBalancer").id.replace(/demo-api$/, name));

  async function start(context, tool, workload, nodeName) {
    const object = JSON.parse(await api.kubectl(["get", workload, "--namespace=kube-system", "--output=json"]));
    const pod = await runPod(api, object, { program: await requireTool(context, tool), nodeName, env, folder });
    pods.push(pod);
    return pod;
  }

  /** Gives the address that the Service gets. */
  async function expose(name, annotations = {}) {
    const spec = { type: "LoadBalancer", ports: [{ port: 443 }] };
    await create({ apiVersion: "v1", kind: "Service", metadata: { name, annotations }, spec });
    return until(`an address for ${name}`, async () => (await read(`svc/${name}`)).status.loadBalancer.ingress?.[0].ip);
  }

  /** The agents' addresses, each in our virtual network, are the only members of this balancer's pool. */
  function assertBalancesAgents(name) {
    const [{ properties: pool }] = balancer(name).properties.backendAddressPools;
    const members = pool.loadBalancerBackendAddresses.map(({ properties }) => properties);
    assert.deepEqual(
      members.map(({ ipAddress }) => ipAddress).sort(),
      agents.flatMap((agent) => nodes[agent].addresses).sort(),
    );
    for (const member of members)
      assert.equal((member.virtualNetwork ?? pool.virtualNetwork).id, made("VirtualNetwork").id);
  }

  before(async function () {
    succeeded(await deployment.stack.up());
    ({ nodes } = await deployment.stack.outputs());
    arm = new ArmServer(deployment.cloud.list());
    env = await arm.start(folder);

    const state = JSON.stringify((await deployment.stack.export("--show-secrets")).deployment.resources);
    const resources = JSON.parse(state, (_, value) => (value?.plaintext ? JSON.parse(value.plaintext) : value));
    const inputsOf = (name) => resources.find(({ urn }) => urn.endsWith(`-${name}`)).inputs;
    const secret = inputsOf("cloud-config");
    await create(secret);
    const { name, namespace, version, values } = inputsOf("cloud-provider-azure");
    helm = await requireTool(this, "helm");
    const install = ["install", name, chartFile(version), `--namespace=${namespace}`, "--values=-"];
    await api.client(helm, install, JSON.stringify(values));

    // The file that a user who sets those values must provide. The controller reads only the package's Secret.
    const facts = JSON.parse(secret.stringData["cloud-config"]);
    fs.writeFileSync(nodeConfigFile, JSON.stringify({ ...facts, useInstanceMetadata: false }));
  });

  afterEach(function () {
    if (this.currentTest?.state === "failed") console.log(pods.at(-1)?.log.slice(-8000), arm?.calls.slice(-20));
  });

  after(async () => {
    await Promise.all(pods.map((pod) => pod.stop()));
    arm?.close();
    fs.rmSync(folder, { recursive: true, force: true });
  });

  it("initialises each node with the provider id, address and zone of its VM", async function () {
    for (const [name, { role, providerId, addresses }] of Object.entries<Record<string, unknown>>(nodes)) {
      // kubeadm labels a master so.
      const labels = role === "agent" ? {} : { "node.kubernetes.io/exclude-from-external-load-balancers": "" };
      const status = { conditions: [{ type: "Ready", status: "True" }] };
      await create({
        apiVersion: "v1",
        kind: "Node",
        metadata: { name, labels },
        spec: { taints: [uninitialized] },
        status,
      });
      const pod = await start(this, controllerTools.nodeManager, "daemonset/cloud-node-manager", name);
      const node = await until(`${name} to be initialised`, async () => {
        const found = await read(`node/${name}`);
        return !found.spec.taints?.some(({ key }) => key === uninitialized.key) && found.status.addresses && found;
      });
      await pod.stop();
      assert.equal(node.spec.providerID, providerId);
      assert.deepEqual(
        node.status.addresses.filter(({ type }) => type === "InternalIP").map(({ address }) => address),
        addresses,
      );
    }
    const { labels } = (await read("node/demo-lin-0")).metadata;
    assert.equal(labels["topology.kubernetes.io/zone"], "westeurope-2");
    assert.equal(labels["node.kubernetes.io/instance-type"], "Standard_D2s_v5");
  });

  it("gives a Service a public Standard load balancer over the agents", async function () {
    await start(this, controllerTools.controller, "deployment/cloud-controller-manager", "demo-master-0");
    const address = await expose("web");
    const { sku, properties } = balancer("demo");
    assert.equal(sku.name, "Standard");
    assert.equal(
      arm.get(properties.frontendIPConfigurations[0].properties.publicIPAddress.id).properties.ipAddress,
      address,
    );
    const [rule] = properties.loadBalancingRules;
    assert.deepEqual([rule.properties.frontendPort, rule.properties.disableOutboundSnat], [443, true]);
    assertBalancesAgents("demo");
  });

  it("opens its port in the agents' security group, after our rules and without changing them", () => {
    const { id } = made("NetworkSecurityGroup", "demo-agents");
    const before = new ArmServer(deployment.cloud.list()).get(id)!.properties.securityRules;
    const rules = arm
      .get(id)
      .properties.securityRules.toSorted((a, b) => a.properties.priority - b.properties.priority);
    const { access, destinationPortRanges } = rules.pop().properties;
    assert.deepEqual([access, destinationPortRanges], ["Allow", ["443"]]);
    assert.deepEqual(rules, before);
  });

  it("gives an internal Service an address in our subnet", async () => {
    const address = await expose("inner", { "service.beta.kubernetes.io/azure-load-balancer-internal": "true" });
    const { subnet, privateIPAddress } = balancer("demo-internal").properties.frontendIPConfigurations[0].properties;
    assert.deepEqual([subnet.id, privateIPAddress], [made("Subnet").id, address]);
    assertBalancesAgents("demo-internal");
  });

  it("removes the balancers with their Services", async () => {
    await api.kubectl(["delete", "service", "web", "inner", "--timeout=240s"]);
    assert.deepEqual([balancer("demo"), balancer("demo-internal")], [undefined, undefined]);
  });

  it("was refused nothing, and wrote to none of Pulumi's resources but that security group", () => {
    assert.deepEqual(
      arm.calls.filter(({ status }) => status >= 400 && status !== 404),
      [],
    );
    const written = arm.calls.filter(({ method }) => method !== "GET").map(({ id }) => id);
    const touched = deployment.cloud
      .list()
      .filter(({ kind, id }) => kind !== "ResourceGroup" && written.some((other) => `${other}/`.startsWith(`${id}/`)));
    assert.deepEqual(
      touched.map(({ kind, name }) => `${kind} ${name}`),
      ["NetworkSecurityGroup demo-agents"],
    );
  });

  it("never tried the metadata address", async () => {
    // The test's own connection to its watcher shows that an attempt would have been seen.
    await once(net.connect(80, "192.0.2.1"), "close");
    assert.deepEqual(askedForHttp, ["192.0.2.1"]);
  });

  it("gives Windows the node manager's image that the chart itself picks, which upstream tests on Windows", async () => {
    const imageFor = async (chart, kubernetesVersion, values) => {
      const template = ["template", chartFile(chart), `--kube-version=${kubernetesVersion}`, "--values=-"];
      const manifest = await api.client(helm, template, JSON.stringify(values));
      const objects = parseAllDocuments(manifest).map((document) => document.toJS());
      const { spec } = objects.find((it) => it?.metadata.name === "cloud-node-manager-windows");
      return spec.template.spec.containers[0].image;
    };
    for (const [minor, { image }] of Object.entries(azureCloudControllerVersions)) {
      const { version, values } = cloudControllerChart(addonContext({ kubernetesVersion: `${minor}.0` }));
      assert.equal(await imageFor(version, `${minor}.0`, values), await imageFor(version, image, {}));
    }
  });
});
