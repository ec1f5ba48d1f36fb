import assert from "node:assert/strict";
import { TestStack } from "./stack";
import { masters } from "./support";

const everyNode = ["lin-0", "lin-1", ...masters, "win-0"];

describe("a restore", function () {
  this.timeout(120_000);
  let stack, cluster, restore;

  /** The snapshot holds the Secret `old`, and not `new`. */
  async function prepare(options = {}) {
    stack = await TestStack.of(options);
    cluster = stack.cluster;
    stack.write("old");
    restore = { restore: { snapshot: cluster.snapshot() } };
    stack.write("new");
  }

  function assertRestoredOnce(nodes = everyNode) {
    assert.deepEqual([stack.secrets, stack.readyNodes, cluster.loads.length], [["old"], nodes, 1]);
    assert.deepEqual(
      [...cluster.etcdMembers].sort(),
      nodes.filter((it) => it.startsWith("master")).map((it) => `demo-${it}`),
    );
  }

  for (const platform of ["azure", "vsphere"]) {
    describe(`on ${platform}`, () => {
      beforeEach(() => prepare({ platform }));

      it("brings back a cluster whose masters are all gone, with its agents' machines", async () => {
        await stack.lose(...masters);
        await stack.up(restore);
        assertRestoredOnce();
        assert.deepEqual([stack.did("create-vm"), stack.did("found")], [masters, []]);
        await stack.up();
        assert.deepEqual(cluster.history, []);
      });

      it("replaces the master that has outlived the quorum", async () => {
        await stack.lose("master-0", "master-2");
        await stack.up(restore);
        assertRestoredOnce();
        assert.deepEqual(stack.did("delete-vm"), ["master-1"]);
      });

      it("goes on when it is run again while the first master has the data, but has not finished", async () => {
        await stack.killedAt(/^load /, restore);
        await stack.up();
        assertRestoredOnce();
      });

      it("goes on after a kill that left the earlier masters' Members in the state", async () => {
        await stack.killedAt(/^change demo-master-0/, restore);
        await stack.up();
        assertRestoredOnce();
      });

      it("is finished, and not repeated, if its argument is removed after a kill", async () => {
        await stack.killedAt(/^restored /, restore);
        await cluster.clock.sleep(10_000);
        stack.write("newer");
        await stack.up({ restore: null });
        assert.deepEqual([stack.secrets, stack.readyNodes, cluster.loads.length], [["old", "newer"], everyNode, 1]);
      });
    });
  }

  it("replaces a lone master, with a new revision too", async () => {
    await prepare({ masters: 1 });
    await stack.up({ ...restore, controlPlane: { revision: 1 } });
    assertRestoredOnce(["lin-0", "lin-1", "master-0", "win-0"]);
  });

  it("wakes a sleeper when the same edit turns autoscaling off, but keeps the standby service", async () => {
    await prepare({ masters: 1, pools: { lin: { autoscale: { minCount: 1 } } } });
    const { standby } = stack.world;
    try {
      standby.demand = { lin: 1 };
      await cluster.clock.sleep(400_000);
      assert.ok(cluster.machines.get("demo-lin-1").stopped);
      assert.match(
        await stack.fails({ ...restore, pools: { lin: { autoscale: null } } }),
        /may need the standby service/,
      );
      await stack.up({ addons: { standby: { enabled: true } } });
      assertRestoredOnce(["lin-0", "lin-1", "master-0", "win-0"]);
    } finally {
      standby.kill();
    }
  });

  describe("of a living cluster", () => {
    beforeEach(() => prepare());

    it("saves the present data before any master goes", async () => {
      await stack.up(restore);
      assertRestoredOnce();
      const { name, secretKeys } = cluster.store.snapshots.at(-1);
      assert.ok(name.includes("-before-restore-") && secretKeys.has("default/new"));
      assert.equal(cluster.history[0], "store-snapshot demo-master-0");
    });

    it("does not promise to save the data again when it is resumed without the masters", async () => {
      await stack.killedAt(/^delete-vm /, restore);
      assert.match(cluster.logged.join(), /present data is saved first/);
      for (const name of masters) await cluster.stop(`demo-${name}`);
      cluster.logged.length = 0;
      await stack.attempt();
      assert.match(cluster.logged.join(), /An earlier run began this restore and saved the cluster's data/);
      assert.doesNotMatch(cluster.logged.join(), /saved first/);
    });

    it("happens once, whether its argument stays, goes or comes back, and again for a new revision", async () => {
      await stack.up(restore);
      stack.write("newer");
      for (const edit of [{}, { restore: null }, restore]) await stack.up(edit);
      assert.deepEqual([stack.secrets, cluster.loads.length], [["old", "newer"], 1]);
      await stack.up({ restore: { revision: 1 } });
      assert.deepEqual(stack.secrets, ["old"]);
    });

    it("is not repeated when every master is lost before any run has seen that it is over", async () => {
      await stack.up(restore);
      await stack.lose(...masters);
      await stack.fails();
      assert.deepEqual([cluster.loads.length, cluster.founders.length], [1, 1]);
    });

    const refusals = {
      "a damaged snapshot": [() => (cluster.store.snapshots[0].isDamaged = true), /restore.snapshot: .* is damaged/],
      "a snapshot of a later Kubernetes": [
        () => (cluster.store.snapshots[0].kubernetesVersion = "1.34.3"),
        /is of Kubernetes 1.34, and the masters run 1.33/,
      ],
      "a store that is down": [() => (cluster.store.isDown = true), /The store does not answer/],
      "an upgrade in the same edit": [() => (restore.kubernetesVersion = "1.34.3"), /Restore first/],
      "the removal of an agent in the same edit": [
        () => (restore.pools = { lin: { count: 1 } }),
        /demo-lin-1 during a restore/,
      ],
    };
    for (const [title, [arrange, message]] of Object.entries(refusals)) {
      it(`refuses ${title}, and touches nothing`, async () => {
        arrange();
        assert.match(await stack.fails(restore), message);
        assert.deepEqual([cluster.history, stack.secrets], [[], ["old", "new"]]);
      });
    }

    it("stops before any master goes if the present data cannot be saved", async () => {
      cluster.onEvent = () => (cluster.store.isDown = true);
      assert.match(await stack.fails(restore), /could not be saved first/);
      assert.deepEqual(stack.did("delete-vm"), []);
    });

    it("leaves nothing behind when it is called off after a kill during that snapshot", async () => {
      await stack.killedAt(/^store-snapshot /, restore);
      await stack.up({ restore: null });
      const left = ["jobs", "secrets"].flatMap((resource) =>
        cluster.objects.list({ resource, namespace: "hybrid-k8s" }),
      );
      assert.deepEqual([left, stack.did("delete-vm"), stack.secrets], [[], [], ["old", "new"]]);
    });

    it("refuses a rotation until it is over, since the new masters have the earlier keys", async () => {
      await stack.killedAt(/^load /, restore);
      assert.match(await stack.fails({ controlPlane: { encryptionKeyRevision: 1 } }), /begun with the earlier keys/);
    });

    it("gives the masters that a killed run has built the settings of the run that goes on", async () => {
      await stack.killedAt(/^restored /, restore);
      await stack.up({ controlPlane: { kubelet: { config: { maxPods: 50 } } } });
      assert.deepEqual(
        cluster.masters.map(({ maxPods }) => maxPods),
        [50, 50, 50],
      );
    });

    it("lifts the taint of a node that repair had stopped at the time of the snapshot", async () => {
      const address = { resource: "nodes", name: "demo-lin-0" };
      const node = cluster.objects.get(address);
      node.spec.taints = [{ key: "node.kubernetes.io/out-of-service", effect: "NoExecute" }];
      const snapshot = cluster.snapshot();
      node.spec.taints = [];
      await stack.up({ restore: { snapshot } });
      assert.deepEqual(cluster.objects.get(address).spec.taints, []);
    });

    it("puts right the nodes that were added, removed, replaced and changed since the snapshot", async () => {
      const lin = {
        count: 3,
        nodes: { 0: { removed: true }, 1: { revision: 1 } },
        kubelet: { config: { maxPods: 50 } },
      };
      await stack.up({ pools: { lin, win: { labels: { a: "yes" } } } });
      await stack.up(restore);
      assertRestoredOnce(["lin-1", "lin-2", ...masters, "win-0"]);
      assert.deepEqual(stack.did("create-vm"), masters);
      const metadataOf = (name) => cluster.objects.get({ resource: "nodes", name }).metadata;
      assert.equal(metadataOf("demo-win-0").labels.a, "yes");
      assert.equal(
        metadataOf("demo-lin-1").annotations["hybrid-k8s/machine"],
        cluster.machines.get("demo-lin-1").machine.vmId,
      );
    });
  });
});
