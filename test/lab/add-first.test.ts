import assert from "node:assert/strict";
import { stringify } from "yaml";
import { errorsOf, succeeded } from "../engine/support";
import { slowInLab as slow } from "../helpers/quick";
import { command, deployWeb, watchWeb } from "./day-2-support";
import { labCluster, useLab } from "./support";

const lin = (fields) => ({ pools: { lin: fields } });

slow.describe("a pool of one node that adds first", function () {
  this.bail(true);
  const cluster = useLab(labCluster({ controlPlane: { count: 1 }, pools: { win: null, lin: { count: 1 } } }));
  const agents = () => [...cluster.lab.nodes.keys()].filter((name) => name.includes("-lin-")).sort();
  const hostsOfPods = async () =>
    (await cluster.get("pods -l app=web --field-selector=status.phase=Running")).items.map(({ spec }) => spec.nodeName);
  let web;
  after(() => web?.stop());

  it("comes up, and runs a Deployment that tolerates no other node", async () => {
    succeeded(await cluster.up());
    await deployWeb(cluster, { affinity: undefined, tolerations: [] });
    web = await watchWeb(cluster.lab);
    assert.deepEqual(await hostsOfPods(), ["lab-lin-0", "lab-lin-0"]);
  });

  it("keeps its node in service when the successor fails", async () => {
    const steps = { afterJoin: [{ name: "broken", script: "exit 3" }] };
    assert.match(errorsOf(await cluster.up(lin({ replacement: "addFirst", revision: 1, steps }))), /lab-lin-0b/);
    assert.deepEqual(agents(), ["lab-lin-0", "lab-lin-0b"]);
    assert.deepEqual(await hostsOfPods(), ["lab-lin-0", "lab-lin-0"]);
    web.assertAlwaysAnswered();
  });

  it("answers throughout the replacement, once that is fixed", async () => {
    succeeded(await cluster.up(lin({ steps: null })));
    assert.deepEqual([agents(), await cluster.readyNodes()], [["lab-lin-0b"], ["lab-lin-0b", "lab-master-0"]]);
    assert.deepEqual(await hostsOfPods(), ["lab-lin-0b", "lab-lin-0b"]);
    web.assertAlwaysAnswered();
  });

  it("passes the doctor under its new name", async () => {
    cluster.stack.write("now.yaml", stringify(cluster.description));
    const { text } = await command(cluster, "doctor", "now.yaml");
    assert.match(text, /2 nodes compared/);
    assert.doesNotMatch(text, /not in the cluster|not in this description/);
  });

  it("answers throughout a replacement in one update, which gives the first name back", async () => {
    succeeded(await cluster.up(lin({ nodes: { 0: { revision: 1 } } })));
    assert.deepEqual([agents(), await hostsOfPods()], [["lab-lin-0"], ["lab-lin-0", "lab-lin-0"]]);
    web.assertAlwaysAnswered();
  });
});
