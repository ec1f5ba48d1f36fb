import assert from "node:assert/strict";
import { imported, linuxPool, withConfig } from "./support";

const ranksOn = ({ notes }, key) => notes.filter(({ path }) => path.at(-1) === key).map(({ rank }) => rank);
const inPool = (fields) => imported({ agentPoolProfiles: [{ ...linuxPool, ...fields }] });

describe("the ranks of an import's notes", () => {
  it("puts lost data disks above a caching mode, and never calls an unknown field harmless", () => {
    const result = inPool({ dataDiskCachingType: "ReadOnly", novel: 1, diskSizesGB: [128] });
    const ranked = result.notes.filter(({ path }) => /Caching|novel|diskSizes/.test(path.at(-1)));
    assert.deepEqual(
      ranked.map(({ path, rank }) => `${rank} ${path.at(-1)}`),
      ["decide diskSizesGB", "change novel", "harmless dataDiskCachingType"],
    );
  });

  it("has the user decide each blank, and each warning of the result", () => {
    const { blanks, notes } = imported({ orchestratorProfile: { orchestratorVersion: "1.9.1" }, linuxProfile: null });
    const toDecide = notes.flatMap(({ rank, message }) => (rank === "decide" ? message : [])).join("\n");
    assert.ok(blanks.length > 0);
    for (const blank of blanks) assert.ok(toDecide.includes(`Fill in ${blank}`), blank);
    assert.match(toDecide, /The whole internet can reach the API/);
  });

  it("ranks by the value, where that says whether anything is lost", () => {
    const cases = [
      ["containerRuntime", (containerRuntime) => withConfig({ containerRuntime }), "containerd", "docker", "change"],
      [0, (enabled) => withConfig({ addons: [{ name: "tiller", enabled }] }), false, true, "decide"],
      ["enableIPv6Only", (enableIPv6Only) => imported({ featureFlags: { enableIPv6Only } }), false, true, "decide"],
      [
        "--client-ca-file",
        (file) => withConfig({ kubeletConfig: { "--client-ca-file": file } }),
        "/etc/kubernetes/certs/ca.crt",
        "/etc/kubernetes/certs/company.crt",
        "change",
      ],
    ];
    for (const [key, given, harmless, other, rank] of cases) {
      assert.deepEqual(ranksOn(given(harmless), key), ["harmless"], key);
      assert.deepEqual(ranksOn(given(other), key), [rank], key);
    }
  });
});
