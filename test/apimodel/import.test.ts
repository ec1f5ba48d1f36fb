import assert from "node:assert/strict";
import { importApimodel } from "../../src/apimodel";
import { sshKey } from "../helpers/clusters";
import { apimodel, imported, linuxPool, notesOn, windowsPool, withConfig } from "./support";

describe("importing an apimodel", () => {
  it("describes the same machines, and says first that the cluster is new", () => {
    const { cluster, blanks, notes } = imported();
    assert.deepEqual(cluster, {
      name: "shop",
      kubernetesVersion: "1.34.3",
      azure: { location: "westus2" },
      admin: { username: "ops", sshPublicKeys: [sshKey] },
      controlPlane: { count: 3, vmSize: "Standard_D2s_v3", audit: { enabled: true } },
      pools: {
        lin: { os: "linux", count: 1, vmSize: "Standard_D2s_v3" },
        win: { os: "windows", count: 2, vmSize: "Standard_D4s_v3", taints: [] },
      },
    });
    assert.deepEqual(blanks, []);
    assert.match(notes.find(({ rank }) => rank === "change").message, /new cluster.*adopts no running VM/);
  });

  it("ignores the case of field names", () => {
    const shouted = JSON.stringify(apimodel()).replace(/"\w+":/g, (key) => key.toUpperCase());
    assert.deepEqual(importApimodel(JSON.parse(shouted)).cluster, imported().cluster);
  });

  it("leaves blanks and an unsupported version out, and says what to fill in", () => {
    const result = imported({
      orchestratorProfile: { orchestratorVersion: "1.22.15" },
      masterProfile: { dnsPrefix: "" },
      linuxProfile: { ssh: { publicKeys: [{ keyData: "" }] } },
    });
    assert.deepEqual(result.blanks, ["name", "kubernetesVersion", "admin.sshPublicKeys"]);
    for (const blank of result.blanks)
      assert.ok(
        result.notes.some(({ message }) => message.includes(`Fill in ${blank}`)),
        blank,
      );
  });

  it("lets no secret into the result or a note", () => {
    const result = imported({
      windowsProfile: { adminPassword: "Zq7-a", csiProxyURL: "https://x.test/a?sig=Zq7" },
      servicePrincipalProfile: { secret: "Zq7" },
      certificateProfile: { caPrivateKey: "Zq7" },
      extensionProfiles: [{ name: "join", extensionParameters: "Zq7" }],
      linuxProfile: { ssh: { publicKeys: [{ keyData: "-----BEGIN PRIVATE KEY-----Zq7" }] } },
      orchestratorProfile: {
        kubernetesConfig: {
          apiServerConfig: { "--token": "Zq7" },
          kubeletConfig: { "--manifest-url-header": "Authorization:Zq7", "--storage-driver-password": "Zq7" },
          addons: [{ name: "a", data: "Zq7" }],
        },
      },
    });
    assert.doesNotMatch(JSON.stringify(result), /Zq7/);
    assert.match(notesOn(result, "adminPassword"), /secret: KEY/);
  });

  it("notes a field that it has never heard of, at any depth", () => {
    const result = imported({
      novel: { a: 1 },
      agentPoolProfiles: [{ ...linuxPool, kubernetesConfig: { newer: false } }],
    });
    assert.match(notesOn(result, "novel"), /left out/);
    assert.match(notesOn(result, "newer"), /left out/);
  });

  it("reads a number that JSON writes with an exponent", () => {
    const agentPoolProfiles = [{ ...linuxPool, scaleSetPriority: "Spot", spotMaxPrice: "5E-05" }];
    assert.equal(imported({ agentPoolProfiles }).cluster.pools.lin.spotMaxPrice, 0.00005);
  });

  it("refuses every malformed field at once", () => {
    const agentPoolProfiles = [{ ...linuxPool, count: "many" }, linuxPool, { ...windowsPool, OSTYPE: "Linux" }];
    assert.throws(
      () => imported({ agentPoolProfiles }),
      (error) => {
        assert.deepEqual(error.problems.map((problem) => problem.path.slice(2).join(".")).sort(), [
          "0.count",
          "1.name",
          "2.OSTYPE",
        ]);
        return true;
      },
    );
    assert.throws(() => importApimodel({ resources: [] }), /not an apimodel/);
  });

  it("keeps the pod range of kubenet, and not that of Azure CNI", () => {
    const clusterSubnet = "10.100.0.0/16,fc00::/8";
    assert.deepEqual(withConfig({ networkPlugin: "kubenet", clusterSubnet }).cluster.network, {
      podCidr: "10.100.0.0/16",
    });
    assert.equal(withConfig({ clusterSubnet }).cluster.network, undefined);
  });

  it("turns csi-proxy on when aks-engine did", () => {
    const enabled = (useCloudControllerManager, windowsProfile) =>
      withConfig({ useCloudControllerManager }, { windowsProfile }).cluster.csiProxy?.enabled ?? false;
    assert.equal(enabled(true, {}), true);
    assert.equal(enabled(false, {}), false);
    assert.equal(enabled(true, { enableCSIProxy: false }), false);
    assert.equal(enabled(false, { enableCSIProxy: false, csiProxyURL: "https://x.test/a" }), true);
  });

  it("keeps a Windows release whose image is retired, and a gallery image", () => {
    const pool = (windowsProfile) => imported({ windowsProfile }).cluster.pools.win;
    const retired = pool({ windowsSku: "2019-Datacenter-Core-with-Containers-smalldisk" });
    assert.deepEqual([retired.windowsVersion, retired.image], ["2019", undefined]);
    const imageReference = { subscriptionID: "s", resourceGroup: "r", gallery: "g", name: "n", version: "1.0.0" };
    assert.equal(
      pool({ imageReference }).image.id,
      "/subscriptions/s/resourceGroups/r/providers/Microsoft.Compute/galleries/g/images/n/versions/1.0.0",
    );
  });

  it("takes a network policy without a plugin for what aks-engine did", () => {
    const podCidr = (networkPolicy) =>
      withConfig({ networkPolicy, clusterSubnet: "10.100.0.0/16" }).cluster.network?.podCidr;
    assert.deepEqual(["calico", "antrea", "none", "cilium"].map(podCidr), [
      undefined,
      undefined,
      "10.100.0.0/16",
      "10.100.0.0/16",
    ]);
  });

  it("notes the defaults that change, though the apimodel never named them", () => {
    const result = imported({ customCloudProfile: { portalURL: "" } });
    assert.match(notesOn(result, "containerRuntime"), /Docker/);
    assert.match(notesOn(result, "distro"), /Ubuntu 24\.04/);
    assert.match(notesOn(result, "sshEnabled"), /no longer/);
    assert.match(notesOn(result, "addons"), /metrics-server/);
    assert.match(notesOn(result, "customCloudProfile"), /Azure Stack/);
  });

  it("turns metrics-server on if the apimodel lists it, and does not turn it off there", () => {
    const addonsWith = (fields) => withConfig({ addons: [{ name: "metrics-server", ...fields }] }).cluster.addons;
    const on = { metricsServer: { enabled: true } };
    assert.deepEqual([{}, { enabled: true }, { enabled: false }].map(addonsWith), [on, on, undefined]);
  });

  it("says nothing of Windows for a Linux-only apimodel", () => {
    const { cluster, notes } = imported({ agentPoolProfiles: [linuxPool] });
    assert.deepEqual(Object.keys(cluster.pools), ["lin"]);
    assert.doesNotMatch(JSON.stringify({ cluster, notes }), /windows/i);
  });
});
