import assert from "node:assert/strict";
import { compareVersions, minorOf } from "../../src/support/versions";

describe("versions", () => {
  it("are compared by number, not as text", () => {
    assert.deepEqual(["1.34.10", "1.9.0", "1.34.9"].sort(compareVersions), ["1.9.0", "1.34.9", "1.34.10"]);
  });

  it("are the same release with a v or a vendor's suffix, as a kubelet may report it", () => {
    for (const reported of ["v1.34.3", "v1.34.3+vmware.1", "v1.34.3-eks-1234"]) {
      assert.equal(compareVersions(reported, "1.34.3"), 0);
      assert.equal(minorOf(reported), "1.34");
    }
  });

  it("put a node that has reported none before every release", () => {
    assert.ok(compareVersions("", "1.33.0") < 0);
  });
});
