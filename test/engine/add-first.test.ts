import assert from "node:assert/strict";
import { reviewPreview } from "../../src/diff/preview";
import { asText } from "../../src/diff/text";
import { save } from "../description/file/files";
import { slowInEngine as slow } from "../helpers/quick";
import { assertOrder, leftovers, nodesThat, platforms, useLife } from "./day-2-support";
import { errorsOf, readyNodes, succeeded } from "./support";

const win = (fields) => ({ pools: { win: fields } });
const touchedMachines = ({ history }) => history.filter((event) => event.includes("-vm "));

for (const [platform, { describeCluster, machineCount }] of Object.entries(platforms)) {
  // vSphere has all that Azure has, and static addresses besides.
  const suite = platform === "vSphere" ? describe : slow.describe;
  suite(`the real engine, with a pool on ${platform} that adds first`, function () {
    this.timeout(600_000);
    this.bail(true);
    const addresses = platform === "vSphere" ? { addresses: ["192.0.2.50-192.0.2.52"] } : {};
    const life = useLife(
      describeCluster({
        controlPlane: { count: 1 },
        pools: { lin: null, win: { count: 2, ...addresses } },
        timeouts: { readySeconds: 10 },
      }),
    );
    const { cluster } = life;
    const agents = async () => Object.values((await life.stack.outputs()).nodes).filter(({ pool }) => pool === "win");
    afterEach(() => cluster.setFaults());

    it("builds the cluster", async () => void succeeded(await life.run("up")));

    slow.it("touches no machine when it is turned on", async () => {
      life.edit(win({ replacement: "addFirst" }));
      assert.deepEqual(succeeded(await life.run("up")).history, []);
    });

    it("cordons no node while the successor is not Ready", async () => {
      await cluster.setFaults({ neverReady: { "demo-win-0b": "The image is bad" } });
      life.edit(win({ replacement: "addFirst", revision: 1 }));
      const result = await life.run("up");
      assert.match(errorsOf(result), /demo-win-0b to be Ready\. It is not Ready: The image is bad/);
      assert.deepEqual([touchedMachines(result), nodesThat(result.history, "cordon")], [["create-vm win-0b"], []]);
    });

    slow.it("removes that successor after a revert, and keeps the old nodes", async () => {
      life.edit(win({ revision: null }));
      assert.deepEqual(touchedMachines(succeeded(await life.run("up"))), ["delete-vm win-0b"]);
      life.edit(win({ revision: 1 }));
    });

    slow.it("is reviewed as two replacements that cost no capacity", async () => {
      const [report] = reviewPreview(save(succeeded(await life.stack.preview("--json")).stdout, "preview.json"));
      const text = asText([report]);
      assert.match(text, /replace demo-win-0\.\.1 \(win, drained\)\n {4}revision 0 → 1\n\n/);
      assert.match(text, /1\. Successors: demo-win-0b beside demo-win-0\n {2}2\. Agents: demo-win-1\n/);
      assert.deepEqual(report.capacity.at(-1), { pool: "win", before: 2, least: 2, after: 2, peak: 3 });
      assert.deepEqual(report.otherResources, []);
    });

    it("replaces both nodes with one extra machine, and two nodes in service throughout", async () => {
      let [least, most] = [Infinity, 0];
      cluster.onEvent = () => {
        const nodes = cluster.objects.list({ resource: "nodes" }).filter(({ spec }) => !spec.unschedulable);
        const serving = readyNodes(cluster).filter((name) => nodes.some(({ metadata }) => metadata.name === name));
        [least, most] = [Math.min(least, serving.length - 1), Math.max(most, cluster.machines.size - 1)];
      };
      const { history } = succeeded(await life.run("up"));
      cluster.onEvent = undefined;
      assertOrder(history, "cordon win-1", "delete-vm win-1", "ready win-1", "cordon win-0", "delete-vm win-0");
      assert.deepEqual([least, most, machineCount(life), leftovers(cluster)], [2, 3, 3, []]);
      const nodes = await agents();
      assert.deepEqual(
        nodes.map(({ name, index }) => `${index} ${name}`),
        ["0 demo-win-0b", "1 demo-win-1"],
      );
      assert.equal(new Set(nodes.flatMap((node) => node.addresses)).size, 2);
    });

    it("then has nothing to do, even when it is turned off", async () => {
      life.edit(win({ replacement: null }));
      succeeded(await life.stack.preview("--expect-no-changes"));
    });

    slow.it("rebuilds the renamed node by its index, delete first while it is off", async () => {
      life.edit(win({ nodes: { 0: { revision: 1 } } }));
      assert.deepEqual(touchedMachines(succeeded(await life.run("up"))), ["delete-vm win-0b", "create-vm win-0b"]);
    });

    slow.it("builds a successor for another index on what the first one freed", async () => {
      life.edit(win({ replacement: "addFirst", nodes: { 1: { revision: 1 } } }));
      assert.deepEqual(touchedMachines(succeeded(await life.run("up"))), ["create-vm win-1b", "delete-vm win-1"]);
    });

    slow.it("keeps the predecessor of a successor whose step fails, even with --continue-on-error", async () => {
      await cluster.setFaults({ stepFails: { "demo-win-1": "The step failed" } });
      const steps = { afterJoin: [{ name: "check", script: "exit 1" }] };
      life.edit(win({ nodes: { 1: { revision: 2 } }, steps }));
      const result = await life.run("up", "--continue-on-error");
      assert.match(errorsOf(result), /The step failed/);
      assert.deepEqual([touchedMachines(result), nodesThat(result.history, "cordon")], [["create-vm win-1"], []]);
    });

    slow.it("refreshes and destroys all of it with the program", async () => {
      for (const command of ["refresh", "destroy"]) succeeded(await life.run(command, "--run-program"));
      assert.equal(machineCount(life), 0);
    });
  });
}
