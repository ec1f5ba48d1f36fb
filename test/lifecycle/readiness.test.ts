import assert from "node:assert/strict";
import { jobNameOf } from "../../src/kube/jobs";
import { awaitApi } from "../../src/lifecycle/gate";
import { complete, mustWaitAgain, nextExpiry } from "../../src/lifecycle/readiness";
import { TestCluster } from "./support";

describe("the Gate", () => {
  it("opens once the first master has founded the cluster", async () => {
    const cluster = new TestCluster();
    const { node, token } = cluster.member("master-0");
    cluster.after(200, () => cluster.start(node, token));
    await awaitApi(cluster.context, cluster.access, 300);
    assert.deepEqual(cluster.founders, ["demo-master-0"]);
  });

  it("outlasts the 403 that the administrator gets until `kubeadm init` has given it its rights", async () => {
    const cluster = await TestCluster.of(["master-0"]);
    cluster.api.intercept = () => (cluster.clock.elapsedSeconds() < 200 ? 403 : undefined);
    await awaitApi(cluster.context, cluster.access, 300);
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

  it("names a node that is never Ready, with the kubelet's reason, and waits for one that is late", async () => {
    await cluster.setFaults({ neverReady: { "demo-master-1": "PLEG is not healthy" } });
    const inputs = inputsOf(["master-0", "master-1"]);
    await assert.rejects(
      complete(cluster.context, inputs),
      /Ready\. demo-master-1 is not Ready: PLEG is not healthy\. Run/,
    );
    cluster.after(30, () => cluster.setFaults());
    await complete(cluster.context, inputs);
  });

  it("names ten missing nodes, and counts the rest", async () => {
    const names = Array.from({ length: 13 }, (_, index) => `lin-${index}`);
    await assert.rejects(
      complete(cluster.context, inputsOf(names)),
      /demo-lin-9 is not Ready: it is not in the cluster\.\n3 more nodes are not Ready/,
    );
  });

  it("ignores other components' nodes, and a missing CNI only if the user brings one", async () => {
    await cluster.setFaults({
      neverReady: { "demo-master-0": "cni plugin not initialized", "demo-master-1": "Down." },
    });
    await complete(cluster.context, inputsOf(["master-0"], { hasCni: false }));
    await assert.rejects(complete(cluster.context, inputsOf(["master-0"])), /cni plugin/);
  });

  it("gives the day on which the first certificate expires", async () => {
    expires("master-0", "2027-09-01T00:00:00Z");
    expires("master-1", "2027-03-04T23:00:00Z");
    assert.equal(nextExpiry(await complete(cluster.context, inputsOf([])), cluster.access), "2027-03-04");
  });

  const waitsAgain = (run = {}) => {
    const inputs = inputsOf(["master-0", "master-1"]);
    return mustWaitAgain(cluster.nextRun({}, run), inputs, inputs);
  };

  it("waits again, though nothing was edited, when a node is not Ready", async () => {
    assert.equal(await waitsAgain(), false);
    await cluster.setFaults({ neverReady: { "demo-master-1": "PLEG is not healthy" } });
    assert.equal(await waitsAgain(), true);
  });

  it("waits again when the cluster does not answer, but not in a preview", async () => {
    await cluster.setFaults({ unreachable: true });
    assert.deepEqual([await waitsAgain(), await waitsAgain({ isPreview: true })], [true, false]);
  });

  it("deletes the Job and Secret that a killed run left, but not a task that somebody runs by hand", async () => {
    const edit = { kubelet: { config: { maxPods: 50 } } };
    await cluster.killed(
      ({ path }) => path.includes("/pods?"),
      () => cluster.change("master-1", edit),
    );
    cluster.nextRun();
    await cluster.up("master-1");
    const secret = jobNameOf("logs", "demo-master-0");
    cluster.objects.put({ resource: "secrets", namespace: "hybrid-k8s", name: secret }, {});
    assert.match(cluster.leftovers.join(" "), /^(check-etcd-\w+) \1 logs-\w+$/);
    assert.equal(await waitsAgain(), true);
    await complete(cluster.context, inputsOf(["master-0", "master-1"]));
    assert.deepEqual([cluster.leftovers, await waitsAgain()], [[secret], false]);
  });
});

describe("Readiness, with a CNI of the user's own", () => {
  it("still waits for the cloud controller to initialise a node that is Ready", async () => {
    const cluster = await TestCluster.of(["master-0"]);
    const taints = [{ key: "node.cloudprovider.kubernetes.io/uninitialized", effect: "NoSchedule" }];
    cluster.patchNode("master-0", { spec: { taints } });
    const inputs = {
      access: cluster.access,
      machines: { "demo-master-0": "a" },
      settings: "",
      hasCni: false,
      seconds: 5,
    };
    await assert.rejects(complete(cluster.context, inputs), /the cloud controller has not initialised it/);
  });
});
