import assert from "node:assert/strict";
import { errorsOf } from "../helpers/clusters";
import { diskEncryptionSetId, identityId, subnetId } from "../platforms/azure/machine-options-support";
import { imported, linuxPool, notesOn, windowsPool, withConfig } from "./support";

const apps = subnetId.replace(/nodes$/, "apps");

describe("importing machine options", () => {
  it("carries over each that has a home", () => {
    const own = { encryptionAtHost: true, diskEncryptionSetID: diskEncryptionSetId, vnetSubnetId: apps };
    const { cluster } = withConfig(
      { useManagedIdentity: true, userAssignedID: identityId("logs") },
      {
        masterProfile: { vnetSubnetId: subnetId, encryptionAtHost: true },
        windowsProfile: { enableAHUB: true },
        agentPoolProfiles: [
          { ...linuxPool, ...own, storageProfile: "Ephemeral", acceleratedNetworkingEnabled: true },
          { ...windowsPool, vnetSubnetId: subnetId.toUpperCase(), acceleratedNetworkingEnabledWindows: true },
        ],
      },
    );
    const identityIds = [identityId("logs")];
    assert.deepEqual(errorsOf(cluster), []);
    assert.deepEqual([cluster.controlPlane.encryptionAtHost, cluster.controlPlane.identityIds], [true, identityIds]);
    assert.deepEqual(cluster.pools, {
      lin: {
        os: "linux",
        count: 1,
        vmSize: "Standard_D2s_v3",
        encryptionAtHost: true,
        identityIds,
        diskEncryptionSetId,
        ephemeralOsDisk: true,
        acceleratedNetworking: true,
        subnetName: "apps",
      },
      win: {
        os: "windows",
        count: 2,
        vmSize: "Standard_D4s_v3",
        taints: [],
        identityIds,
        hybridBenefit: true,
        acceleratedNetworking: true,
      },
    });
  });

  it("gives the pools the subnet that masters in a scale set named for them", () => {
    const { pools } = imported({ masterProfile: { vnetSubnetId: subnetId, agentVnetSubnetId: apps } }).cluster;
    assert.deepEqual(
      Object.values(pools).map(({ subnetName }) => subnetName),
      ["apps", "apps"],
    );
  });

  it("leaves out, with a note at its place, what the new cluster cannot have", () => {
    const result = withConfig(
      { userAssignedID: "made-by-aks-engine" },
      {
        masterProfile: { vnetSubnetId: subnetId },
        agentPoolProfiles: [
          {
            ...linuxPool,
            vmSize: "Standard_B2s",
            acceleratedNetworkingEnabled: true,
            vnetSubnetId: apps.replace("virtualNetworks/corp", "virtualNetworks/other"),
          },
          { ...windowsPool, scaleSetPriority: "Spot", storageProfile: "Ephemeral", acceleratedNetworkingEnabled: true },
        ],
      },
    );
    assert.doesNotMatch(JSON.stringify(result.cluster), /identityIds|subnetName|accelerated|ephemeral/);
    assert.match(notesOn(result, "userAssignedID"), /whole id in identityIds/);
    assert.match(notesOn(result, "vnetSubnetId"), /must be in the virtual network/);
    assert.match(notesOn(result, "storageProfile"), /ephemeralOsDisk is left out.*spot/);
    assert.match(notesOn(result, "acceleratedNetworkingEnabled"), /B2s does not support.*not for this pool's system/s);
  });
});
