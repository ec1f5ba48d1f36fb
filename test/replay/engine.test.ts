// The model of the engine is an assumption too. This plays the same sequences on it and on the real engine.
import assert from "node:assert/strict";
import fc from "fast-check";
import { ModelWorld } from "../../rig/model/model-world";
import { RealWorld } from "../../rig/model/real-world";
import { seeded } from "../helpers/clusters";
import { requireTool } from "../helpers/tools";
import { play, storyOf } from "../model/play";
import { sequences } from "../model/sequences";

const count = Number(process.env.REPLAY_RUNS ?? 30);
const seed = Number(process.env.MODEL_SEED ?? seeded.seed);

/** With one pool and one node out at a time, the order of a rollout is fixed. */
const samples = fc
  .sample(sequences(4), { seed, numRuns: count })
  .map((sequence, index) => ({ ...sequence, poolLimit: 1, clusterLimit: 1, onlyOs: index % 2 ? "windows" : "linux" }));

/** Whether how far a command got depends on timing: a fault struck midway, or it failed while new agents were being built. */
function isRace({ fault, ending, history }) {
  const agentsThat = (verb) =>
    history
      .filter((event) => event.startsWith(`${verb} `) && !event.includes("master"))
      .map((event) => event.split(" ")[1]);
  const hasNewAgent = agentsThat("create-vm").some((name) => !agentsThat("delete-vm").includes(name));
  return fault?.at !== undefined || (ending !== "succeeded" && hasNewAgent);
}

const viewOf = ({ command, ending, nodes }) => ({ command, ending, nodes });

describe("the real engine, on generated sequences", function () {
  this.timeout(1_800_000);
  const totals = { commands: 0, compared: 0 };
  after(() =>
    console.log(`      Compared ${totals.compared} of ${totals.commands} commands. The rules were checked on all.`),
  );

  samples.forEach((sequence, index) => {
    it(`keeps the rules and does as the model does, in sequence ${index} from the seed ${seed}`, async function () {
      const modelled = await play(new ModelWorld(), sequence);
      const real = await play(new RealWorld(await requireTool(this, "pulumi")), sequence);
      totals.commands += real.length;
      for (const [at, entry] of real.entries()) {
        const expected = modelled[at];
        try {
          assert.deepEqual(viewOf(entry), expected && viewOf(expected));
        } catch (error) {
          // From here on, the two have different clusters.
          if (expected && [entry, expected].some(isRace)) return;
          throw new Error(
            error.message +
              `\n\nThe model:\n${storyOf(modelled.slice(0, at + 1))}\n\nThe engine:\n${storyOf(real.slice(0, at + 1))}`,
            { cause: error },
          );
        }
        totals.compared++;
      }
    });
  });
});
