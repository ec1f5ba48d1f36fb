// What `exportClusterFile` writes, as the commands read it.
import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { artifacts } from "../../dist/cli/artifacts";
import { plan } from "../../dist/cli/plan";
import { validate } from "../../dist/cli/validate";
import { exportClusterFile } from "../../src/platforms/cluster-file";
import { save } from "../description/file/files";
import { azureCluster, errorsOf, patched, vsphereCluster } from "../helpers/clusters";

const output = pulumi.output("from another resource");
const exported = (args) => save(exportClusterFile(args), "cluster.json");
const pathsOf = (problems) => problems.map(({ path }) => path);

const withOutputs = azureCluster({
  azure: { subnetId: output, outboundAddress: output },
  network: { nodeCidr: "10.30.0.0/22" },
  admin: { windowsPassword: output },
  pools: { win: { image: { id: output } } },
});

function* fieldsOf(value, path = []) {
  for (const [key, inner] of Object.entries(value)) {
    yield [...path, key];
    if (inner?.constructor === Object) yield* fieldsOf(inner, [...path, key]);
  }
}

describe("an export with values that are not known yet", () => {
  it("is valid, with a note on each value that was not checked", () => {
    const { json, text } = validate(exported(withOutputs));
    assert.deepEqual(pathsOf(json.notes), ["azure.subnetId", "azure.outboundAddress", "pools.win.image.id"]);
    assert.match(text, /is valid: 7 nodes, 0 warnings, 3 values not checked\./);
  });

  it("has its other values checked", () => {
    const file = exported(patched(withOutputs, { pools: { win: { kubelet: { config: { maxPod: 9 } } } } }));
    assert.throws(() => validate(file), /pools\.win\.kubelet\.config\.maxPod\n.*maxPods/);
  });

  it("is refused for the same fields as the component refuses an output in", () => {
    const more = {
      mirror: { files: "https://mirror.example.test", images: "registry.example.test" },
      versions: { containerd: "2.1.4" },
      kubelet: { config: { maxPods: 50 }, flags: { v: "2" } },
      addons: { metricsServer: { enabled: true, values: { replicas: 2 } } },
      pools: { lin: { labels: { team: "a" } } },
    };
    const verdicts = new Set();
    for (const base of [azureCluster({ ...more, azure: { tags: { a: "b" } } }), vsphereCluster(more)]) {
      assert.deepEqual(errorsOf(base), []);
      for (const path of fieldsOf(base)) {
        const args = patched(
          base,
          path.reduceRight((inner, key) => ({ [key]: inner }), output),
        );
        const expected = [...new Set(errorsOf(args).map((error) => error.split(":")[0]))];
        let refused = [];
        try {
          validate(exported(args));
        } catch (error) {
          refused = error.problems.map((problem) => problem.path.join("."));
        }
        assert.deepEqual(refused.toSorted(), expected.toSorted(), path.join("."));
        assert.ok(!refused.some((field) => field.includes("__pulumi")), path.join("."));
        verdicts.add(refused.length > 0);
      }
    }
    assert.equal(verdicts.size, 2);
  });

  it("is planned with those values unknown", async () => {
    const { json, text } = await plan(exported(withOutputs));
    const { inputs } = json.resources.findLast(({ type }) => type.endsWith(":VirtualMachine"));
    assert.equal(inputs.storageProfile.imageReference, "[unknown]");
    assert.equal(json.notes.length, 3);
    assert.doesNotMatch(JSON.stringify(json) + text, /__pulumiOutput|\[object /);
  });

  it("gives no image whose name is not known, and says that one may be missing", async () => {
    const listOf = async (tag) => {
      const addons = { metricsServer: { enabled: true, values: { image: { tag } } } };
      const { images, notes } = (await artifacts(exported(azureCluster({ addons })), {})).json;
      return { images: images.map(({ image }) => image), notes };
    };
    const [known, unknown] = [await listOf("v9"), await listOf(output)];
    assert.deepEqual(
      unknown.images,
      known.images.filter((image) => !image.endsWith("metrics-server:v9")),
    );
    assert.equal(unknown.images.length, known.images.length - 1);
    assert.equal(unknown.notes[0].path, "addons.metricsServer.values.image.tag");
    assert.match(unknown.notes[0].message, /missing from the list/);
  });

  it("is refused an option that only a program has", () => {
    assert.throws(() => validate(save(azureCluster()), { stack: "prod" }), /--stack is for a program/);
  });
});
