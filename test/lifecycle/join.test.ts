import assert from "node:assert/strict";
import { parse } from "yaml";
import { checkClusterLedger } from "../../src/lifecycle/cluster-ledger";
import { removeMember } from "../../src/lifecycle/leave";
import { approveReplacement } from "../../src/lifecycle/update";
import { masters, steps, TestCluster } from "./support";

describe("a node's join", () => {
  let cluster, agent;
  const find = (resource, name, namespace = "hybrid-k8s") => cluster.objects.find({ resource, namespace, name });
  const holdBack = (name = "lin-0") => cluster.setFaults({ neverJoins: [`demo-${name}`] });

  beforeEach(async () => {
    cluster = await TestCluster.of(["master-0"]);
    agent = cluster.member("lin-0");
  });

  for (const name of ["lin-0", "win-0", "master-1"]) {
    it(`brings ${name} in, with no Lease and no Job, and leaves no token, setup or right behind`, async () => {
      await cluster.add(cluster.member(name));
      assert.equal(cluster.story, steps(name, "create-vm join ready"));
      assert.equal(cluster.node(name).metadata.annotations["hybrid-k8s/machine"], `${name}-a`);
      assert.deepEqual(
        [cluster.leftovers, cluster.namesOf("roles"), cluster.namesOf("rolebindings")],
        [[], ["report-setup"], ["report-setup"]],
      );
    });
  }

  it("has a token that only signs in, and expires five minutes after the wait should Pulumi be killed", async () => {
    const began = cluster.clock.now();
    await cluster.add(agent);
    const { data } = cluster.objects.writes.find(({ name }) => name === "bootstrap-token-lin000").object;
    assert.equal(Date.parse(atob(data.expiration)), Math.floor(began / 1000) * 1000 + (100 + 300) * 1000);
    assert.deepEqual(
      Object.keys(data).filter((key) => key.startsWith("usage-")),
      ["usage-bootstrap-authentication"],
    );
    assert.equal(atob(data["auth-extra-groups"]), "system:bootstrappers:kubeadm:default-node-token");
  });

  it("lets that token alone read that node's setup alone, and any joining node create Events", async () => {
    await holdBack();
    const joining = cluster.add(agent);
    await cluster.after(5);
    assert.deepEqual(find("roles", "setup-demo-lin-0").rules, [
      { apiGroups: [""], resources: ["secrets"], resourceNames: ["setup-demo-lin-0"], verbs: ["get"] },
    ]);
    const subjectsOf = (name) => find("rolebindings", name).subjects.map(({ kind, name }) => `${kind} ${name}`);
    assert.deepEqual(subjectsOf("setup-demo-lin-0"), ["User system:bootstrap:lin000"]);
    assert.deepEqual(find("roles", "report-setup").rules, [
      { apiGroups: [""], resources: ["events"], verbs: ["create"] },
    ]);
    await cluster.setFaults();
    await joining;
  });

  it("times out with the node's name and its log's path, and withdraws its token and setup", async () => {
    await holdBack("win-0");
    await assert.rejects(
      cluster.add(cluster.member("win-0")),
      /after 100 s of waiting for demo-win-0 to join\. It has not registered.* log is C:\\/,
    );
    assert.deepEqual(cluster.leftovers, []);
  });

  it("gives up early after three failures of the setup, with the last in printable text", async () => {
    await holdBack();
    for (const at of [5, 10, 15]) cluster.after(at, () => cluster.report("lin-0", `FAILED DownloadFailed\x1b${at}`));
    await assert.rejects(
      cluster.add(agent),
      /Gave up on waiting for demo-lin-0 to join\. Its setup reports: FAILED DownloadFailed 15 /,
    );
    assert.ok(cluster.clock.elapsedSeconds() < 20);
    assert.deepEqual(cluster.leftovers, []);
  });

  it("outlasts failures of `kubeadm join`, an earlier run's failures, and another node's", async () => {
    await holdBack();
    for (const at of [5, 10, 15]) {
      cluster.report("lin-0", "FAILED DownloadFailed");
      cluster.after(at, () =>
        ["lin-0", "lin-1"].map((name, other) =>
          cluster.report(name, other ? "FAILED DownloadFailed" : "FAILED JoinFailed"),
        ),
      );
    }
    cluster.after(60, () => cluster.setFaults());
    await cluster.add(agent);
  });

  it("sends the current settings to a node that an earlier run may have set up", async () => {
    await holdBack();
    await assert.rejects(cluster.add(agent));
    await cluster.setFaults();
    cluster.nextRun();
    await cluster.enter(agent);
    assert.equal(cluster.story, steps("lin-0", "join ready out change back"));
  });

  it("gives the Node its labels and taints, and runs the user's steps after the join", async () => {
    const taints = [{ key: "gpu", value: "yes", effect: "NoSchedule" }];
    const lin = {
      labels: { "node-role.kubernetes.io/worker": "" },
      taints,
      steps: { afterJoin: [{ name: "a", script: "true" }] },
    };
    await cluster.add(cluster.member("lin-0", { pools: { lin } }));
    const { metadata, spec } = cluster.node("lin-0");
    assert.deepEqual([metadata.labels["node-role.kubernetes.io/worker"], spec.taints], ["", taints]);
    assert.equal(cluster.story, steps("lin-0", "create-vm join ready after-join"));
  });

  it("fails at once when the API forbids it", async () => {
    cluster.api.intercept = () => 403;
    await assert.rejects(cluster.add(agent), /with 403/);
    assert.equal(cluster.api.calls.length, 1);
  });

  it("outlasts a 403 while the cluster is being founded, since the administrator gets its rights late", async () => {
    cluster = new TestCluster();
    await checkClusterLedger(cluster.context, undefined, cluster.ledgerInputs({ "master-0": {} }));
    cluster.api.intercept = () => (cluster.clock.elapsedSeconds() < 60 ? 403 : undefined);
    await cluster.add(cluster.member("master-0"));
  });

  it("does not wait for a new node to be Ready", async () => {
    await cluster.setFaults({ neverReady: { "demo-lin-0": "It needs an add-on." } });
    await cluster.add(agent);
  });

  for (const [whose, annotations] of [
    ["another stack's", { "hybrid-k8s/owner": "another", "hybrid-k8s/machine": "another" }],
    ["nobody's", {}],
  ]) {
    it(`leaves alone a Node of its name that is ${whose}`, async () => {
      cluster.patchNode("lin-0", { metadata: { annotations }, spec: {}, status: {} });
      await assert.rejects(cluster.enter(agent), /node demo-lin-0 is not this one/);
      assert.deepEqual(
        cluster.api.calls.filter(({ method }) => method !== "GET"),
        [],
      );
    });
  }

  it("stores a new master's flags where kubeadm reads them, at the version that the cluster runs", async () => {
    await cluster.add(
      cluster.member("master-1", { kubernetesVersion: "1.33.5", controlPlane: { certificateNames: ["api.example"] } }),
    );
    const stored = parse(find("configmaps", "kubeadm-config", "kube-system").data.ClusterConfiguration);
    assert.deepEqual([stored.kubernetesVersion, stored.apiServer.certSANs.includes("api.example")], ["v1.33.4", true]);
  });

  it("keeps a replaced node out of service until its successor is Ready", async () => {
    await cluster.add(agent);
    await approveReplacement(cluster.nextRun(), agent);
    await removeMember(cluster.context, agent);
    await cluster.setFaults({ neverReady: { "demo-lin-0": "It is starting." } });
    cluster.after(30, () => cluster.setFaults());
    await cluster.add({ ...agent, machineId: "b" });
    assert.equal(cluster.story, steps("lin-0", "out cordon delete-node create-vm join ready back"));
  });

  it("takes a vanished master out of etcd before its successor joins, and founds nothing", async () => {
    cluster = await TestCluster.of(masters);
    await cluster.stop("demo-master-0");
    await cluster.add(cluster.member("master-0", {}, { machineId: "b" }));
    assert.equal(
      cluster.story,
      steps("master-0", "delete-vm create-vm out check-etcd cordon remove-etcd-member delete-node join ready back"),
    );
    assert.deepEqual([cluster.founders, cluster.etcdMembers.size], [["demo-master-0"], 3]);
  });
});
