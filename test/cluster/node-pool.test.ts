import assert from "node:assert/strict";
import { stringify } from "yaml";
import { createKey, createRequest, signRequest } from "../../rig/providers/certificates";
import { checkCluster } from "../../src/platforms";
import { accessInKubeconfig } from "../../src/kube/kubeconfig";
import { checkNodePool } from "../../src/bootstrap/check-cluster";
import { factsOf } from "../../src/kube/api";
import { azure } from "../../src/platforms/azure";
import { vsphere } from "../../src/platforms/vsphere";
import { azureCluster, azureNodePool, vsphereCluster, vsphereNodePool } from "../helpers/clusters";

function problemsOf(check) {
  try {
    check();
    return [];
  } catch (error) {
    return error.problems.map(({ path, message }) => `${path.join(".")}: ${message}`);
  }
}

describe("a node pool's description", () => {
  for (const [platform, describePool, describeCluster] of [
    [azure, azureNodePool, azureCluster],
    [vsphere, vsphereNodePool, vsphereCluster],
  ]) {
    it(`plans the nodes that the same pool has inside a cluster on ${platform.name}, with no warning`, () => {
      const settings = { kubelet: { config: { maxPods: 40 } }, csiProxy: { enabled: true } };
      const description = describePool(settings);
      const { plan, warnings } = checkNodePool(description, platform);
      const inside = checkCluster(describeCluster({ ...settings, pools: { more: description.pool } })).plan.nodes;
      assert.equal(plan.nodes.length, 2);
      assert.deepEqual([plan.nodes, warnings], [inside.filter(({ pool }) => pool === "more"), []]);
    });
  }

  it("is refused with every fault at once, each at the place where it was written", () => {
    const faulty = vsphereNodePool({
      vsphere: { controlPlaneVip: "192.0.2.5", templates: { windows: null } },
      cluster: { kubeconfig: null },
      pool: { cpus: 0, addresses: ["192.0.2.70"], kubelet: { config: { maxPod: 1 } } },
    });
    const problems = problemsOf(() => checkNodePool(faulty, vsphere));
    assert.deepEqual(problems.map((line) => line.split(":")[0]).sort(), [
      "cluster.kubeconfig",
      "pool.addresses",
      "pool.cpus",
      "pool.kubelet.config.maxPod",
      "vsphere.controlPlaneVip",
      "vsphere.templates.windows",
    ]);
    assert.doesNotMatch(problems.join(), /pools\./);
  });
});

describe("a node pool's kubeconfig", () => {
  let certPem;
  before(async () => {
    const { privateKeyPem } = await createKey({ algorithm: "ECDSA", ecdsaCurve: "P256" });
    const use = { isCaCertificate: true, allowedUses: ["cert_signing"], validityPeriodHours: 1 };
    const certRequestPem = await createRequest({ privateKeyPem, subject: { commonName: "ca" } });
    ({ certPem } = await signRequest({ certRequestPem, caPrivateKeyPem: privateKeyPem, ...use }));
  });
  const read = (server, user = { token: "Zq7" }) =>
    accessInKubeconfig(
      stringify({
        "current-context": "c",
        contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
        clusters: [{ name: "c", cluster: { server, "certificate-authority-data": btoa(certPem) } }],
        users: [{ name: "u", user }],
      }),
      ["kubeconfig"],
    );

  it("may hold a token, and name any host and port", () => {
    const access = read("https://api.corp.example");
    assert.equal(access.token, "Zq7");
    assert.deepEqual(factsOf(access), { apiHost: "api.corp.example", apiPort: 443, caCertificate: certPem });
    assert.equal(factsOf(read("https://192.0.2.1:8443/")).apiPort, 8443);
  });

  it("is refused when a node could not use it, in words that repeat none of it", () => {
    const refusals = [
      [() => read("https://rancher.example/k8s/clusters/Zq7"), /no path/],
      [() => read("https://[2001:db8::1]:6443"), /IPv4 address or DNS name/],
      [() => read("https://192.0.2.1", { exec: { command: "Zq7" } }), /plugin/],
      [() => accessInKubeconfig("/home/Zq7/.kube/config", ["kubeconfig"]), /not a kubeconfig\. Give the text/],
    ];
    for (const [check, cause] of refusals) {
      const [problem] = problemsOf(check);
      assert.match(problem, cause);
      assert.doesNotMatch(problem, /Zq7/);
    }
  });
});
