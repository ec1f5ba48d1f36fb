import assert from "node:assert/strict";
import { mergePatch } from "../../rig/cluster/objects";
import { drain, uncordon } from "../../src/kube/drain";
import { emptyCluster } from "./support";

const budget = { status: 429, message: "Cannot evict pod as it would violate the pod's disruption budget." };

describe("a drain", () => {
  let api, store, server, clock, namesOf, after;
  const address = { resource: "nodes", name: "a" };
  const patchNode = (patch) => store.put(address, mergePatch(store.find(address), patch));
  const isCordoned = () => store.get(address).spec?.unschedulable === true;
  const pod = (name, patch = {}, namespace = "default") =>
    store.put({ resource: "pods", namespace, name }, mergePatch({ spec: { nodeName: "a" } }, patch));
  const evictions = () =>
    server.calls.filter(({ path }) => path.endsWith("/eviction")).map(({ body }) => body.metadata.name);
  const onEviction = (answer) => (server.intercept = ({ path }) => (path.endsWith("/eviction") ? answer() : undefined));
  const run = (detach = false) => drain(api, "a", 300, { detach });

  beforeEach(() => {
    ({ api, store, server, clock, namesOf, after } = emptyCluster());
    patchNode({ status: { conditions: [{ type: "Ready", status: "True" }] } });
  });

  it("cordons the node before it evicts, and `uncordon` leaves no trace", async () => {
    pod("web");
    onEviction(() => assert.ok(isCordoned()));
    await run();
    assert.deepEqual([namesOf("pods"), isCordoned()], [[], true]);
    await uncordon(api, "a");
    assert.deepEqual([isCordoned(), store.get(address).metadata.annotations], [false, {}]);
  });

  it("evicts no DaemonSet's, static, finished or task's pod, nor another node's", async () => {
    store.put({ resource: "namespaces", name: "hybrid-k8s" }, {});
    for (const kind of ["DaemonSet", "Node", "ReplicaSet"]) pod(kind, { metadata: { ownerReferences: [{ kind }] } });
    for (const phase of ["Succeeded", "Failed", "Pending"]) pod(phase, { status: { phase } });
    pod("task", {}, "hybrid-k8s");
    pod("elsewhere", { spec: { nodeName: "b" } });
    await run();
    assert.deepEqual(evictions(), ["ReplicaSet", "Pending"]);
  });

  it("keeps an administrator's cordon", async () => {
    patchNode({ spec: { unschedulable: true } });
    await run();
    await uncordon(api, "a");
    assert.ok(isCordoned());
  });

  it("waits for a disruption budget to let a pod go", async () => {
    pod("database");
    onEviction(() => (clock.elapsedSeconds() < 200 ? budget : undefined));
    await run();
    assert.deepEqual(namesOf("pods"), []);
  });

  it("times out with the name of a pod that its budget holds, and does not delete it", async () => {
    pod("database");
    onEviction(() => budget);
    await assert.rejects(
      run(),
      /after 300 s.* A disruption budget does not let the pod default\/database go.*timeouts\.drainSeconds/,
    );
    assert.deepEqual(namesOf("pods"), ["database"]);
  });

  it("gives the server's reason for any other refusal", async () => {
    pod("web");
    onEviction(() => 500);
    await assert.rejects(run(), /The pod default\/web cannot be evicted: .* with 500/);
  });

  it("does not blame a budget for throttling, and keeps to the server's Retry-After", async () => {
    pod("web");
    onEviction(() => ({ status: 429, message: "Too many requests.", retryAfter: "120" }));
    await assert.rejects(run(), /The pod default\/web cannot be evicted: .* Too many requests/);
    assert.equal(evictions().length, 3);
  });

  it("fails at once when evictions are forbidden", async () => {
    pod("web");
    onEviction(() => 403);
    await assert.rejects(run(), /The pod default\/web cannot be evicted: .* with 403/);
    assert.deepEqual(evictions(), ["web"]);
  });

  it("waits for the pods of a namespace that is being deleted, though it forbids evictions", async () => {
    pod("web");
    const message = "unable to create new content in namespace default because it is being terminated";
    onEviction(() => ({ status: 403, message }));
    after(20, () => store.delete({ resource: "pods", namespace: "default", name: "web" }));
    await run();
    assert.ok(clock.elapsedSeconds() >= 20);
  });

  it("waits for a pod that is ending, without evicting it again", async () => {
    pod("slow", { metadata: { deletionTimestamp: "2027-01-01T00:00:30Z" } });
    await assert.rejects(run(), /The pod default\/slow has not ended/);
    assert.deepEqual(evictions(), []);
  });

  it("does not chase a pod that comes back despite the cordon", async () => {
    pod("first");
    onEviction(() => void pod("second"));
    await run();
    assert.deepEqual(namesOf("pods"), ["second"]);
  });

  it("ends when the node's kubelet stops reporting, since its pods never will", async () => {
    pod("slow", { metadata: { deletionTimestamp: "2027-01-01T00:00:30Z" } });
    after(40, () => patchNode({ status: { conditions: [{ type: "Ready", status: "Unknown" }] } }));
    await run();
    assert.ok(clock.elapsedSeconds() >= 40 && clock.elapsedSeconds() < 44);
  });

  it("has nothing to do for a Node that is gone", async () => {
    store.delete(address);
    await run(true);
    assert.deepEqual(namesOf("nodes"), []);
  });

  it("waits for a volume to detach, but only when asked to", async () => {
    patchNode({ status: { volumesAttached: [{ name: "disk-1" }] } });
    await run();
    await assert.rejects(run(true), /The volume disk-1 is still attached/);
    after(20, () => patchNode({ status: { volumesAttached: [] } }));
    await run(true);
  });
});
