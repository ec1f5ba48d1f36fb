import assert from "node:assert/strict";
import { awaitApi } from "../../src/lifecycle/gate";
import { awaitNodes, completeCluster, hasExpiryMoved } from "../../src/lifecycle/readiness";
import { TestCluster } from "./support";

describe("the Gate", () => {
  it("opens once the first master has founded the cluster", async () => {
    const cluster = new TestCluster();
    const { node, token } = cluster.member("master-0");
    cluster.after(200, () => cluster.start(node, token));
    await awaitApi(cluster.context, cluster.access, 300);
    assert.deepEqual(cluster.founders, ["demo-master-0"]);
  });

  it("tells an API that it cannot reach from a `kubeadm init` that has not finished", async () => {
    const cluster = new TestCluster();
    const open = () => awaitApi(cluster.context, cluster.access, 10);
    await assert.rejects(open(), /Cannot reach .* check the allow-list and the route/);
    cluster.api.serve(cluster.objects);
    await assert.rejects(open(), /kubeadm init has not finished/);
  });
});

describe("Readiness", () => {
  let cluster;
  const inputsOf = (names, more = {}) => {
    const machines = Object.fromEntries(names.map((name) => [`demo-${name}`, "id"]));
    return { access: cluster.access, machines, hasCni: true, seconds: 60, ...more };
  };
  const expires = (name, date) =>
    cluster.patchNode(name, { metadata: { annotations: { "hybrid-k8s/certificates-expire": date } } });
  beforeEach(async () => (cluster = await TestCluster.of(["master-0", "master-1"])));

  it("names a node that is never Ready, with the kubelet's reason, and does not mark the cluster completed", async () => {
    await cluster.setFaults({ neverReady: { "demo-master-1": "PLEG is not healthy" } });
    const inputs = inputsOf(["master-0", "master-1"]);
    await assert.rejects(
      completeCluster(cluster.context, inputs),
      /Ready\. demo-master-1 is not Ready: PLEG is not healthy\. Run/,
    );
    assert.ok(!cluster.namesOf("configmaps").includes("completed"));
    cluster.after(30, () => cluster.setFaults());
    await completeCluster(cluster.context, inputs);
    assert.ok(cluster.namesOf("configmaps").includes("completed"));
  });

  it("names ten missing nodes, and counts the rest", async () => {
    const names = Array.from({ length: 13 }, (_, index) => `lin-${index}`);
    await assert.rejects(
      awaitNodes(cluster.context, inputsOf(names)),
      /demo-lin-9 is not Ready: it is not in the cluster\.\nNor are 3 more/,
    );
  });

  it("ignores other components' nodes, and a missing CNI only if the user brings one", async () => {
    await cluster.setFaults({
      neverReady: { "demo-master-0": "cni plugin not initialized", "demo-master-1": "Down." },
    });
    await awaitNodes(cluster.context, inputsOf(["master-0"], { hasCni: false }));
    await assert.rejects(awaitNodes(cluster.context, inputsOf(["master-0"])), /cni plugin/);
  });

  it("gives the day on which the first certificate expires, and notices a renewal", async () => {
    expires("master-0", "2027-09-01T00:00:00Z");
    expires("master-1", "2027-03-04T23:00:00Z");
    assert.equal(await completeCluster(cluster.context, inputsOf([])), "2027-03-04");
    const hasMoved = () => hasExpiryMoved(cluster.context, cluster.access, "2027-03-04");
    assert.equal(await hasMoved(), false);
    expires("master-1", "2028-03-04T23:00:00Z");
    assert.equal(await hasMoved(), true);
    await cluster.setFaults({ unreachable: true });
    assert.equal(await hasMoved(), false);
  });
});
