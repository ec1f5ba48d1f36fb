import assert from "node:assert/strict";
import { checkClusterLedger } from "../../src/lifecycle/cluster-ledger";
import { checkPoolLedger, cleanUpPool, updatePoolLedger } from "../../src/lifecycle/pool-ledger";
import { linesOf, TestCluster } from "./support";

const assumptions = {
  podCidr: "10.244.0.0/16",
  serviceCidr: "10.96.0.0/12",
  dnsServiceIp: "10.96.0.10",
  clusterDomain: "cluster.local",
};

describe("a node pool's Ledger", () => {
  let cluster;
  const inputsOf = (patch = {}, nodes = { "lin-0": {} }) =>
    cluster.ledgerInputs(nodes, { assumptions, ...patch, access: { nodePool: "lin", ...patch.access } });
  const check = (stored, patch, nodes) => checkPoolLedger(cluster.context, stored, inputsOf(patch, nodes));

  beforeEach(async () => {
    cluster = new TestCluster();
    await checkClusterLedger(
      cluster.context,
      undefined,
      cluster.ledgerInputs({}, { fixed: { "azure.location": "westeurope" } }),
    );
    await cluster.add(cluster.member("master-0"));
    cluster.objects.put(
      { resource: "services", namespace: "kube-system", name: "kube-dns" },
      { spec: { clusterIP: "10.96.0.10" } },
    );
    cluster.nextRun();
  });

  it("accepts a pool that fits, and never lets it found a cluster", async () => {
    const { record, problems } = await check();
    assert.deepEqual([problems, record.founded, record.foundingRun], [[], true, ""]);
  });

  it("refuses all that does not fit at once, its platform's own rules included", async () => {
    cluster.patchNode("lin-0", { spec: {}, status: {} });
    const wrong = { ...assumptions, dnsServiceIp: "10.96.0.53", cloud: "azure", outsideSecurityGroup: true };
    const refusals = linesOf(await check(undefined, { kubernetesVersion: "1.32.1", assumptions: wrong }));
    assert.match(refusals, /^pool\.namePrefix: The cluster already has a node named demo-lin-0/m);
    assert.match(refusals, /kubernetesVersion: The cluster runs 1\.33\.4, and kubeadm lets demo-lin-0 join only/);
    assert.match(refusals, /network\.dnsServiceIp: The cluster has 10\.96\.0\.10/);
    assert.match(refusals, /cluster\.cloudController: No node/);
    assert.match(refusals, /azure\.applicationSecurityGroupId: /);
  });

  it("refuses to move to another cluster, or to change what a pool keeps for life", async () => {
    const { record } = await check(undefined, { fixed: { name: "lin" } });
    assert.match(
      linesOf(await check(record, { access: { caCertificate: "another" } })),
      /^cluster\.kubeconfig: .* nodes cannot move/,
    );
    assert.match(
      linesOf(await check(record, { fixed: { name: "new" } })),
      /^name: This cannot change once the pool exists\. Restore lin/,
    );
  });

  it("refuses a kubeconfig without rights, and a cluster that kubeadm did not build", async () => {
    cluster.api.intercept = () => 403;
    assert.match(
      linesOf(await check()),
      /^cluster\.kubeconfig: .* 403.* Give a kubeconfig of the cluster's administrator/,
    );
    cluster.api.intercept = ({ path }) => (path.endsWith("/kubeadm-config") ? 404 : undefined);
    assert.match(linesOf(await check()), /only a cluster that kubeadm built/);
  });

  it("previews without the cluster, but builds nothing until it answers and the pool fits", async () => {
    await cluster.setFaults({ unreachable: true });
    const { record, problems } = await check(undefined, { kubernetesVersion: "1.34.3" });
    assert.deepEqual(problems, []);
    await assert.rejects(
      updatePoolLedger(cluster.context, undefined, record),
      /after 30 s.* reach the server of cluster\.kubeconfig/,
    );
    await cluster.setFaults();
    await assert.rejects(
      updatePoolLedger(cluster.context, undefined, record),
      /A master runs 1\.33\.4, and no node may be ahead/,
    );
  });

  it("may follow an upgrade that its own program is about to make", async () => {
    await checkClusterLedger(cluster.context, undefined, cluster.ledgerInputs({}, { kubernetesVersion: "1.34.3" }));
    assert.equal(linesOf(await check(undefined, { kubernetesVersion: "1.34.3" })), "");
  });

  it("deletes the Leases and rights of a node that never joined, and ignores a cluster that is gone", async () => {
    const { record } = await check();
    await cluster.setFaults({ neverJoins: ["demo-lin-0"] });
    await assert.rejects(cluster.add(cluster.member("lin-0")));
    await cluster.takeOut("demo-lin-0", "lin");
    assert.ok(cluster.namesOf("roles").includes("setup-demo-lin-0"));
    await cleanUpPool(cluster.context, record);
    assert.deepEqual(
      [cluster.leftovers, cluster.namesOf("roles"), cluster.namesOf("rolebindings")],
      [[], ["report-setup"], ["report-setup"]],
    );
    await cluster.setFaults({ unreachable: true });
    await cleanUpPool(cluster.context, record);
  });
});
