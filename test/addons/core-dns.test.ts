import { Provider } from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import fc from "fast-check";
import assert from "node:assert/strict";
import { CoreDns } from "../../src/addons/core-dns";
import { renderCorefile } from "../../src/addons/corefile";
import { clusterDns } from "../../src/description/addons/core-dns";
import { seeded } from "../helpers/clusters";
import { one, register, taints, tolerates } from "./support";

const serviceIp = "10.96.0.10";
const deploy = (args = {}) => register(() => new CoreDns("dns", { serviceIp, ...args }));
const podOf = (resources) => one(resources, "Deployment", "coredns").inputs.spec.template.spec;

describe("CoreDns", () => {
  it("serves kube-dns at the given address, from the pods that its budget covers", async () => {
    const resources = await deploy({ serviceIp: pulumi.output("10.0.0.53"), replicas: 3 });
    const { spec: service, metadata } = one(resources, "Service", "kube-dns").inputs;
    const deployment = one(resources, "Deployment").inputs.spec;
    assert.deepEqual([metadata.namespace, service.clusterIP, deployment.replicas], ["kube-system", "10.0.0.53", 3]);
    assert.deepEqual(
      service.ports.map(({ protocol, targetPort }) => `${targetPort}/${protocol}`),
      ["53/UDP", "53/TCP", "9153/TCP"],
    );
    assert.deepEqual(service.selector, deployment.template.metadata.labels);
    assert.deepEqual(one(resources, "PodDisruptionBudget").inputs.spec.selector.matchLabels, service.selector);
  });

  it("binds its role to the account that its pods use, and mounts its Corefile", async () => {
    const resources = await deploy();
    const pod = podOf(resources);
    const binding = one(resources, "ClusterRoleBinding").inputs;
    assert.equal(binding.subjects[0].name, pod.serviceAccountName);
    one(resources, "ServiceAccount", pod.serviceAccountName);
    one(resources, "ClusterRole", binding.roleRef.name);
    assert.match(one(resources, "ConfigMap", pod.volumes[0].configMap.name).inputs.data.Corefile, /cluster\.local/);
  });

  it("stays on Linux beside the user's selector, however they spell it", async () => {
    const pod = podOf(await deploy({ nodeSelector: { "kubernetes.io/os": "Linux", tier: 1 } }));
    assert.deepEqual(pod.nodeSelector, { "kubernetes.io/os": "linux", tier: "1" });
    assert.deepEqual(podOf(await deploy()).nodeSelector, { "kubernetes.io/os": "linux" });
  });

  it("adds the user's tolerations to the control plane's", async () => {
    const { tolerations } = podOf(await deploy({ tolerations: [taints.custom] }));
    assert.ok(tolerates(tolerations, taints.controlPlane) && tolerates(tolerations, taints.custom));
    assert.ok(!tolerates(tolerations, taints.unreachable));
  });

  it("keeps a lone replica running through an update", async () => {
    const { strategy } = one(await deploy({ replicas: 1 }), "Deployment").inputs.spec;
    assert.equal(strategy.rollingUpdate.maxUnavailable, 0);
  });

  it("waits for its pods when used alone, through the provider that it is given", async () => {
    const resources = await register(() => new CoreDns("dns", { serviceIp }, { provider: new Provider("mine") }));
    const deployment = one(resources, "Deployment");
    assert.equal(deployment.provider, "mine");
    assert.equal(deployment.inputs.metadata.annotations, undefined);
  });

  const refusals = [
    [{ nodeSelector: { "kubernetes.io/os": "windows" } }, /nodeSelector\.kubernetes\.io\/os\n.*only on Linux/],
    [{ nodeSelector: { "beta.kubernetes.io/os": "Windows" } }, /only on Linux/],
    [{ nodeSelector: { "node.kubernetes.io/windows-build": "10.0.20348" } }, /only on Linux/],
    [{ forwarders: ["dns.example"] }, /forwarders\.0\n.*Write an IP address/],
    [{ forwarders: ["10.0.0.4 }\nimport /etc/passwd"] }, /forwarders\.0\n.*Write an IP address/],
    [{ forwarders: ["10.0.0.4:65536"] }, /Write an IP address/],
    [{ forwarders: ["127.0.0.53"] }, /CoreDNS itself/],
    [{ forwarders: ["10.0.0.4", `${serviceIp}:53`] }, /forwarders\.1\n.*would loop/],
    [{ forwarders: [] }, /empty/],
    [{ forwarders: Array.from({ length: 16 }, (_, i) => `10.0.0.${i + 1}`) }, /at most 15/],
    [{ stubDomains: { "a.example {": ["10.0.0.4"] } }, /is not a domain/],
    [{ stubDomains: { ".": ["10.0.0.4"] } }, /under forwarders/],
    [{ stubDomains: { "a.example": ["10.0.0.4"], "A.example.": ["10.0.0.5"] } }, /listed twice/],
    [{ stubDomains: { "cluster.local": ["10.0.0.4"] } }, /cluster's own/],
    [{ stubDomains: { "web.svc.cluster.local": ["10.0.0.4"] } }, /cluster's own/],
    [{ tolerations: [{ effect: "NoSchedule" }] }, /tolerations\.0\.key\n.*names no taint/],
    [{ tolerations: [{ key: "a", operator: "Exists", value: "b" }] }, /Remove the value/],
    [{ tolerations: [{ key: "a", tolerationSeconds: 5 }] }, /NoExecute/],
    [{ clusterDomain: "cluster.local }" }, /clusterDomain\n/],
    [{ serviceIp: undefined }, /serviceIp\n.*required/],
    [{ serviceIp: "10.96.0", replicas: 0, replica: 1 }, /replicas\n[^]*serviceIp\n[^]*Did you mean replicas/],
  ];
  for (const [args, message] of refusals) {
    it(`refuses ${JSON.stringify(args).slice(0, 90)} before it registers anything`, async () => {
      const resources = await register(() =>
        assert.throws(
          () => new CoreDns("dns", { serviceIp, ...args }),
          (error) => pulumi.RunError.isInstance(error) && (assert.match(error.message, message), true),
        ),
      );
      assert.deepEqual(resources, []);
    });
  }

  it("lets no accepted text change the Corefile's structure", () => {
    const syntax = fc.constantFrom(
      "",
      "",
      "",
      " ",
      "\n",
      "\t",
      "{",
      "}",
      "#",
      '"',
      "\\",
      ",",
      "%",
      "{$HOME}",
      "/",
      "(",
    );
    const spoilt = (...texts) =>
      fc
        .tuple(fc.constantFrom(...texts), syntax, fc.nat(20))
        .map(([text, extra, at]) => text.slice(0, at) + extra + text.slice(at));
    const structure = (dns) => renderCorefile({ clusterDomain: "cluster.local", ...dns }).replace(/[\w.:[\]-]+/g, "x");
    const expected = structure({ forwarders: ["a"], stubDomains: { b: ["c"] } });
    let accepted = 0;
    const servers = spoilt("10.0.0.4", "10.0.0.4:5353", "fe80::4", "[fd00::4]:53");
    const property = fc.property(servers, spoilt("corp.example", "_msdcs.Corp."), (server, domain) => {
      const { data } = clusterDns.safeParse({ forwarders: [server], stubDomains: { [domain]: [server] } });
      if (!data) return;
      accepted++;
      assert.equal(structure(data), expected);
    });
    fc.assert(property, { ...seeded, numRuns: 1000 });
    assert.ok(accepted > 10);
  });
});
