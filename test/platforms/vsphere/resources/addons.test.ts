import * as pulumi from "@pulumi/pulumi";
import fc from "fast-check";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { BlockList } from "node:net";
import { rootCertificates } from "node:tls";
import { parse } from "yaml";
import { calicoCharts } from "../../../../src/addons/calico";
import { createVSphereAddons } from "../../../../src/platforms/vsphere/resources/addons";
import { cloudControllerFiles, diskCsiFiles } from "../../../../src/platforms/vsphere/resources/driver-config";
import { addonContext, loneMaster, ofKind, one, registerAddons, taints, tolerates } from "../../../addons/support";
import { errorsOf, seeded, vsphereCluster } from "../../../helpers/clusters";

const contextOf = (patch = {}) => addonContext(patch, vsphereCluster);
const addons = (patch = {}) => registerAddons((opts) => createVSphereAddons("east", contextOf(patch), opts));

const withServices = { vsphere: { loadBalancerAddresses: ["192.0.2.101-192.0.2.120", "192.0.2.200"] } };
const categories = { regionCategory: "k8s-region", zoneCategory: "k8s-zone" };

const workloadsOf = (resources) => [...ofKind(resources, "Deployment"), ...ofKind(resources, "DaemonSet")];
const podOf = (resources, kind, name) => one(resources, kind, name).inputs.spec.template.spec;
const secretOf = (resources, name) => one(resources, "Secret", name).inputs.stringData.value;
const providerConfig = (resources) => parse(one(resources, "ConfigMap", "cloud-config").inputs.data["vsphere.conf"]);

/** The driver's parser follows Git's syntax, so Git reads the file for us. */
function readIni(input) {
  const entries = execFileSync("git", ["config", "--file=-", "--list", "--null"], { input, encoding: "utf8" });
  return Object.fromEntries(entries.split("\0").map((entry) => entry.split("\n")));
}

const driverConfig = (resources) => readIni(secretOf(resources, "vsphere-config-secret")["csi-vsphere.conf"]);
const vcenter = "virtualcenter.vcenter.example.test";

describe("vSphere's add-ons", () => {
  it("are all named after the cluster, use its provider, go with it and are given back", async () => {
    let returned;
    const resources = await registerAddons((opts) => {
      returned = createVSphereAddons("east", contextOf(withServices), opts);
    });
    assert.equal(new Set(resources.map(({ type, name }) => type + name)).size, returned.length);
    for (const { name, parent, provider, deletedWith } of resources) {
      assert.match(name, /^east-/);
      assert.deepEqual([parent, provider, deletedWith], ["cluster", "api", "master"]);
    }
  });

  it("can each be left out, with their credentials", async () => {
    const off = { enabled: false };
    assert.deepEqual(await addons({ addons: { cloudController: off, diskCsi: off } }), []);
    const kinds = (await addons({ addons: { diskCsi: off } })).map(({ type }) => type.split(":").at(-1));
    assert.deepEqual(kinds.sort(), ["ConfigMap", "Release", "Secret"]);
  });

  it("wait for no pod, name their system, and run on a lone master with a user's taint", async () => {
    const resources = await addons({ ...loneMaster, ...withServices });
    assert.equal(workloadsOf(resources).length, 5);
    for (const { name, inputs } of workloadsOf(resources)) {
      const { nodeSelector, tolerations } = inputs.spec.template.spec;
      const os = name.endsWith("-windows") ? "windows" : "linux";
      assert.equal(inputs.metadata.annotations["pulumi.com/skipAwait"], "true", name);
      assert.equal(nodeSelector["kubernetes.io/os"], os, name);
      const needed = os === "windows" ? [taints.windows] : [taints.controlPlane, taints.custom];
      for (const taint of needed) assert.ok(tolerates(tolerations, taint), `${name} ${taint.key}`);
    }
  });

  it("start the cloud provider on a master that is neither ready nor initialised", async () => {
    const { skipAwait, values } = one(await addons(loneMaster), "Release").inputs;
    assert.equal(skipAwait, true);
    for (const taint of [taints.controlPlane, taints.custom, taints.notReady, taints.uninitialized]) {
      assert.ok(tolerates(values.daemonset.tolerations, taint), taint.key);
    }
  });

  it("keep the drivers' account secret, and the other account out of the cluster", async () => {
    const driverAccount = { username: pulumi.output("corp\\drivers"), password: Promise.resolve('Zq7\\c"1#x') };
    const resources = await addons({ vsphere: { password: "Creator7", driverAccount } });
    assert.deepEqual(secretOf(resources, "vsphere-cloud-secret"), {
      server_0: "vcenter.example.test",
      username_0: "corp\\drivers",
      password_0: 'Zq7\\c"1#x',
    });
    const config = driverConfig(resources);
    assert.deepEqual([config[`${vcenter}.user`], config[`${vcenter}.password`]], ["corp\\drivers", 'Zq7\\c"1#x']);
    assert.doesNotMatch(JSON.stringify(resources), /Creator7|svc@/);
    const inTheClear = JSON.stringify(resources, (_, value) => (pulumi.runtime.isRpcSecret(value) ? null : value));
    assert.doesNotMatch(inTheClear, /Zq7/);
  });

  it("write any password so that it is read back whole", () => {
    const { spec } = contextOf();
    const passwords = fc.string({ unit: fc.constantFrom(..."\\\"#; n$&é'[="), minLength: 1 });
    const isIntact = (password) =>
      readIni(diskCsiFiles(spec, { username: "a@b", password })["csi-vsphere.conf"])[`${vcenter}.password`] ===
      password;
    fc.assert(fc.property(passwords, isIntact), seeded);
  });

  it("verify vCenter unless told not to", async () => {
    const trustOf = async (vsphere) => {
      const resources = await addons({ vsphere: { thumbprint: null, ...vsphere } });
      const [{ global }, driver] = [providerConfig(resources), driverConfig(resources)];
      return [global.insecureFlag, driver["global.insecure-flag"], global.thumbprint, driver["global.thumbprint"]];
    };
    const thumbprint = Array(20).fill("0F").join(":");
    assert.deepEqual(await trustOf({}), [false, "false", undefined, undefined]);
    assert.deepEqual(await trustOf({ thumbprint: "0f".repeat(20) }), [false, "false", thumbprint, thumbprint]);
    assert.deepEqual(await trustOf({ insecure: true }), [true, "true", undefined, undefined]);
  });

  it("mount the authority where each driver's file says it is", async () => {
    const [caCertificate] = rootCertificates;
    const resources = await addons({ vsphere: { thumbprint: null, caCertificate } });
    const fileAt = (path, folder, files) => files[path.replace(`${folder}/`, "")].trim();

    const { dir } = one(resources, "Release").inputs.values.daemonset.cmdline.cloudConfig;
    const { data } = one(resources, "ConfigMap", "cloud-config").inputs;
    assert.equal(fileAt(providerConfig(resources).global.caFile, dir, data), caCertificate);

    const { containers, volumes } = podOf(resources, "Deployment", "vsphere-csi-controller");
    const volume = volumes.find(({ secret }) => secret);
    const mounts = containers.flatMap(({ volumeMounts }) => volumeMounts.filter(({ name }) => name === volume.name));
    assert.equal(mounts.length, 2);
    for (const { mountPath } of mounts) {
      const files = secretOf(resources, volume.secret.secretName);
      assert.equal(fileAt(driverConfig(resources)["global.ca-file"], mountPath, files), caCertificate);
    }
  });

  it("keep exactly the floating addresses of the node range, and all pods', from being a node's", () => {
    const host = fc.integer({ min: 60, max: 254 });
    const excludesExactly = (a, b) => {
      const [first, last] = [Math.min(a, b), Math.max(a, b)];
      const { spec } = contextOf({ vsphere: { loadBalancerAddresses: [`192.0.2.${first}-192.0.2.${last}`] } });
      const { nodes } = parse(cloudControllerFiles(spec, { name: "s", namespace: "n" })["vsphere.conf"]);
      assert.equal(nodes.excludeExternalNetworkSubnetCidr, nodes.excludeInternalNetworkSubnetCidr);
      const excluded = new BlockList();
      for (const [base, bits] of nodes.excludeInternalNetworkSubnetCidr.split(",").map((cidr) => cidr.split("/"))) {
        excluded.addSubnet(base, Number(bits));
      }
      assert.ok(excluded.check("10.244.3.1"));
      for (let n = 0; n < 256; n++) assert.equal(excluded.check(`192.0.2.${n}`), n === 5 || (first <= n && n <= last));
    };
    fc.assert(fc.property(host, host, excludesExactly), { ...seeded, numRuns: 25 });
  });

  it("ask for zone tags only when the categories are named", async () => {
    const topologyOf = (resources) => [
      providerConfig(resources).labels,
      driverConfig(resources)["labels.topology-categories"],
      JSON.stringify(podOf(resources, "Deployment", "vsphere-csi-controller")).includes("Topology=true"),
    ];
    assert.deepEqual(topologyOf(await addons()), [undefined, undefined, false]);
    assert.deepEqual(topologyOf(await addons({ vsphere: categories })), [
      { region: "k8s-region", zone: "k8s-zone" },
      "k8s-region,k8s-zone",
      true,
    ]);
  });

  it("run no more disk controllers than there are masters, and update them with no spare master", async () => {
    for (const [count, expected] of [
      [1, 1],
      [3, 3],
      [5, 3],
    ]) {
      const { replicas, strategy } = one(await addons({ controlPlane: { count } }), "Deployment").inputs.spec;
      assert.deepEqual([replicas, strategy.rollingUpdate.maxSurge], [expected, 0]);
    }
  });

  it("use csi-proxy's pipes only with a driver from before 3.5", async () => {
    const windowsOf = async (version) => {
      const resources = await addons({ addons: { diskCsi: { version } }, csiProxy: { enabled: true } });
      const { securityContext, volumes } = podOf(resources, "DaemonSet", "vsphere-csi-node-windows");
      const piped = volumes.some(({ hostPath }) => hostPath.path === String.raw`\\.\pipe\csi-proxy-disk-v1`);
      return [securityContext?.windowsOptions.hostProcess, piped];
    };
    assert.deepEqual(await windowsOf("v3.4.0"), [undefined, true]);
    assert.deepEqual(await windowsOf("3.5.0"), [true, false]);
  });

  it("hand Services their addresses as ranges, and leave the API's address to the static pod", async () => {
    const resources = await addons(withServices);
    assert.deepEqual(one(resources, "ConfigMap", "kubevip").inputs.data, {
      "range-global": "192.0.2.101-192.0.2.120,192.0.2.200-192.0.2.200",
    });
    const names = podOf(resources, "DaemonSet", "kube-vip-services").containers[0].env.map(({ name }) => name);
    assert.deepEqual([names.includes("svc_enable"), names.includes("cp_enable")], [true, false]);
    assert.doesNotMatch(JSON.stringify(await addons()), /kube-vip/);
  });

  it("tell Calico of vmxnet3 and of floating addresses, on vSphere only", () => {
    const settingsOf = (context) => {
      const { defaultFelixConfiguration, installation } = calicoCharts(context).operator.values;
      return [defaultFelixConfiguration, installation.calicoNetwork.nodeAddressAutodetectionV4];
    };
    assert.deepEqual(settingsOf(contextOf()), [
      { enabled: true, featureDetectOverride: "ChecksumOffloadBroken=true" },
      { kubernetes: "NodeInternalIP" },
    ]);
    assert.deepEqual(settingsOf(addonContext()), [undefined, undefined]);
  });
});

describe("what vSphere's drivers cannot take", () => {
  const diskCsi = (fields) => ({ addons: { diskCsi: fields } });
  const refusals = {
    "vsphere.username": { vsphere: { username: "root" } },
    "vsphere.driverAccount.username": { vsphere: { driverAccount: { username: "a b@corp", password: "x" } } },
    "vsphere.datacenter": { vsphere: { datacenter: "Paris, west" } },
    "addons.diskCsi.values": diskCsi({ values: { replicas: 1 } }),
    "addons.diskCsi.version": { ...diskCsi({ version: "3.3.1" }), csiProxy: { enabled: true } },
    "csiProxy.enabled": diskCsi({ version: "3.4.0" }),
  };
  for (const [path, patch] of Object.entries(refusals)) {
    it(`is refused at ${path}`, () => {
      const paths = errorsOf(vsphereCluster(patch)).map((error) => error.split(":")[0]);
      assert.deepEqual(paths, [path]);
    });
  }

  it("is accepted where no driver meets it", () => {
    for (const patch of [
      { vsphere: { username: "root" }, ...diskCsi({ enabled: false }) },
      { vsphere: { username: "root", driverAccount: { username: "corp\\k8s", password: "x" } } },
      { pools: { win: null }, ...diskCsi({ version: "3.4.0" }) },
    ]) {
      assert.deepEqual(errorsOf(vsphereCluster(patch)), []);
    }
  });
});
