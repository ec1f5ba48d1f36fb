import assert from "node:assert/strict";
import { runJob, TaskUndone } from "../../src/kube/jobs";
import { emptyCluster } from "./support";

const task = { kind: "logs", command: ["run", "it"], data: { PASSWORD: "s3cret" } };
const ended = (phase, message) => ({ phase, containerStatuses: [{ state: { terminated: { message } } }] });

describe("a task's Job", () => {
  let api, store, server, namesOf, after;
  beforeEach(() => ({ api, store, server, namesOf, after } = emptyCluster()));

  const run = (os = "linux", read = false) => runJob(api, { name: "a", os, pauseImage: "pause:3.10" }, task, 60, read);
  const leftovers = () => ["jobs", "secrets", "pods"].flatMap(namesOf);
  const created = (resource) =>
    store.writes.findLast((write) => write.resource === resource && write.op !== "delete").object;

  /** Acts as the Job controller and the kubelet. */
  const podGets = (status, seconds = 5) =>
    after(seconds, () => {
      const { uid } = created("jobs").metadata;
      const metadata = { labels: { "batch.kubernetes.io/controller-uid": uid } };
      store.put({ resource: "pods", namespace: "hybrid-k8s", name: "task-pod" }, { metadata, status });
    });

  it("runs once on its node, whatever its taints, and leaves nothing behind", async () => {
    podGets(ended("Succeeded"));
    await run();
    const { backoffLimit, template } = created("jobs").spec;
    const { nodeName, tolerations, restartPolicy, hostPID, containers } = template.spec;
    assert.deepEqual([backoffLimit, restartPolicy, nodeName, tolerations], [0, "Never", "a", [{ operator: "Exists" }]]);
    assert.deepEqual([hostPID, containers[0].securityContext.privileged], [true, true]);
    assert.deepEqual([containers[0].image, containers[0].command], ["pause:3.10", ["run", "it"]]);
    assert.equal(created("namespaces").metadata.labels["pod-security.kubernetes.io/enforce"], "privileged");
    assert.deepEqual(leftovers(), []);
  });

  it("is a HostProcess pod on Windows, and has its data only through a Secret", async () => {
    podGets(ended("Succeeded"));
    await run("windows");
    const { securityContext, hostNetwork, volumes } = created("jobs").spec.template.spec;
    assert.deepEqual([securityContext.windowsOptions.hostProcess, hostNetwork], [true, true]);
    assert.equal(volumes[0].secret.secretName, created("secrets").metadata.name);
    assert.equal(atob(created("secrets").data.PASSWORD), "s3cret");
    assert.doesNotMatch(JSON.stringify(created("jobs")), /s3cret/);
  });

  for (const [what, status, cause] of [
    ["its output's last line", ended("Failed", "Starting.\r\nThe disk is full.\r\n"), "The disk is full."],
    ["the kubelet's reason", { phase: "Failed", message: "Pod was rejected." }, "Pod was rejected."],
    ["no reason, if it has none", { phase: "Failed" }, "It gave no reason."],
  ]) {
    it(`fails with ${what}, and leaves nothing behind`, async () => {
      podGets(status);
      await assert.rejects(run(), { message: `On a: ${cause}` });
      assert.deepEqual(leftovers(), []);
    });
  }

  it("leaves no Secret when admission refuses it, and says so at once", async () => {
    const refusal = { status: 403, message: "The policy forbids privileged pods." };
    server.intercept = ({ method, path }) => (method === "POST" && path.endsWith("/jobs") ? refusal : undefined);
    const error = await run().catch((error) => error);
    assert.match(error.message, /^The cluster refused the task "logs" on a\. .* forbids privileged pods/);
    assert.ok(error instanceof TaskUndone && created("secrets"));
    assert.deepEqual([leftovers(), api.clock.elapsedSeconds()], [[], 0]);
  });

  for (const [what, status, isUndone] of [
    ["says that it rolled back", ended("Failed", "No. The node has its earlier settings again."), true],
    ["fails without saying so", ended("Failed", "No."), false],
    ["times out", { phase: "Running" }, false],
  ]) {
    it(`${isUndone ? "takes" : "does not take"} its node to be as before when the task ${what}`, async () => {
      podGets(status);
      await assert.rejects(run(), (error) => error instanceof TaskUndone === isUndone);
    });
  }

  it("outlasts the 403 of an API server that its task has restarted", async () => {
    after(2, () => (server.intercept = () => 403));
    after(20, () => (server.intercept = undefined));
    podGets(ended("Succeeded"), 25);
    await run();
  });

  it("suspects admission when it gets no pod", async () => {
    await assert.rejects(run(), /after 60 s of waiting for the task "logs" on a\. .* has no pod\. An admission policy/);
    assert.deepEqual(leftovers(), []);
  });

  it("says what its pod is waiting for", async () => {
    podGets({ phase: "Pending", containerStatuses: [{ state: { waiting: { reason: "ImagePullBackOff" } } }] });
    await assert.rejects(run(), /Its pod hybrid-k8s\/task-pod is ImagePullBackOff\./);
  });

  it("replaces what an earlier run left, and does not take that run's result for its own", async () => {
    podGets(ended("Succeeded"));
    server.intercept = ({ method }) => (method === "DELETE" && namesOf("pods").length > 0 ? 503 : undefined);
    await assert.rejects(run(), /waiting for the Job logs-\w+ to be deleted/);
    assert.equal(leftovers().length, 3);
    server.intercept = undefined;
    podGets(ended("Failed", "The second run."));
    await assert.rejects(run(), /The second run/);
    assert.deepEqual(leftovers(), []);
  });

  it("gives its pod's log when asked", async () => {
    const request = server.request.bind(server);
    server.request = async (method, path, body) =>
      path.endsWith("/pods/task-pod/log") ? { status: 200, body: "Hello." } : request(method, path, body);
    podGets(ended("Succeeded"));
    assert.equal(await run("linux", true), "Hello.");
  });
});
