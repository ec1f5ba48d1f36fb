import assert from "node:assert/strict";
import { armProblems, kindsWithoutSchema, kindsWithSchema } from "../../../helpers/arm";
import { plannedAzureResources } from "../../../helpers/arm-plan";
import { azureCluster } from "../../../helpers/clusters";
import { needsSharedData } from "../../../helpers/shared";

const group = "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/shared";
const subnetId = `${group}/providers/Microsoft.Network/virtualNetworks/corp/subnets/nodes`;
const registryId = `${group}/providers/Microsoft.ContainerRegistry/registries/apps`;
const zones = ["1", "2", "3"];

const clusters = {
  "a public cluster with tags, a registry and administrators' ranges": {
    azure: { tags: { team: "web" }, adminAllowedCidrs: ["10.9.0.0/27"], containerRegistryIds: { apps: registryId } },
    checksums: { "linux/acr-credential-provider": "a".repeat(64), "windows/acr-credential-provider": "b".repeat(64) },
  },
  "a private cluster in zones": {
    azure: { apiAccess: "private", apiAllowedCidrs: null },
    controlPlane: { zones },
    pools: { lin: { zones }, win: { zones: ["2"], windowsVersion: "2025", osDiskSizeGb: 200 } },
  },
  "one master in the user's own group and subnet": {
    azure: { resourceGroupName: "mine", subnetId },
    controlPlane: { count: 1 },
  },
  "spot machines and images from galleries and the marketplace": {
    pools: {
      lin: { spot: true, image: { publisher: "kinvolk", offer: "flatcar", sku: "stable", purchasePlan: true } },
      win: {
        spot: true,
        spotMaxPrice: 0.25,
        image: { id: `${group}/providers/Microsoft.Compute/galleries/corp/images/windows/versions/1.0.0` },
      },
      pub: { os: "linux", count: 1, image: { id: "/CommunityGalleries/corp-1234/Images/ubuntu/Versions/latest" } },
      org: { os: "linux", count: 1, image: { id: "/SharedGalleries/corp-1234/Images/ubuntu/Versions/1.0.0" } },
    },
  },
};

describe("Azure's resource schemas", function () {
  this.timeout(120_000);
  before(needsSharedData);

  const plans = new Map();
  const planOf = (title) => {
    if (!plans.has(title)) plans.set(title, plannedAzureResources(azureCluster(clusters[title])));
    return plans.get(title);
  };

  for (const title of Object.keys(clusters)) {
    it(`accept every resource of ${title}`, async () => {
      const resources = await planOf(title);
      assert.ok(resources.some(({ kind }) => kind === "VirtualMachine"));
      assert.deepEqual(
        resources.flatMap(({ kind, inputs }) => armProblems(kind, inputs)),
        [],
      );
    });
  }

  it("accept AcrPull on the registry for both identities, defined in the registry's own subscription", async () => {
    const pulls = (await planOf(Object.keys(clusters)[0])).filter(({ inputs }) => inputs.scope === registryId);
    const acrPull = `/subscriptions/00000000-0000-4000-8000-000000000001/providers/Microsoft.Authorization/roleDefinitions/7f951dda-4ed3-4680-a7ca-43fe172d538d`;
    assert.deepEqual(
      pulls.map(({ inputs }) => inputs.roleDefinitionId),
      [acrPull, acrPull],
    );
  });

  it("cover every type of those clusters but the resource group", async () => {
    const resources = [];
    for (const title of Object.keys(clusters)) resources.push(...(await planOf(title)));
    assert.deepEqual(new Set(resources.map(({ kind }) => kind)), new Set([...kindsWithSchema, ...kindsWithoutSchema]));
  });

  it("refuse a misspelt key, a wrong value and a missing field, however deep", () => {
    const nic = (configuration) => ({ location: "westeurope", ipConfigurations: [{ name: "a", ...configuration }] });
    const problems = (configuration) => armProblems("NetworkInterface", nic(configuration)).join();
    assert.equal(problems({ privateIPAllocationMethod: "Static" }), "");
    assert.match(problems({ privateIpAllocationMethod: "Static" }), /additional.*privateIpAllocationMethod/);
    assert.match(problems({ privateIPAllocationMethod: "Fixed" }), /allowed values/);
    assert.match(armProblems("SecurityRule", { protocol: "Tcp" }).join(), /required property 'priority'/);
  });
});
