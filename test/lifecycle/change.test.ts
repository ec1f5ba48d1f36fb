import assert from "node:assert/strict";
import { apiOf } from "../../src/lifecycle/context";
import { prepareControlPlane } from "../../src/lifecycle/control-plane";
import { readRecord, writeRecord } from "../../src/lifecycle/node-record";
import { needsUpdate, updateMember } from "../../src/lifecycle/update";
import { patched } from "../helpers/clusters";
import { masters, nodeOf, pace, steps, TestCluster } from "./support";

const setting = { kubelet: { config: { maxPods: 50 } } };
const upgrade = { kubernetesVersion: "1.34.3" };
const changesIn = ({ tasks }) => tasks.filter(({ kind }) => kind === "change");

describe("a change of an agent", () => {
  let cluster;
  beforeEach(async () => (cluster = await TestCluster.of(["master-0", "lin-0"])));
  /** An agent may not pass its master. */
  const upgradeMaster = () => cluster.patchNode("master-0", { status: { nodeInfo: { kubeletVersion: "v1.34.3" } } });

  it("applies a setting without a drain", async () => {
    cluster.runPod("web", "demo-lin-0");
    await cluster.change("lin-0", setting);
    assert.deepEqual([cluster.story, cluster.leftovers], [steps("lin-0", "out change back"), []]);
  });

  it("drains for an upgrade, and runs its Job from the pause image that the node already has", async () => {
    upgradeMaster();
    cluster.runPod("web", "demo-lin-0");
    await cluster.change("lin-0", upgrade);
    assert.equal(cluster.story, steps("lin-0", "out cordon evict change uncordon back"));
    assert.equal(cluster.node("lin-0").status.nodeInfo.kubeletVersion, "v1.34.3");
    assert.deepEqual(
      [cluster.tasks[0].image, nodeOf("lin-0", upgrade).pauseImage],
      ["registry.k8s.io/pause:3.10", "registry.k8s.io/pause:3.10.1"],
    );
  });

  it("drains for another release of containerd", async () => {
    await cluster.change("lin-0", { versions: { containerd: "2.1.99" } });
    assert.equal(cluster.story, steps("lin-0", "out cordon change uncordon back"));
  });

  const pinning = { kubelet: { config: { cpuManagerPolicy: "static", kubeReserved: { cpu: "500m" } } } };
  const cleared = () => changesIn(cluster).map(({ args }) => args.includes("clear-checkpoints"));

  it("drains and clears the checkpoints for another CPU policy, and for no other setting beside it", async () => {
    await cluster.change("lin-0", pinning);
    assert.equal(cluster.story, steps("lin-0", "out cordon change uncordon back"));
    await cluster.change("lin-0", patched(pinning, setting));
    await cluster.change("lin-0", setting);
    assert.deepEqual(cleared(), [true, false, true]);
  });

  it("clears them for the revert of a policy's change that did not finish", async () => {
    cluster.after(0.1, () => cluster.setFaults({ neverReady: { "demo-lin-0": "PLEG is not healthy" } }));
    await cluster.setFaults({ slowTasks: ["demo-lin-0"] });
    await assert.rejects(cluster.change("lin-0", pinning), /PLEG/);
    await cluster.setFaults({});
    await cluster.change("lin-0", {});
    assert.deepEqual(cleared(), [true, true]);
  });

  it("clears them at the next try when the kubelet has refused one that the record did not tell of", async () => {
    const refusal = 'configured policy "none" differs from state checkpoint policy "static".';
    await cluster.setFaults({ changeFails: { "demo-lin-0": refusal } });
    await assert.rejects(cluster.change("lin-0", setting), /earlier settings again/);
    await cluster.setFaults({});
    await cluster.change("lin-0", setting);
    assert.deepEqual(cleared(), [false, true]);
  });

  it("knows the policy of a node whose record is from a release that noted none", async () => {
    const forget = async () => {
      const api = apiOf(cluster.context, cluster.access);
      const record = await readRecord(api, "demo-lin-0");
      await writeRecord(api, "demo-lin-0", { ...record, applied: { ...record.applied, allocation: undefined } });
    };
    const edits = [{}, pinning, patched(pinning, setting), setting].map((edit) => cluster.member("lin-0", edit));
    for (const [index, wanted] of edits.slice(1).entries()) {
      await updateMember(cluster.context, edits[index], wanted);
      await forget();
    }
    assert.deepEqual(cleared(), [true, false, true]);
  });

  it("is not tried when the drain is blocked, and the node goes back into service", async () => {
    upgradeMaster();
    cluster.runPod("database", "demo-lin-0");
    await cluster.setFaults({ guardedPods: ["database"] });
    await assert.rejects(cluster.change("lin-0", upgrade), /disruption budget/);
    assert.equal(cluster.story, steps("lin-0", "out cordon uncordon back"));
  });

  it("fails with the node's reason when the node rolls it back", async () => {
    await cluster.setFaults({ changeFails: { "demo-lin-0": "The kubelet refused: invalid maxPods" } });
    await assert.rejects(cluster.change("lin-0", setting), {
      message: "On demo-lin-0: The kubelet refused: invalid maxPods The node has its earlier settings again.",
    });
    assert.deepEqual(cluster.leftovers, []);
  });

  it("keeps a node that it left NotReady out of service", async () => {
    cluster.after(0.1, () => cluster.setFaults({ neverReady: { "demo-lin-0": "PLEG is not healthy" } }));
    await cluster.setFaults({ slowTasks: ["demo-lin-0"] });
    await assert.rejects(
      cluster.change("lin-0", setting),
      /after 50 s of waiting for demo-lin-0 to be Ready\. It is not Ready: PLEG/,
    );
    assert.equal(cluster.story, steps("lin-0", "out change"));
  });

  it("is refused for a node that is off, with the way to replace it", async () => {
    await cluster.stop("demo-lin-0");
    await assert.rejects(
      cluster.change("lin-0", setting),
      /Only a running node can be changed.* pools\.lin\.nodes\.0\.revision/,
    );
    assert.equal(cluster.story, "delete-vm lin-0");
  });

  it("is refused for another machine's Node", async () => {
    await assert.rejects(cluster.change("lin-0", setting, { machineId: "b" }), /is not this one/);
    assert.equal(cluster.story, "");
  });

  it("removes the labels and taints that were ours, and keeps those of others", async () => {
    const taint = (key) => ({ key, effect: "NoSchedule" });
    const marked = (key) =>
      cluster.member("lin-0", { pools: { lin: { labels: { [key]: "1" }, taints: [taint(key)] } } });
    await updateMember(cluster.context, cluster.member("lin-0"), marked("old"));
    cluster.patchNode("lin-0", {
      metadata: { labels: { theirs: "1" } },
      spec: { taints: ["old", "theirs"].map(taint) },
    });
    await updateMember(cluster.context, marked("old"), marked("new"));
    const { metadata, spec } = cluster.node("lin-0");
    assert.deepEqual(
      Object.keys(metadata.labels).filter((key) => !key.includes("/")),
      ["theirs", "new"],
    );
    assert.deepEqual(
      spec.taints.map(({ key }) => key),
      ["theirs", "new"],
    );
  });

  it("leaves the node in service, and no Secret, when admission refuses its Job", async () => {
    upgradeMaster();
    cluster.api.intercept = ({ method, path }) => (method === "POST" && path.endsWith("/jobs") ? 403 : undefined);
    await assert.rejects(cluster.change("lin-0", upgrade), /The cluster refused the task "change" on demo-lin-0/);
    assert.deepEqual([cluster.story, cluster.leftovers], [steps("lin-0", "out cordon uncordon back"), []]);
  });

  it("runs no Job and takes no Lease when it alters no file on the node", async () => {
    // The kubelet may not set this label, so only the Node gets it.
    const edit = { pools: { lin: { labels: { "node-role.kubernetes.io/worker": "" } } } };
    const hasLabel = () => "node-role.kubernetes.io/worker" in cluster.node("lin-0").metadata.labels;
    await cluster.up("lin-0", edit);
    assert.deepEqual([cluster.story, hasLabel()], ["", true]);
    await updateMember(cluster.nextRun(), cluster.member("lin-0", edit), cluster.member("lin-0"));
    assert.deepEqual([cluster.story, hasLabel()], ["", false]);
  });

  it("is none when a kubelet value only moves to another layer", async () => {
    await cluster.change("lin-0", setting);
    const [stored, moved] = [setting, { pools: { lin: setting } }].map((edit) => cluster.member("lin-0", edit));
    assert.notDeepEqual(stored.node, moved.node);
    assert.equal(await needsUpdate(cluster.nextRun(), stored, moved), false);
    await updateMember(cluster.context, stored, moved);
    assert.equal(cluster.story, "");
  });

  it("sends the Windows password only when it has changed", async () => {
    const having = (windowsPassword, edit) => cluster.member("win-0", edit, { windowsPassword });
    await cluster.add(having("first"));
    cluster.nextRun();
    await updateMember(cluster.context, having("first"), having("first", setting));
    await updateMember(cluster.context, having("first"), having("second"));
    assert.deepEqual(
      cluster.tasks.map(({ hasPassword }) => hasPassword),
      [false, true],
    );
  });
});

describe("a change of the masters", () => {
  it("upgrades the cluster on the first, and brings each other into line, once etcd can spare it", async () => {
    const cluster = await TestCluster.of(masters);
    for (const name of masters) await cluster.change(name, upgrade);
    assert.equal(
      cluster.story,
      masters.map((name) => steps(name, "out check-etcd cordon change uncordon back")).join(", "),
    );
    assert.deepEqual(
      changesIn(cluster).map(({ args, version }) => `${args[0]} ${version}`),
      ["apply 1.34.3", "node 1.34.3", "node 1.34.3"],
    );
  });

  it("updates kube-proxy only on the last master of an upgrade", async () => {
    const cluster = await TestCluster.of(masters);
    const edit = { ...upgrade, kubeProxy: { config: { mode: "nftables" } } };
    const api = apiOf(cluster.context, cluster.access);
    const updates = async () =>
      (
        await prepareControlPlane(
          api,
          nodeOf("master-2", edit),
          { apiHost: "192.0.2.5" },
          { upgrading: true, hasNewKubeProxy: true },
        )
      ).updateKubeProxy;
    const upgraded = (name) => cluster.patchNode(name, { status: { nodeInfo: { kubeletVersion: "v1.34.3" } } });
    upgraded("master-0");
    assert.equal(await updates(), false);
    upgraded("master-1");
    assert.equal(await updates(), true);
  });

  it("does not drain a lone master", async () => {
    const cluster = await TestCluster.of(["master-0"]);
    await cluster.change("master-0", upgrade);
    assert.equal(cluster.story, steps("master-0", "out change back"));
  });

  it("runs no kubeadm for a setting, and stores it for kubeadm only once the master has accepted it", async () => {
    const cluster = await TestCluster.of(["master-0"]);
    const edit = { controlPlane: { certificateNames: ["api.example"] } };
    const stored = () => JSON.stringify(cluster.objects.list({ resource: "configmaps" }));
    await cluster.setFaults({ changeFails: { "demo-master-0": "Refused." } });
    await assert.rejects(cluster.change("master-0", edit), /Refused/);
    assert.doesNotMatch(stored(), /api\.example/);
    await cluster.setFaults();
    await cluster.change("master-0", edit);
    assert.match(stored(), /api\.example/);
    assert.deepEqual(cluster.tasks.at(-1).args, ["none", "false"]);
  });
});

describe("a rollout", () => {
  let cluster;
  const budget = { pace: { ...pace, timeBudgetSeconds: 60 } };
  beforeEach(async () => (cluster = await TestCluster.of(["master-0", "lin-0", "lin-1"])));

  /** Changes both agents at once. Each task takes at least this long. */
  async function changeBoth(more, seconds = 10) {
    await cluster.setFaults({ slowTasks: ["demo-lin-0", "demo-lin-1"] });
    cluster.after(seconds, () => cluster.setFaults());
    await Promise.all(["lin-0", "lin-1"].map((name) => cluster.change(name, setting, more)));
  }
  const inTurn = `${steps("lin-0", "out change back")}, ${steps("lin-1", "out change back")}`;

  it("changes as many nodes at once as both limits allow", async () => {
    await changeBoth({ poolLimit: 2, pace: { ...pace, maxUnavailable: 2 } });
    assert.match(cluster.story, /^out lin-0, .*out lin-1, .*back lin-0/);
  });

  it("keeps to the pool's limit", async () => {
    await changeBoth({ pace: { ...pace, maxUnavailable: 2 } });
    assert.equal(cluster.story, inTurn);
  });

  it("counts another stack's node against the cluster's limit, and leaves its Leases alone", async () => {
    await cluster.takeOut("other-0", "other");
    await changeBoth({ poolLimit: 2, pace: { ...pace, maxUnavailable: 2 } });
    assert.equal(cluster.story, `out other-0, ${inTurn}`);
  });

  it("changes one node in every run, and stops before the next once the time budget is used up", async () => {
    await cluster.after(61);
    await cluster.change("lin-0", setting, budget);
    await assert.rejects(
      cluster.change("lin-1", setting, budget),
      /Stopped before demo-lin-1, because rollout\.timeBudgetSeconds is used up/,
    );
    assert.equal(cluster.story, steps("lin-0", "out change back"));
    cluster.nextRun();
    await cluster.change("lin-1", setting, budget);
  });

  it("goes on while the budget lasts", async () => {
    await changeBoth(budget);
    assert.equal(cluster.story, inTurn);
  });

  it("stops a node whose budget ran out while it waited for its turn", async () => {
    await assert.rejects(changeBoth({ pace: { ...pace, timeBudgetSeconds: 5 } }), /Stopped before demo-lin-1/);
    assert.deepEqual([changesIn(cluster).length, cluster.leftovers], [1, []]);
  });

  it("finishes a node that a killed run left out of service, whatever the budget", async () => {
    await cluster.change("lin-0", setting, budget);
    await cluster.takeOut("demo-lin-1", "lin");
    await cluster.after(61);
    await cluster.change("lin-1", setting, budget);
    assert.deepEqual([cluster.story, cluster.leftovers], [inTurn, []]);
  });

  it("lists all Nodes once in a run, and not for each node that it compares, changes or adds", async () => {
    const listsOfAll = () =>
      cluster.api.calls.filter(({ path }) => path.startsWith("/api/v1/nodes?") && !path.includes("Selector"));
    for (const name of ["master-0", "lin-0", "lin-1"]) await cluster.up(name);
    assert.deepEqual([listsOfAll().length, cluster.writes], [1, []]);
    await cluster.change("master-0", upgrade);
    cluster.nextRun();
    for (const name of ["lin-0", "lin-1"]) await cluster.up(name, upgrade);
    await cluster.add(cluster.member("win-0", upgrade));
    assert.deepEqual([changesIn(cluster).length, listsOfAll()], [2, []]);
  });
});
