import fc from "fast-check";
import { ModelWorld } from "../../rig/model/model-world";
import { seeded } from "../helpers/clusters";
import { play } from "./play";
import { sequences } from "./sequences";

const numRuns = Number(process.env.MODEL_RUNS ?? 40);
const seed = Number(process.env.MODEL_SEED ?? seeded.seed);

describe("generated sequences of edits, commands and faults", function () {
  this.timeout(0);
  it(`keep the six rules, in ${numRuns} sequences from the seed ${seed}`, () =>
    fc.assert(
      fc.asyncProperty(sequences(), async (sequence) => void (await play(new ModelWorld(), sequence))),
      { seed, numRuns, includeErrorInReport: true },
    ));
});
