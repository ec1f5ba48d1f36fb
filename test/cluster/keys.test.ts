import assert from "node:assert/strict";
import fc from "fast-check";
import { deriveToken } from "../../src/cluster/keys";
import { seeded } from "../helpers/clusters";

describe("join tokens", () => {
  it("have Kubernetes' form, and differ between nodes and between clusters", () => {
    fc.assert(
      fc.property(fc.string({ minLength: 1 }), fc.string(), (seed, name) => {
        const tokens = [deriveToken(seed, name), deriveToken(seed, `${name}1`), deriveToken(`${seed}1`, name)];
        for (const token of tokens) assert.match(token, /^[a-z0-9]{6}\.[a-z0-9]{16}$/);
        assert.equal(new Set(tokens.flatMap((token) => token.split("."))).size, 6);
      }),
      seeded,
    );
  });
});
