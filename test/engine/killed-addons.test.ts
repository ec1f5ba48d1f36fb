import assert from "node:assert/strict";
import { kubernetesProvider } from "../../rig/providers/kubernetes";
import { azureCluster } from "../helpers/clusters";
import { slowInEngine } from "../helpers/quick";
import { errorsOf, readyNodes, succeeded, useDeployment } from "./support";

slowInEngine.describe("the real engine, after a run that was killed among the add-ons", function () {
  this.timeout(300_000);
  this.bail(true);
  const deployment = useDeployment(() =>
    azureCluster({
      controlPlane: { count: 1 },
      pools: { lin: { count: 1 }, win: null },
      addons: { cloudController: { enabled: false }, diskCsi: { enabled: false } },
    }),
  );
  const { cluster } = deployment;
  const { create } = kubernetesProvider;
  afterEach(() => (kubernetesProvider.create = create));

  it("finds an object and a release in the cluster that are not in its state", async () => {
    const { stack } = deployment;
    const unanswered = new Set(["kube-dns", "calico-crds"]);
    kubernetesProvider.create = async (target, inputs) => {
      const created = await create(target, inputs);
      if (!unanswered.delete(inputs.name ?? inputs.metadata.name)) return created;
      if (unanswered.size === 0) stack.kill();
      return new Promise(() => {});
    };
    await stack.up();
    kubernetesProvider.create = create;
    succeeded(await stack.run(["cancel", "--yes"]));
    succeeded(await stack.refresh("--clear-pending-creates"));
    const errors = errorsOf(await stack.up());
    assert.match(errors, /already exists|cannot re-use a name that is still in use/);
  });

  it("finishes by the steps of docs/addons.md", async () => {
    const { stack } = deployment;
    cluster.objects.delete({
      resource: "secrets",
      namespace: "tigera-operator",
      name: "sh.helm.release.v1.calico-crds.v1",
    });
    const environment = stack.environment();
    stack.environment = () => ({ ...environment, PULUMI_K8S_UPSERT_EXISTING_OBJECTS: "true" });
    succeeded(await stack.up());
    stack.environment = () => environment;
    assert.deepEqual(readyNodes(cluster), ["demo-lin-0", "demo-master-0"]);
  });

  it("then changes no add-on when the variable is gone", async () => {
    const { changes } = succeeded(await deployment.stack.up());
    assert.deepEqual(
      changes.filter(({ type }) => type.startsWith("kubernetes:")),
      [],
    );
  });
});
