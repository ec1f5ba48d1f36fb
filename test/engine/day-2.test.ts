import assert from "node:assert/strict";
import { until } from "../../rig/until";
import { slowInEngine as slow } from "../helpers/quick";
import {
  assertOrder,
  cordoned,
  leftovers,
  masters,
  mostOut,
  nodesThat,
  platforms,
  storyOf,
  useLife,
} from "./day-2-support";
import { errorsOf, readyNodes, succeeded } from "./support";

const agents = ["lin-0", "lin-1", "lin-2", "win-0", "win-1"];
const maxPods = (count) => ({ kubelet: { config: { maxPods: count } } });
const replaced = ({ changes }) =>
  changes.filter(({ op }) => op === "replace").map(({ type, name }) => `${type.split(":").at(-1)} ${name}`);
const touchedMachines = (history) => history.filter((event) => event.includes("-vm "));

for (const [platform, { describeCluster, larger, machineCount, vanish }] of Object.entries(platforms)) {
  const suite = platform === "Azure" ? describe : slow.describe;
  suite(`the real engine, through the life of a cluster on ${platform}`, function () {
    this.timeout(600_000);
    const life = useLife(
      describeCluster({
        kubernetesVersion: "1.33.4",
        rollout: { maxUnavailable: 3 },
        pools: { lin: { count: 3, maxUnavailable: 2 } },
      }),
    );
    const { cluster } = life;
    afterEach(() => cluster.setFaults());
    // How a rollout stops and resumes is the same on every platform, and test/lifecycle/ has its rules.
    const once = platform === "Azure" ? it : () => undefined;

    it("builds the cluster", async () => {
      const { text, events } = succeeded(await life.run("up"));
      assert.equal(readyNodes(cluster).length, 8);
      // Each status is printed as it comes, on the row of its own node, and not again at the end.
      const rows = new Set(events.flatMap((event) => event.resourcePreEvent?.metadata.urn ?? []));
      const statuses = events.flatMap((event) => event.diagnosticEvent ?? []);
      for (const node of agents) {
        const line = `demo-${node}: Waiting to join.`;
        const { urn, ephemeral } = statuses.find(({ message }) => message.includes(line));
        assert.ok(ephemeral && rows.has(urn) && urn.endsWith(`:Member::cluster-demo-${node}`), urn);
        assert.ok(text.includes(line) && text.includes(`demo-${node}: Done.`), text);
      }
      assert.doesNotMatch(text.split("Diagnostics:")[1] ?? "", /Waiting to join/);
    });

    it("touches no machine when the very next run has a new setting and cannot reach the API", async () => {
      await cluster.setFaults({ unreachable: true });
      life.edit(maxPods(50));
      const result = await life.run("up");
      assert.match(errorsOf(result), /is left as it is, because https:\S+ did not answer/);
      assert.deepEqual(result.history, []);
    });

    once("then reconfigures the masters in turn, and stops at one that refuses, with its reason", async () => {
      await cluster.setFaults({ changeFails: { "demo-master-1": "The kubelet refused: invalid maxPods" } });
      const result = await life.run("up");
      assert.match(errorsOf(result), /On demo-master-1: The kubelet refused: invalid maxPods/);
      assert.deepEqual(
        result.history,
        masters.slice(0, 2).flatMap((node) => ["out", "check-etcd", "change", "back"].map((verb) => `${verb} ${node}`)),
      );
    });

    once("resumes there, then takes the pools in lanes, under a cap that counts another stack's node", async () => {
      const lease = { resource: "leases", namespace: "hybrid-k8s", name: "cluster-0" };
      cluster.objects.put(lease, {
        metadata: { labels: { "hybrid-k8s/scope": "cluster" } },
        spec: { holderIdentity: "other-0" },
      });
      life.edit({ admin: { windowsPassword: "An0ther-password" } });
      await cluster.setFaults({ slowTasks: agents.map((node) => `demo-${node}`) });
      const running = life.run("up");
      // Each lane's first node has its pool's Lease, and two of the three have the cluster's.
      const held = () => cluster.objects.list(lease).length;
      await Promise.race([running, until("three lanes to start", () => held() >= 6)]);
      await cluster.setFaults();
      const { history } = succeeded(await running);
      assert.equal(cluster.objects.delete(lease).spec.holderIdentity, "other-0");

      const changed = nodesThat(history, "change");
      assert.deepEqual([changed.slice(0, 2), changed.slice(2).sort()], [masters.slice(1), agents]);
      assertOrder(history, "back master-2", "out lin-0", "back lin-0", "out lin-2");
      assertOrder(history, "back master-2", "out win-0", "back win-0", "out win-1");
      assert.equal(mostOut(history), 2);
      const withPassword = cluster.tasks.filter(({ hasPassword }) => hasPassword).map(({ node }) => node);
      assert.deepEqual(withPassword, ["demo-win-0", "demo-win-1"]);
      assert.deepEqual([touchedMachines(history), nodesThat(history, "cordon")], [[], []]);
    });

    once("stops an upgrade between two nodes when the time budget is used up", async () => {
      life.edit({ kubernetesVersion: "1.34.3", rollout: { timeBudgetSeconds: 1 } });
      const result = await life.run("up");
      assert.match(errorsOf(result), /Stopped before demo-master-1, because rollout.timeBudgetSeconds is used up/);
      assert.deepEqual(
        result.history,
        ["out", "check-etcd", "cordon", "change", "uncordon", "back"].map((verb) => `${verb} master-0`),
      );
      assert.deepEqual([cluster.tasks.at(-1).args[0], cluster.tasks.at(-1).version], ["apply", "1.34.3"]);
      assert.deepEqual(
        result.changes.filter(({ type }) => type.startsWith("kubernetes:")),
        [],
      );
    });

    once("goes on with the masters, then the pools within their limits, and the add-ons last", async () => {
      life.edit({ rollout: { timeBudgetSeconds: null } });
      cluster.runPod("web", "demo-win-1");
      const [tasks, writes] = [cluster.tasks.length, cluster.objects.writes.length];
      const { history } = succeeded(await life.run("up"));

      const steps = cluster.tasks
        .slice(tasks)
        .filter(({ kind }) => kind === "change")
        .map(({ node, args }) => `${node} ${args[0]}`);
      assert.deepEqual(steps.slice(0, 2), ["demo-master-1 node", "demo-master-2 node"]);
      // The password has not changed, and the nodes have yet to pull the next pause image.
      for (const { kind, hasPassword, image } of cluster.tasks.slice(tasks))
        if (kind === "change") assert.deepEqual([hasPassword, image], [false, "registry.k8s.io/pause:3.10"]);
      for (const node of agents) assertOrder(history, "back master-1", "out master-2", "back master-2", `out ${node}`);
      assert.equal(storyOf(history, "win-1"), "out cordon evict change uncordon back");
      assert.ok(mostOut(history, "lin") <= 2 && mostOut(history, "win") === 1, history.join());
      const versions = cluster.objects.list({ resource: "nodes" }).map(({ status }) => status.nodeInfo.kubeletVersion);
      assert.deepEqual(versions, Array(8).fill("v1.34.3"));
      const written = cluster.objects.writes.slice(writes).map(({ resource }) => resource);
      assert.ok(written.indexOf("daemonsets") > written.lastIndexOf("leases"), written.join());
      assert.deepEqual([touchedMachines(history), cordoned(cluster)], [[], []]);
    });

    if (platform !== "Azure") {
      it("then takes that setting, a new password and an upgrade in place", async () => {
        life.edit({ kubernetesVersion: "1.34.3", admin: { windowsPassword: "An0ther-password" } });
        const { history } = succeeded(await life.run("up"));
        const changed = nodesThat(history, "change");
        assert.deepEqual([changed.slice(0, 3), changed.slice(3).sort()], [masters, agents]);
        const withPassword = cluster.tasks.filter(({ hasPassword }) => hasPassword).map(({ node }) => node);
        assert.deepEqual(withPassword, ["demo-win-0", "demo-win-1"]);
        const versions = cluster.objects
          .list({ resource: "nodes" })
          .map(({ status }) => status.nodeInfo.kubeletVersion);
        assert.deepEqual(versions, Array(8).fill("v1.34.3"));
        const written = cluster.objects.writes.map(({ resource }) => resource);
        assert.ok(written.lastIndexOf("daemonsets") > written.lastIndexOf("leases"), written.join());
        assert.deepEqual([touchedMachines(history), cordoned(cluster)], [[], []]);
      });
    }

    it("replaces each master and then a pool's nodes, one at a time, and founds nothing", async () => {
      life.edit({ controlPlane: { revision: 1 }, pools: { win: larger } });
      cluster.runPod("web", "demo-win-0");
      const { history } = succeeded(await life.run("up"));
      const rebuild = ["delete-node", "delete-vm", "create-vm", "join", "ready", "back"];
      const story = (node, ...leave) => ["out", ...leave, ...rebuild].map((verb) => `${verb} ${node}`);
      assert.deepEqual(history, [
        ...masters.flatMap((node) => story(node, "check-etcd", "cordon", "remove-etcd-member")),
        ...story("win-0", "cordon", "evict"),
        ...story("win-1", "cordon"),
      ]);
      assert.deepEqual([cluster.founders, cluster.etcdMembers.size], [["demo-master-0"], 3]);
    });

    it("rebuilds the first master after it vanished, once `refresh` has seen that", async () => {
      await vanish(life, "demo-master-0");
      succeeded(await life.run("refresh"));
      const { history } = succeeded(await life.run("up"));
      assert.deepEqual(touchedMachines(history), ["create-vm master-0"]);
      assertOrder(history, "remove-etcd-member master-0", "delete-node master-0", "join master-0", "ready master-0");
      assert.deepEqual([cluster.founders.length, readyNodes(cluster).length], [1, 8]);
    });

    once("names the pod that blocks a drain, and keeps it and its node in service", async () => {
      cluster.runPod("database", "demo-lin-2");
      await cluster.setFaults({ guardedPods: ["database"] });
      life.edit({ timeouts: { drainSeconds: 1 }, pools: { lin: { count: 2 } } });
      const result = await life.run("up");
      assert.match(errorsOf(result), /A disruption budget does not let the pod default\/database go/);
      assert.deepEqual(result.history, ["out lin-2", "cordon lin-2", "uncordon lin-2", "back lin-2"]);
    });

    it("drains what is scaled down, dropped or removed before its machine goes, and adds a node, touching no other", async () => {
      cluster.runPod("database", "demo-lin-2");
      const pools = { lin: { count: 2, nodes: { 0: { removed: true } } }, win: null, new: { os: "linux", count: 1 } };
      life.edit({ timeouts: null, pools });
      const { history } = succeeded(await life.run("up"));
      assert.equal(storyOf(history, "lin-2"), "out cordon evict delete-node back delete-vm");
      for (const node of ["lin-0", "win-0", "win-1"])
        assert.equal(storyOf(history, node), "out cordon delete-node back delete-vm");
      assertOrder(history, "ready new-0", "out win-1", "back win-1", "out win-0");
      assert.deepEqual(
        ["lin-1", ...masters].map((node) => storyOf(history, node)),
        ["", "", "", ""],
      );
      assert.equal(machineCount(life), 5);
    });

    it("has left no Lease, Job, pod or Secret behind", () => assert.deepEqual(leftovers(cluster), []));

    it("destroys the cluster without draining it", async () => {
      const { history } = succeeded(await life.run("destroy"));
      assert.deepEqual(history, touchedMachines(history));
      assert.equal(machineCount(life), 0);
    });
  });
}

const small = { controlPlane: { count: 1 }, pools: { lin: { count: 1 }, win: null } };

describe("the real engine, with a lone master", function () {
  this.timeout(600_000);
  const life = useLife(platforms.Azure.describeCluster(small));
  before(async () => succeeded(await life.run("up")));

  it("refuses at preview to replace it or its authority, to change the pod range and to skip a minor version", async () => {
    const patch = { kubernetesVersion: "1.36.0", controlPlane: { revision: 1 }, network: { podCidr: "10.200.0.0/16" } };
    const errors = errorsOf(await life.previewOf(patch));
    assert.match(errors, /controlPlane: This would replace demo-master-0, the only master/);
    assert.match(errors, /network\.podCidr: Changing this would destroy the cluster/);
    assert.match(errors, /kubernetesVersion: Nodes run 1\.34\.3, and an upgrade cannot skip a minor version/);
    const authority = await life.urnOf("SelfSignedCert", "cluster-ca");
    assert.match(
      errorsOf(await life.run("preview", "--replace", authority)),
      /keys, address and network cannot be replaced/,
    );
  });

  it("previews no new machine, command or Member for a new tag", async () => {
    const result = succeeded(await life.previewOf({ azure: { tags: { team: "blue" } } }));
    assert.ok(result.changes.some(({ op, type }) => op === "update" && type.endsWith(":VirtualMachine")));
    assert.deepEqual(
      replaced(result).filter((it) => /^(VirtualMachine|Member)/.test(it)),
      [],
    );
  });

  it("renews the administrator's certificate, and replaces nothing else", async () => {
    const renewal = ["--replace", await life.urnOf("LocallySignedCert", "cluster-admin")];
    const { kubeconfig } = await life.stack.outputs();
    for (const command of ["preview", "up"]) {
      const result = succeeded(await life.run(command, ...renewal));
      assert.deepEqual([replaced(result), result.history], [["LocallySignedCert cluster-admin"], []]);
    }
    assert.notEqual((await life.stack.outputs()).kubeconfig, kubeconfig);
  });

  it("detaches no volume for a new tag, though a refresh has stored an older list of disks", async () => {
    life.cloud.attachDisk("demo-lin-0", "before-refresh");
    succeeded(await life.run("refresh"));
    life.cloud.attachDisk("demo-lin-0", "after-refresh");
    life.edit({ azure: { tags: { team: "blue" } } });
    assert.deepEqual(succeeded(await life.run("up")).history, []);
    const { inputs, dataDisks } = life.cloud.vm("demo-lin-0");
    assert.equal(inputs.tags.team, "blue");
    assert.deepEqual(
      dataDisks.map(({ name }) => name),
      ["before-refresh", "after-refresh"],
    );
  });

  it("replaces a stopped VM with one of another image, while the tags change", async () => {
    const image = { publisher: "Debian", offer: "debian-13", sku: "13-gen2", version: "latest" };
    life.cloud.vm("demo-lin-0").stopped = true;
    life.edit({ azure: { tags: { team: "green" } }, pools: { lin: { image } } });
    const calls = life.cloud.calls.length;
    succeeded(await life.run("up"));
    assert.deepEqual(life.cloud.vm("demo-lin-0").inputs.storageProfile.imageReference, image);
    const commands = life.cloud.calls.slice(calls).filter(({ kind }) => kind.includes("RunCommand"));
    assert.deepEqual(
      commands.map(({ op, inputs }) => `${op} ${inputs.vmName}`),
      ["create demo-lin-0"],
    );
  });

  it("destroys the cluster when it is dead", async () => {
    await life.cluster.setFaults({ unreachable: true });
    assert.deepEqual(succeeded(await life.run("destroy")).history.sort(), ["delete-vm lin-0", "delete-vm master-0"]);
  });
});

describe("the real engine, with a half-built cluster", function () {
  this.timeout(600_000);
  const life = useLife(platforms.vSphere.describeCluster({ ...small, timeouts: { readySeconds: 1 } }));

  it("destroys it without draining it", async () => {
    await life.cluster.setFaults({ neverReady: { "demo-lin-0": "PLEG is not healthy" } });
    assert.match(errorsOf(await life.run("up")), /demo-lin-0 is not Ready/);
    assert.deepEqual(succeeded(await life.run("destroy")).history.sort(), ["delete-vm lin-0", "delete-vm master-0"]);
  });
});
