import assert from "node:assert/strict";
import fc from "fast-check";
import { tables } from "../../src/kubelet/tables";
import { patched, seeded } from "../helpers/clusters";
import { accepted, resolve } from "./resolve";

const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const filled = (fields) => some(fields).filter((record) => Object.keys(record).length > 0);
const size = fc.integer({ min: 1, max: 999 }).map((count) => `${count}Mi`);
const config = some({
  maxPods: fc.integer({ min: 1, max: 250 }),
  featureGates: filled({ MemoryQoS: fc.boolean(), NodeLogQuery: fc.boolean(), EnvFiles: fc.boolean() }),
  evictionHard: filled({ "memory.available": size, "nodefs.available": size, "imagefs.available": size }),
  systemReserved: filled({ memory: size, "ephemeral-storage": size }),
});
const system = fc.constantFrom("linux", "windows");

const flagNames = {
  maxPods: "max-pods",
  featureGates: "--feature-gates",
  evictionHard: "eviction-hard",
  systemReserved: "system-reserved",
};
function asFlags(fields) {
  const entries = (field, map) => Object.entries(map).map((pair) => pair.join(field === "evictionHard" ? "<" : "="));
  const text = (field, value) => (typeof value === "object" ? entries(field, value).join(",") : value);
  return Object.fromEntries(Object.entries(fields).map(([field, value]) => [flagNames[field], text(field, value)]));
}

const reversed = (value) =>
  typeof value === "object"
    ? Object.fromEntries(
        Object.entries(value)
          .map(([key, inner]) => [key, reversed(inner)])
          .reverse(),
      )
    : value;

const layered = (os, cluster, pool) => accepted({ os, cluster: { config: cluster }, pool: { config: pool } });
const forAll = (check) => fc.assert(fc.property(system, config, config, check), seeded);

describe("merging kubelet settings, for any cluster and pool", () => {
  it("equals a JSON merge patch of the defaults with the cluster and then the pool", () =>
    forAll((os, cluster, pool) => {
      assert.deepEqual(layered(os, cluster, pool).config, patched(patched(accepted({ os }).config, cluster), pool));
    }));

  it("names the highest layer that set each field and entry", () =>
    forAll((os, cluster, pool) => {
      const { config, sources } = layered(os, cluster, pool);
      const origin = (pick) =>
        pick(pool) !== undefined ? "pool" : pick(cluster) !== undefined ? "cluster" : "default";
      for (const field of Object.keys(config)) assert.ok(sources[field], field);
      for (const field of Object.keys(flagNames).filter((name) => name in config)) {
        assert.equal(
          sources[field],
          origin((layer) => layer[field]),
        );
        for (const key of Object.keys(config[field])) {
          assert.equal(
            sources[`${field}.${key}`],
            origin((layer) => layer[field]?.[key]),
          );
        }
      }
    }));

  it("gives the same from flags as from fields", () =>
    forAll((os, cluster, pool) => {
      assert.deepEqual(
        accepted({ os, cluster: { flags: asFlags(cluster) }, pool: { flags: asFlags(pool) } }),
        layered(os, cluster, pool),
      );
    }));

  it("gives the same bytes whatever the order of keys, and leaves its input alone", () =>
    forAll((os, cluster, pool) => {
      const before = structuredClone([cluster, pool]);
      assert.equal(
        JSON.stringify(layered(os, cluster, pool)),
        JSON.stringify(layered(os, reversed(cluster), reversed(pool))),
      );
      assert.deepEqual([cluster, pool], before);
    }));

  it("never throws, repeats a flag or loses a required value, whatever it is given", () => {
    const junk = (names) =>
      fc.dictionary(fc.oneof(fc.constantFrom(...names), fc.string()), fc.anything({ maxDepth: 2 }));
    const layer = some({
      config: fc.oneof(junk(tables.field.names("1.34.3")), fc.anything()),
      flags: fc.oneof(junk(tables.flag.names("1.34.3")), fc.anything()),
      allowUnknown: fc.anything(),
    });
    const property = fc.property(system, layer, layer, (os, cluster, pool) => {
      const { config, flags } = resolve({ os, cluster, pool });
      assert.equal(new Set(flags.map((flag) => flag.split("=")[0])).size, flags.length);
      assert.deepEqual([config.authentication.anonymous, config.clusterDNS], [{ enabled: false }, ["10.96.0.10"]]);
    });
    fc.assert(property, { ...seeded, numRuns: 300 });
  });
});
