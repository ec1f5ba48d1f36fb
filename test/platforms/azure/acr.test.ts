import assert from "node:assert/strict";
import { parse } from "yaml";
import { placeholderFacts } from "../../../src/bootstrap";
import { settingsFiles } from "../../helpers/node-files";
import { checkNodePool } from "../../../src/bootstrap/check-cluster";
import { azure as azurePlatform } from "../../../src/platforms/azure";
import { azureCluster, azureNodePool, errorsOf, patched, planOf, warningsOf } from "../../helpers/clusters";
import { checksums, configOf, nodeOf, providers, registry, withAcr } from "./acr-support";

const errorsWith = (patch) => errorsOf(azureCluster(patched(withAcr, patch)));

describe("pulling from Azure Container Registry", () => {
  it("leads each kubelet from its flags to its role's identity, in a file that travels with the accounts", () => {
    const pullIdentity = { tenantId: "tenant", ids: { controlPlane: "masters", agent: "agents" } };
    for (const [pool, identity] of Object.entries({ controlPlane: "masters", lin: "agents", win: "agents" })) {
      const node = nodeOf(pool);
      const [{ args }] = parse(configOf(node)).providers;
      const files = settingsFiles(node, { facts: placeholderFacts, accounts: { pullIdentity } });
      const { content, secret } = files.find((file) => file.path === args[0]);
      assert.equal(secret, true);
      assert.deepEqual(JSON.parse(content), {
        cloud: "AzurePublicCloud",
        tenantId: "tenant",
        useManagedIdentityExtension: true,
        userAssignedIdentityID: identity,
      });
      assert.equal(node.downloads.at(-1).sha256, checksums[`${node.os}/acr-credential-provider`]);
    }
  });

  it("gives the kubelets nothing without a registry, or when it is turned off", () => {
    for (const patch of [{}, patched(withAcr, { azure: { acrCredentialProvider: false } })]) {
      assert.doesNotMatch(JSON.stringify(planOf(patch)), /credential-provider/);
    }
  });

  it("asks for the digest of each system in use, and says how to get it", () => {
    const errors = errorsOf(azureCluster({ azure: withAcr.azure, pools: { win: null } }));
    assert.equal(errors.length, 1);
    assert.match(errors[0], /^checksums.linux\/acr-credential-provider: .*provider-linux-amd64 \| sha256sum/);
  });

  it("refuses a host for an id, a registry named twice, and another provider's flags", () => {
    const ids = (containerRegistryIds) => errorsWith({ azure: { containerRegistryIds } }).join();
    assert.match(ids({ apps: "apps.azurecr.io" }), /^azure.containerRegistryIds.apps: .*resource id/);
    assert.match(ids({ again: registry.toUpperCase() }), /^azure.containerRegistryIds.again: apps is the same/);
    const flags = { "image-credential-provider-config": "/a", "image-credential-provider-bin-dir": "/b" };
    const own = { pools: { lin: { kubelet: { flags } } } };
    assert.match(errorsWith(own)[0], /set azure.acrCredentialProvider to false/);
    assert.deepEqual(errorsOf(azureCluster(own)), []);
  });

  it("warns that the identity does not open a mirror", () => {
    const mirror = { images: "apps.azurecr.io/k8s" };
    assert.match(warningsOf(azureCluster({ ...withAcr, mirror })).join(), /^mirror.images: .*managed identity/);
  });

  it("works in a node pool that has an identity", () => {
    const check = (azure) =>
      checkNodePool(azureNodePool({ checksums, azure: { acrCredentialProvider: true, ...azure } }), azurePlatform);
    assert.throws(() => check({}), /azure.agentIdentityId\n.*needs an identity/);
    const { plan } = check({ agentIdentityId: `${providers}/Microsoft.ManagedIdentity/userAssignedIdentities/a` });
    assert.equal(configOf(plan.nodes[0]), configOf(nodeOf("win")));
  });
});
