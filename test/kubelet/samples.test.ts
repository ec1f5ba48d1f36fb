import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { needsSharedData, sharedData } from "../helpers/shared";
import { accepted, resolve } from "./resolve";

const samples = () => JSON.parse(fs.readFileSync(path.join(sharedData, "kubelet-samples.json"), "utf8"));

function poolOf({ config = {}, flags }) {
  const pairs = flags.map((flag) => /^([^=]+)=?(.*)$/.exec(flag).slice(1));
  return { config, flags: Object.fromEntries(pairs) };
}

describe("the Windows kubelet settings of other products", () => {
  before(needsSharedData);

  it("are refused only for what is removed, Linux-only, ours to set, contradictory or an unexpanded template", () => {
    const expected =
      /dropped the flag|has no feature gate|only on Linux|This package manages|approves|feature-gates takes|gives logging.verbosity another value/;
    for (const sample of samples()) {
      const { errors } = resolve({ os: "windows", pool: poolOf(sample) });
      assert.deepEqual(
        errors.filter((error) => !expected.test(error)),
        [],
        sample.id,
      );
    }
  });

  it("keep their tuning once the refused flags are removed", () => {
    const pool = poolOf(samples().find(({ id }) => id === "agentbaker"));
    for (const error of resolve({ os: "windows", pool }).errors) delete pool.flags[/flags\.([^:]+):/.exec(error)[1]];
    const { config } = accepted({ os: "windows", pool });
    assert.deepEqual(
      [config.maxPods, config.kubeReserved, config.tlsCipherSuites.length],
      [30, { cpu: "100m", memory: "3891Mi" }, 8],
    );
  });
});
