import assert from "node:assert/strict";
import { measureTraffic } from "../../bench/traffic";

// An average over all nodes would hide growth behind a run's fixed cost, and vary with the mix of nodes, whose tasks
// differ in size. So these compare what one more agent costs, and each step adds as many to one pool as to the other.
const sizes = [11, 21, 41];

/** Names grow by a digit, and the two pools meet at a Lease by chance. */
const TOLERANCE = 1.02;

describe("the traffic to the API", () => {
  const measured = [];
  before(async () => {
    for (const nodes of sizes) measured.push(await measureTraffic("azure", nodes));
  });

  for (const [run, title] of [
    ["rollout", "a rollout of one kubelet setting"],
    ["unchanged", "a run that changes nothing"],
  ]) {
    for (const unit of ["requests", "bytes"]) {
      it(`takes no more ${unit} for a node of a larger cluster, in ${title}`, () => {
        const [early, late] = [1, 2].map(
          (at) => (measured[at][run][unit] - measured[at - 1][run][unit]) / (sizes[at] - sizes[at - 1]),
        );
        assert.ok(measured[0][run][unit] > 0);
        assert.ok(late <= early * TOLERANCE, `One more node takes ${late} ${unit}, and in a small cluster ${early}.`);
      });
    }
  }
});
