import assert from "node:assert/strict";
import { checkNodePool } from "../../../../src/bootstrap/check-cluster";
import { azure } from "../../../../src/platforms/azure";
import { armProblems } from "../../../helpers/arm";
import { plannedAzureResources } from "../../../helpers/arm-plan";
import { azureCluster, azureNodePool, errorsOf } from "../../../helpers/clusters";
import { needsSharedData } from "../../../helpers/shared";

const guid = "0a0a0a0a-0000-4000-8000-000000000001";
const autoscale = { minCount: 0 };

describe("Azure's resources for the standby service", () => {
  const counts = (resources) =>
    ["UserAssignedIdentity", "RoleAssignment"].map((kind) => resources.filter((it) => it.kind === kind).length);
  const planOf = (patch) => plannedAzureResources(azureCluster(patch));

  it("are an identity, and a role for each VM of a pool that uses it, all as the schemas allow", async function () {
    needsSharedData.call(this);
    const pools = { lin: { count: 3, autoscale }, win: { repair: { enabled: false } } };
    const resources = await planOf({ pools });
    // Without the service there are two identities, and the masters have four roles.
    assert.deepEqual(counts(resources), [3, 7]);
    assert.deepEqual(
      // A deployment's schema is not among these. machine-options.test.ts checks that against the published one.
      resources.filter(({ kind }) => kind !== "Deployment").flatMap(({ kind, inputs }) => armProblems(kind, inputs)),
      [],
    );
  });

  it("are the identity alone, for a cluster that has the service for its node pools", async () => {
    assert.deepEqual(counts(await planOf({ addons: { standby: { enabled: true } } })), [3, 4]);
  });

  it("take a custom role by its GUID or its id, and not by its name", () => {
    const errors = (standbyRoleId) => errorsOf(azureCluster({ azure: { standbyRoleId } })).join();
    assert.equal(errors(guid), "");
    assert.equal(errors(`/subscriptions/${guid}/providers/Microsoft.Authorization/roleDefinitions/${guid}`), "");
    assert.match(errors("Standby"), /azure\.standbyRoleId: .*az role definition list/);
  });

  for (const pool of [{ autoscale }, { repair: { enabled: true } }]) {
    it(`need the service's principal in a node pool with ${Object.keys(pool).join()}`, () => {
      assert.throws(
        () => checkNodePool(azureNodePool({ pool }), azure),
        /azure\.standbyPrincipalId\n.*its standbyPrincipalId output/,
      );
      checkNodePool(azureNodePool({ pool, azure: { standbyPrincipalId: guid } }), azure);
    });
  }
});
