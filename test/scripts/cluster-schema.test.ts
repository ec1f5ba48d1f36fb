import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import Ajv from "ajv";
import { parse } from "yaml";
import schema from "../../cluster.schema.json";
import { root } from "../cli/command";
import { azureCluster, errorsOf, vsphereCluster } from "../helpers/clusters";

describe("the JSON Schema of cluster files", () => {
  let accepts;
  before(() => void (accepts = new Ajv({ allowUnionTypes: true }).compile(schema)));

  for (const example of ["azure.yaml", "vsphere.yaml"]) {
    it(`accepts examples/${example}, which names it`, () => {
      const text = fs.readFileSync(path.join(root, "examples", example), "utf8");
      assert.ok(accepts(parse(text)), JSON.stringify(accepts.errors));
      assert.match(text, /^# yaml-language-server: \$schema=\.\.\/cluster\.schema\.json$/m);
    });
  }

  it("accepts the short spellings that the reader does", () => {
    const win = { windowsVersion: 2025, taints: ["tier=web:NoSchedule"], zones: [1, 2], labels: { gpu: true } };
    const description = { ...azureCluster({ pools: { win } }), kubelet: null };
    assert.deepEqual(errorsOf(description), []);
    assert.ok(accepts(description), JSON.stringify(accepts.errors));
  });

  it("accepts { secret: KEY } only where a secret may be", () => {
    const secret = { secret: "key" };
    assert.ok(accepts(vsphereCluster({ admin: { windowsPassword: secret }, vsphere: { password: secret } })));
    assert.ok(!accepts(vsphereCluster({ vsphere: { datastore: secret } })));
  });

  const mistakes = {
    "a misspelt field": { pools: { win: { cuont: 2 } } },
    "an unknown choice": { pools: { win: { os: "macos" } } },
    "a number out of range": { pools: { win: { count: -1 } } },
    "an even number of masters": { controlPlane: { count: 2 } },
    "a missing version": { kubernetesVersion: null },
    "the other platform's field": { pools: { win: { cpus: 4 } } },
    "both platforms": { vsphere: vsphereCluster().vsphere },
  };
  for (const [mistake, patch] of Object.entries(mistakes)) {
    it(`refuses ${mistake}, as the reader does`, () => {
      assert.notDeepEqual(errorsOf(azureCluster(patch)), []);
      assert.ok(!accepts(azureCluster(patch)));
    });
  }
});
