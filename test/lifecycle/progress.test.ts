import assert from "node:assert/strict";
import { removeMember } from "../../src/lifecycle/leave";
import { TestStack } from "./stack";
import { masters, TestCluster } from "./support";

const REMINDER = /\(\d+ (s|min( \d+ s)?) so far, (no )?limit/;
const pace = { maxUnavailable: 1, joinSeconds: 900, readySeconds: 900, drainSeconds: 900, changeSeconds: 900 };
const upgraded = { kubernetesVersion: "1.34.3" };
const maxPods = { kubelet: { config: { maxPods: 50 } } };

/** One node's lines, without its name. */
const linesOf = ({ statuses }, node) =>
  statuses.flatMap(({ line }) => (line.startsWith(`demo-${node}: `) ? line.slice(`demo-${node}: `.length) : []));

async function clusterOf(names) {
  const cluster = await TestCluster.of(names);
  cluster.statuses.length = 0;
  return cluster;
}

/** Each piece of work: the nodes that it starts with, the node that it is about, and the steps that a user is told. */
const works = {
  "a join": [
    ["master-0"],
    "win-0",
    (cluster) => cluster.add(cluster.member("win-0", {}, { pace, windowsPassword: "S3cret-password" })),
    ["Waiting to join", "Done"],
  ],
  "a reconfiguration": [
    ["master-0", "lin-0"],
    "lin-0",
    (cluster) => cluster.change("lin-0", maxPods, { pace }),
    ["Applying its settings", "Waiting to be Ready", "Done"],
  ],
  "a master's upgrade": [
    masters,
    "master-0",
    (cluster) => cluster.change("master-0", upgraded, { pace }),
    ["Checking that etcd", "Draining", "Upgrading from 1.33.4 to 1.34.3", "Waiting to be Ready", "Done"],
  ],
  "a master's removal": [
    masters,
    "master-2",
    (cluster) => removeMember(cluster.context, cluster.member("master-2", {}, { pace })),
    ["Checking that etcd", "Draining", "Removing it from etcd", "Deleting its Node", "Done"],
  ],
};

describe("the status lines of a run", () => {
  for (const [title, [names, node, work, steps]] of Object.entries(works)) {
    it(`name the node at each step of ${title}`, async () => {
      const cluster = await clusterOf(names);
      await work(cluster);
      const lines = linesOf(cluster, node);
      assert.equal(lines.length, cluster.statuses.length);
      assert.deepEqual(
        lines.map((line, at) => line.slice(0, steps[at]?.length)),
        steps,
      );
    });

    it(`explain the wait and show no secret, wherever in ${title} the API stops answering`, async () => {
      // Each run has an outage at every 15th request, so together they have one at every request.
      for (let offset = 0; offset < 15; offset++) {
        const cluster = await clusterOf(names);
        const { clock, api, statuses } = cluster;
        const outages = [];
        let requests = 0;
        api.intercept = ({ path }) => {
          const now = clock.elapsedSeconds();
          if (now < outages.at(-1)?.until) return 503;
          if (requests++ % 15 !== offset) return undefined;
          outages.push({ path, from: now, until: now + 30 });
          return 503;
        };
        await work(cluster);
        assert.ok(outages.length > 0);
        const isExplained = ({ from, until }) =>
          statuses.some(({ line, second }) => second >= from && second <= until && REMINDER.test(line));
        assert.deepEqual(
          outages.filter((outage) => !isExplained(outage)),
          [],
        );
        assert.equal(linesOf(cluster, node).length, statuses.length);
        assert.doesNotMatch(linesOf(cluster, node).join(), /0123456789abcdef|S3cret/);
      }
    });
  }

  it("say whose turn it is", async () => {
    const cluster = await clusterOf(["master-0", "lin-0", "win-0"]);
    await cluster.takeOut("demo-win-0", "win");
    await assert.rejects(cluster.change("lin-0", maxPods), /Gave up/);
    const [first, ...later] = linesOf(cluster, "lin-0");
    assert.equal(first, "Waiting for its turn. Out of service: demo-win-0.");
    assert.equal(later.length, 3);
    for (const line of later) assert.match(line, /^Waiting for its turn \(.* limit 3 min 10 s\)\. .*demo-win-0/);
  });

  it("name the pod that blocks a drain", async () => {
    const cluster = await clusterOf(["master-0", "lin-0"]);
    cluster.runPod("database", "demo-lin-0");
    await cluster.setFaults({ guardedPods: ["database"] });
    await assert.rejects(removeMember(cluster.context, cluster.member("lin-0")), /Gave up/);
    assert.match(linesOf(cluster, "lin-0").at(-1), /^Draining \(1\d s so far, limit 40 s\).*budget.*default\/database/);
  });

  it("tell of a slow store, and of every node, in a restore", async () => {
    const stack = await TestStack.of({ masters: 1 });
    const { cluster } = stack;
    const snapshot = cluster.snapshot();
    const verify = cluster.store.verify.bind(cluster.store);
    cluster.store.verify = (name) => cluster.clock.sleep(15_000).then(() => verify(name));
    cluster.statuses.length = 0;
    await stack.up({ restore: { snapshot } });
    assert.ok(cluster.statuses.some(({ line }) => line.startsWith(`Waiting for the store to send ${snapshot} (10 s`)));
    assert.match(linesOf(cluster, "master-0").join("\n"), /^Saving a snapshot[^]*snapshot is restored[^]*Done\.$/);
    assert.match(linesOf(cluster, "lin-0").join("\n"), /^Reconnecting[^]*Done\.$/);
  });
});
