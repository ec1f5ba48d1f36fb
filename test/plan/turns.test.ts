import assert from "node:assert/strict";
import fc from "fast-check";
import { planTurns } from "../../src/plan/turns";
import { seeded } from "../helpers/clusters";

const nodes = ["m0", "m1", "m2", "a0", "a1", "a2", "a3", "b0", "b1"].map((name) => ({
  name,
  pool: name[0],
  role: name[0] === "m" ? ("controlPlane" as const) : ("agent" as const),
}));
const names = nodes.map(({ name }) => name);
/** What each node waits for, as text. Those that wait for nothing are left out. */
function turnsOf(standing, limits = {}) {
  const turns = planTurns(nodes, { roster: names, mending: [], upgrading: false, ...standing }, limits);
  return Object.fromEntries([...turns].flatMap(([name, before]) => (before.length ? [[name, before.join(" ")]] : [])));
}
const without = (absent) => names.filter((name) => name !== absent);

describe("the turns of nodes", () => {
  it("take the masters one by one, and then each pool in as many lanes as its limit", () => {
    const expected = { m1: "m0", m2: "m1", a0: "m2", a1: "m2", a2: "a0", a3: "a1", b0: "m2", b1: "b0" };
    assert.deepEqual(turnsOf({}, { a: 2, b: 1 }), expected);
  });

  it("let all agents of a new cluster join at once, after the masters", () => {
    const agents = Object.fromEntries(names.slice(3).map((name) => [name, "m2"]));
    assert.deepEqual(turnsOf({ roster: [] }), { m1: "m0", m2: "m1", ...agents });
  });

  it("pass over an agent that has not joined", () => {
    const { a1, a2 } = turnsOf({ roster: without("a1") });
    assert.deepEqual([a1, a2], ["m2", "a0"]);
  });

  it("have a missing master join before the next is touched", () => {
    const { m1, m2 } = turnsOf({ roster: without("m1") });
    assert.deepEqual([m1, m2], ["m0", "m1"]);
  });

  it("begin with the agents that must be mended, all at once and before any master", () => {
    const expected = { m0: "a2 b1", m1: "m0", m2: "m1", a0: "m2", a1: "a0", a3: "a1", b0: "m2" };
    assert.deepEqual(turnsOf({ mending: ["a2", "b1"] }), expected);
  });

  it("begin with the masters that must be mended, one by one and the most urgent first", () => {
    const { m0, m1, m2, a0 } = turnsOf({ mending: ["m2", "m1"] });
    assert.deepEqual({ m2, m1, m0, a0 }, { m2: undefined, m1: "m2", m0: "m1", a0: "m0" });
  });

  it("mend an agent after the masters in an upgrade, but before the other agents", () => {
    const expected = { m0: "m1", m2: "m0", a2: "m2", a0: "a2", a1: "a0", a3: "a1", b0: "a2", b1: "b0" };
    assert.deepEqual(turnsOf({ mending: ["a2", "m1"], upgrading: true }), expected);
  });

  it("ignore a node to be mended that is no longer described", () => {
    assert.deepEqual(turnsOf({ mending: ["gone"] }), turnsOf({}));
  });

  it("have no circle and never two masters at once, however the nodes stand", () => {
    const standings = fc.record({
      roster: fc.subarray(names),
      mending: fc.shuffledSubarray(names),
      upgrading: fc.boolean(),
    });
    const property = fc.property(standings, (standing) => {
      const turns = planTurns(nodes, standing, { a: 2 });
      const done = new Set();
      while (done.size < names.length) {
        const next = names.filter((name) => !done.has(name) && turns.get(name).every((other) => done.has(other)));
        assert.ok(next.length > 0 && next.filter((name) => name[0] === "m").length <= 1);
        for (const name of next) done.add(name);
      }
    });
    fc.assert(property, seeded);
  });
});
