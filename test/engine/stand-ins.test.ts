// The engine tests prove something only while the stand-ins refuse what the real things refuse.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { gzipSync } from "node:zlib";
import { AzureCloud } from "../../rig/azure/cloud";
import { outputsOf } from "../../rig/azure/outputs";
import { unwrapped } from "../../rig/cluster/boot-data";
import { callApi } from "../../rig/cluster/client";
import { SimulatedCluster } from "../../rig/cluster/simulated-cluster";
import { PartialFailure } from "../../rig/providers/provider";
import { tlsProvider } from "../../rig/providers/tls";
import { patched, sshKey } from "../helpers/clusters";

const base64 = (text) => Buffer.from(text).toString("base64");
const inGroup = { resourceGroupName: "group", location: "westeurope" };

describe("the stand-in Azure", () => {
  const machines = {
    allocateAddress: ({ suggested }) => suggested,
    create: async () => {},
    delete: async () => {},
    balance: async () => {},
    run: async () => ({ exitCode: 7, output: "", error: "no disk space" }),
  };
  let cloud, subnet, nic, vm;
  const putNic = (name, configuration = {}) =>
    cloud.put("NetworkInterface", {
      ...inGroup,
      networkInterfaceName: name,
      ipConfigurations: [{ name: "main", subnet: { id: subnet.id }, ...configuration }],
    });
  const putVm = (patch = {}) => {
    const linuxConfiguration = { ssh: { publicKeys: [{ keyData: sshKey }] } };
    const osProfile = { computerName: "one", adminUsername: "ops", customData: base64("boot"), linuxConfiguration };
    const networkProfile = { networkInterfaces: [{ id: nic.id }] };
    return cloud.put("VirtualMachine", patched({ ...inGroup, vmName: "one", osProfile, networkProfile }, patch));
  };

  beforeEach(async () => {
    cloud = new AzureCloud(machines);
    const inNetwork = { ...inGroup, virtualNetworkName: "net" };
    await cloud.put("ResourceGroup", inGroup);
    await cloud.put("VirtualNetwork", inNetwork);
    subnet = await cloud.put("Subnet", { ...inNetwork, subnetName: "nodes", addressPrefix: "10.1.0.0/24" });
    nic = await putNic("one");
    vm = await putVm();
  });

  it("updates a VM's tags, but not what Azure fixes at creation", async () => {
    assert.equal((await putVm({ tags: { a: "b" } })).assigned.vmId, vm.assigned.vmId);
    for (const patch of [
      { osProfile: { customData: base64("other") } },
      { osProfile: { computerName: "two" } },
      { storageProfile: { imageReference: { sku: "other" } } },
    ]) {
      await assert.rejects(putVm(patch), /PropertyChangeNotAllowed/);
    }
  });

  it("refuses a shared interface, a taken address, a missing reference and the deletion of what is in use", async () => {
    const taken = { privateIPAllocationMethod: "Static", privateIPAddress: "10.1.0.4" };
    await assert.rejects(putVm({ vmName: "two" }), /NicInUse/);
    await assert.rejects(putNic("two", taken), /PrivateIPAddressInUse/);
    await assert.rejects(putNic("two", { subnet: { id: `${subnet.id}x` } }), /InvalidResourceReference/);
    await assert.rejects(cloud.delete(nic.id), /InUseCannotBeDeleted/);
  });

  it("never gives boot data back", () => {
    assert.deepEqual(Object.keys(outputsOf(vm).osProfile), ["computerName", "adminUsername", "linuxConfiguration"]);
  });

  it("ignores a failed command unless told otherwise, and then keeps it", async () => {
    const kind = "VirtualMachineRunCommandByVirtualMachine";
    const run = (name, more = {}) => cloud.put(kind, { ...inGroup, vmName: "one", runCommandName: name, ...more });
    await run("lax");
    await assert.rejects(run("strict", { treatFailureAsDeploymentFailure: true }), PartialFailure);
    assert.equal(cloud.list(kind).length, 2);
  });
});

describe("the stand-in cluster", () => {
  const tls = async (type, inputs) => (await tlsProvider.create({ type: `tls:index/${type}` }, inputs)).outputs;
  const token = { id: "abcdef", secret: "0123456789abcdef" };
  const joinToken = { path: "/etc/hybrid-k8s/secrets/join-token", content: `${token.id}.${token.secret}` };
  const customData = gzipSync(JSON.stringify({ write_files: [joinToken] }));
  const machine = (name, address) => ({ name, computerName: name, os: "linux", address, customData });
  const [master, agent] = [machine("master", "10.1.0.4"), machine("agent", "10.1.0.5")];
  const cluster = new SimulatedCluster();
  let ca, client, kubeconfig, anonymous;

  before(async () => {
    const { privateKeyPem: caKey } = await tls("privateKey:PrivateKey", { algorithm: "RSA" });
    const { privateKeyPem } = await tls("privateKey:PrivateKey", { algorithm: "ECDSA", ecdsaCurve: "P256" });
    ca = await tls("selfSignedCert:SelfSignedCert", {
      privateKeyPem: caKey,
      subject: { commonName: "kubernetes" },
      isCaCertificate: true,
      allowedUses: ["cert_signing"],
      validityPeriodHours: 1,
    });
    client = await tls("locallySignedCert:LocallySignedCert", {
      ...(await tls("certRequest:CertRequest", { privateKeyPem, subject: { commonName: "a", organization: "b" } })),
      caCertPem: ca.certPem,
      caPrivateKeyPem: caKey,
      allowedUses: ["client_auth"],
      validityPeriodHours: 1,
    });
    const address = cluster.allocateAddress({ use: "publicIp" });
    const server = { server: `https://${address}:6443`, "certificate-authority-data": base64(ca.certPem) };
    const configOf = (user) => JSON.stringify({ clusters: [{ cluster: server }], users: [{ user }] });
    kubeconfig = configOf({
      "client-certificate-data": base64(client.certPem),
      "client-key-data": base64(privateKeyPem),
    });
    anonymous = configOf({});

    await cluster.balance([{ address, port: 6443, backendPort: 6443, backends: [master.address] }]);
    await cluster.create(master);
    await cluster.create(agent);
    await cluster.run(agent, { script: "" });
    await assert.rejects(callApi(kubeconfig, "GET", "/readyz"), /ECONNREFUSED/);
    const protectedParameters = { CA_CRT: base64(ca.certPem), CA_KEY: base64(caKey) };
    await cluster.run(master, { script: "mayFound=true", protectedParameters });
  });
  after(() => cluster.close());

  it("has certificates that OpenSSL verifies", () => {
    const [authority, certificate] = [ca, client].map(({ certPem }) => new X509Certificate(certPem));
    assert.ok(authority.ca && certificate.checkIssued(authority) && certificate.verify(authority.publicKey));
    assert.equal(certificate.subject, "O=b\nCN=a");
  });

  it("requires a client certificate", async () => {
    assert.equal((await callApi(anonymous, "GET", "/api/v1/nodes")).code, 401);
  });

  it("registers an agent once its token is active and may read its setup, and is Ready once there is a CNI", async () => {
    const nodes = async () =>
      (await callApi(kubeconfig, "GET", "/api/v1/nodes")).body.items.map(
        ({ metadata, status }) => `${metadata.name} ${status.conditions[0].status}`,
      );
    assert.deepEqual(await nodes(), ["master False"]);
    await callApi(kubeconfig, "POST", "/api/v1/namespaces/kube-system/secrets", {
      metadata: { name: `bootstrap-token-${token.id}` },
      type: "bootstrap.kubernetes.io/token",
      stringData: { "token-id": token.id, "token-secret": token.secret, "usage-bootstrap-authentication": "true" },
    });
    assert.deepEqual(await nodes(), ["master False"]);
    const metadata = { name: "setup-agent" };
    await callApi(kubeconfig, "POST", "/api/v1/namespaces", { metadata: { name: "hybrid-k8s" } });
    await callApi(kubeconfig, "POST", "/api/v1/namespaces/hybrid-k8s/secrets", {
      metadata,
      stringData: { files: "https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kubelet" },
    });
    assert.deepEqual(await nodes(), ["master False"]);
    await callApi(kubeconfig, "POST", "/apis/rbac.authorization.k8s.io/v1/namespaces/hybrid-k8s/rolebindings", {
      metadata,
      subjects: [{ name: `system:bootstrap:${token.id}` }],
    });
    assert.deepEqual(await nodes(), ["master False", "agent False"]);
    cluster.installOwnCni();
    assert.deepEqual(await nodes(), ["master True", "agent True"]);
  });

  it("reads text inside layers of base64 and gzip", () => {
    const wrapped = `run '${gzipSync(`key: ${base64("a well-hidden password")}`).toString("base64")}'`;
    assert.ok(unwrapped(wrapped).includes("a well-hidden password"));
  });
});
