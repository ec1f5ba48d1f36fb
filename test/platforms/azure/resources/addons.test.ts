import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { createAzureAddons } from "../../../../src/platforms/azure/resources/addons";
import { supportedMinors } from "../../../../src/kubelet";
import { addonContext, loneMaster, ofKind, one, registerAddons, taints, tolerates } from "../../../addons/support";

const cloud = () => ({
  cloud: "AzurePublicCloud",
  tenantId: "tenant",
  subscriptionId: "subscription",
  resourceGroup: pulumi.output('group "one"'),
  location: "westeurope",
  vnetName: "vnet",
  vnetResourceGroup: "network-group",
  subnetName: "nodes",
  securityGroupName: "agents",
  identityClientId: pulumi.output("client"),
});

const addons = (patch = {}) => registerAddons((opts) => createAzureAddons("east", addonContext(patch), cloud(), opts));
const controllerOf = (resources) => one(resources, "Release", "cloud-provider-azure").inputs.values;
const diskOf = (resources) => one(resources, "Release", "azuredisk-csi-driver").inputs.values;

describe("Azure's add-ons", () => {
  it("are all named after the cluster, use its provider and go with it", async () => {
    const resources = await addons();
    assert.equal(resources.length, 4);
    for (const { name, parent, provider, deletedWith } of resources) {
      assert.match(name, /^east-/);
      assert.deepEqual([parent, provider, deletedWith], ["cluster", "api", "master"]);
    }
  });

  it("wait for their Secret and for no pod", async () => {
    const resources = await addons();
    const waits = ofKind(resources, "Release").map(({ inputs, dependsOn }) => [inputs.skipAwait, dependsOn]);
    assert.deepEqual(waits, Array(2).fill([true, [one(resources, "Secret").name]]));
  });

  it("read one Secret, which names the identity and keeps NICs out of Service pools", async () => {
    const resources = await addons();
    const { metadata, stringData } = one(resources, "Secret").inputs;
    const config = JSON.parse(stringData.value["cloud-config"]);
    assert.equal(config.securityGroupResourceGroup, 'group "one"');
    assert.equal(config.vnetResourceGroup, "network-group");
    assert.deepEqual([config.useManagedIdentityExtension, config.userAssignedIdentityID], [true, "client"]);
    assert.deepEqual([config.vmType, config.loadBalancerBackendPoolConfigurationType], ["standard", "nodeIP"]);

    const { cloudConfig, enableDynamicReloading, cloudConfigSecretName } =
      controllerOf(resources).cloudControllerManager;
    assert.deepEqual([cloudConfig, enableDynamicReloading, cloudConfigSecretName], ["", "true", metadata.name]);
    assert.equal(diskOf(resources).controller.cloudConfigSecretName, metadata.name);
  });

  it("leave pod ranges and routes to others", async () => {
    const { allocateNodeCidrs, configureCloudRoutes } = controllerOf(await addons()).cloudControllerManager;
    assert.deepEqual([allocateNodeCidrs, configureCloudRoutes], ["false", "false"]);
  });

  it("start the cloud controller on a new, tainted master, and move it off a dead one", async () => {
    const { tolerations, nodeSelector } = controllerOf(await addons(loneMaster)).cloudControllerManager;
    for (const taint of [taints.controlPlane, taints.custom, taints.notReady, taints.uninitialized]) {
      assert.ok(tolerates(tolerations, taint), taint.key);
    }
    assert.ok(!tolerates(tolerations, taints.unreachable));
    assert.deepEqual(nodeSelector, { "kubernetes.io/os": "linux", "node-role.kubernetes.io/control-plane": "" });
  });

  it("keep the disk controller on the masters, and put its plugin on tainted Windows nodes", async () => {
    const { controller, windows } = diskOf(await addons(loneMaster));
    assert.ok(controller.runOnControlPlane);
    assert.ok(
      tolerates(controller.tolerations, taints.controlPlane) && tolerates(controller.tolerations, taints.custom),
    );
    assert.ok(tolerates(windows.tolerations, taints.windows) && tolerates(windows.tolerations, taints.custom));
  });

  it("keep the disk plugin from running without its Secret, when it would register no zone", async () => {
    assert.equal(diskOf(await addons()).node.allowEmptyCloudConfig, false);
  });

  it("never need the same host port twice on a lone master", async () => {
    const resources = await addons(loneMaster);
    const { replicas, updateStrategy } = controllerOf(resources).cloudControllerManager;
    assert.deepEqual([replicas, updateStrategy.rollingUpdate.maxSurge], [1, 0]);
    assert.equal(diskOf(resources).controller.hostNetwork, false);
  });

  it("run a standby of each controller when there are several masters", async () => {
    const resources = await addons();
    assert.equal(controllerOf(resources).cloudControllerManager.replicas, 2);
    assert.equal(diskOf(resources).controller.replicas, 2);
  });

  it("never run a cloud controller newer than the cluster, or more than one minor older", async () => {
    const minorOf = (version) => Number(version.split(".")[1]);
    for (const minor of supportedMinors) {
      const values = controllerOf(await addons({ kubernetesVersion: `${minor}.0` }));
      assert.ok([0, 1].includes(minorOf(minor) - minorOf(values.cloudControllerManager.imageTag)), minor);
      assert.equal(values.cloudNodeManager.imageTag, values.cloudControllerManager.imageTag);
    }
  });

  it("make a default StorageClass that waits for a pod's zone", async () => {
    const { metadata, provisioner, volumeBindingMode } = one(await addons(), "StorageClass").inputs;
    assert.equal(metadata.annotations["storageclass.kubernetes.io/is-default-class"], "true");
    assert.deepEqual([provisioner, volumeBindingMode], ["disk.csi.azure.com", "WaitForFirstConsumer"]);
  });

  it("take the user's version and values", async () => {
    const diskCsi = { version: "1.33.5", values: { controller: { replicas: 3 } } };
    const { version, values } = one(await addons({ addons: { diskCsi } }), "Release", "azuredisk-csi-driver").inputs;
    assert.deepEqual([version, values.controller.replicas, values.controller.runOnControlPlane], ["1.33.5", 3, true]);
  });

  it("can each be turned off", async () => {
    const off = { enabled: false };
    const left = async (switches) =>
      (await addons({ addons: switches })).map(({ inputs }) => (inputs.metadata ?? inputs).name).sort();
    assert.deepEqual(await left({ diskCsi: off }), ["azure-cloud-provider", "cloud-provider-azure"]);
    assert.deepEqual(await left({ cloudController: off }), [
      "azure-cloud-provider",
      "azuredisk-csi-driver",
      "managed-csi",
    ]);
    assert.deepEqual(await left({ cloudController: off, diskCsi: off }), []);
  });
});
