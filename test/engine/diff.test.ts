import assert from "node:assert/strict";
import fs from "node:fs";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { cli } from "../cli/command";
import { edited, furnishings } from "../diff/edits";
import { answerOf } from "../diff/support";
import { save } from "../description/file/files";
import { azureCluster, errorsOf as mistakesIn, patched, seeded } from "../helpers/clusters";
import { slowInEngine as slow } from "../helpers/quick";
import { mostOut, platforms } from "./day-2-support";
import { assertTrueTo } from "./diff-support";
import { errorsOf, succeeded, useDeployment } from "./support";

const numRuns = Number(process.env.DIFF_RUNS ?? 2);
const seed = Number(process.env.DIFF_SEED ?? seeded.seed);

const diffOf = (before, after) => answerOf("diff", save(before), save(after));

/** Of the changed nodes, all that both reports can know: a preview has no description, and hides secrets. */
const comparable = ({ nodes }) =>
  nodes
    .filter(({ action }) => action !== "none")
    .map(({ name, action, drained, changes }) => ({
      name,
      action,
      drained,
      changes: changes
        .filter(({ after }) => after !== "[secret]")
        .map(({ source, ...change }) => (change.setting.startsWith("kubelet.") ? { ...change, source } : change)),
    }));

/** The resources on which `--fail-on remove,replace` stops. */
const gated = ({ clusters }) =>
  clusters
    .flatMap(({ addons, otherResources }) => [...addons, ...otherResources])
    .filter(({ action, routine }) => /remove|replace/.test(action) && !routine)
    .map(({ action, name, kind, warning }) => [action, name, kind, warning]);

const refusalsIn = ({ errors = [] }) => errors.map(({ path, message }) => `${path}: ${message}`).sort();

const outlookOf = ({ clusters: [{ rollout, capacity, etcd }] }) => [
  rollout.filter(({ stage }) => stage !== "addons"),
  capacity,
  etcd,
];

/** The moments at which etcd was nearest to losing its quorum, which changes as members come and go. */
function worstQuorums(history, masters) {
  const members = new Set(masters.filter(({ action }) => action !== "add").map(({ name }) => name));
  const restarting = new Set();
  const now = ({ size }) => ({ members: size, up: size - restarting.size, needed: Math.floor(size / 2) + 1 });
  const moments = [now(members)];
  for (const [verb, name] of history.map((event) => event.split(" "))) {
    const action = masters.find((node) => node.name === name)?.action;
    if (!action) continue;
    if (verb === "out" && action !== "remove" && action !== "replace") restarting.add(name);
    if (verb === "back") restarting.delete(name);
    if (verb === "remove-etcd-member") members.delete(name);
    if (verb === "join") members.add(name);
    moments.push(now(members));
  }
  const least = Math.min(...moments.map(({ up, needed }) => up - needed));
  return moments.filter(({ up, needed }) => up - needed === least);
}

/** `history` is what the simulated cluster saw during the update. */
function assertRolledOut(history, { nodes, clusters: [{ rollout, capacity, etcd }] }) {
  const those = (test) =>
    nodes
      .filter(test)
      .map(({ name }) => name)
      .sort();
  const seen = (verb) => those(({ name }) => history.includes(`${verb} ${name}`));
  assert.deepEqual(
    seen("out"),
    those(({ action }) => action !== "none" && action !== "add"),
  );
  assert.deepEqual(
    seen("cordon"),
    those(({ drained }) => drained),
  );

  const turns = rollout.map(({ batches }) => batches.flatMap((batch) => batch.nodes));
  const moments = turns.map((names) =>
    history.flatMap((event, at) => (/^(out|back) /.test(event) && names.includes(event.split(" ")[1]) ? [at] : [])),
  );
  assert.deepEqual(
    moments.flat(),
    moments.flat().toSorted((a, b) => a - b),
    history.join(),
  );
  assert.ok(mostOut(history) <= Math.max(0, ...rollout.map((stage) => stage.mostOut)), history.join());

  for (const { pool, before, least } of capacity) {
    const members = nodes.filter((node) => node.pool === pool);
    let [serving, fewest] = [before, before];
    for (const [verb, name] of history.map((event) => event.split(" "))) {
      const action = members.find((node) => node.name === name)?.action;
      if (verb === "out" && action) fewest = Math.min(fewest, --serving);
      if (action === "add" ? verb === "join" : action && action !== "remove" && verb === "back") serving++;
    }
    assert.ok(fewest >= least, `${pool} fell to ${fewest}, below ${least}: ${history.join()}`);
  }
  const masters = nodes.filter(({ pool }) => pool === "controlPlane");
  assert.ok(
    worstQuorums(history, masters).some((moment) => isDeepStrictEqual(moment, etcd)),
    history.join(),
  );
}

for (const [index, [platform, { describeCluster, larger }]] of Object.entries(platforms).entries()) {
  const suite = platform === "Azure" ? describe : slow.describe;
  suite(`diff and review, against the real engine on ${platform}`, function () {
    this.timeout(600_000 + numRuns * 120_000);
    const first = describeCluster({
      kubelet: { config: { maxPods: 60 } },
      pools: { lin: { count: 3, maxUnavailable: 2 } },
    });
    const deployment = useDeployment(() => first);
    const edits = edited(first, platform, larger).filter(({ after }) => mistakesIn(after).length === 0);
    before(async () => succeeded(await deployment.stack.up()));

    /** Gives the refusals. */
    async function assertAgreeWithPreview(after, before = first) {
      deployment.change(after);
      const result = await deployment.stack.preview("--json");
      const [diff, review] = [diffOf(before, after), answerOf("review", save(result.stdout))];
      if (diff.errors || result.code !== 0) {
        assert.notDeepEqual(refusalsIn(diff), [], result.text.slice(-2000));
        for (const refusal of refusalsIn(diff)) assert.ok(errorsOf(result).includes(refusal), errorsOf(result));
        assert.deepEqual(refusalsIn(review), refusalsIn(diff));
        return refusalsIn(diff);
      }
      assertTrueTo(result, diff, { isOffline: true });
      assertTrueTo(result, review, { isOffline: false });
      assert.deepEqual(gated(review), gated(diff));
      assert.deepEqual(comparable(review), comparable(diff));
      if (comparable(diff).length > 0) assert.deepEqual(outlookOf(review), outlookOf(diff));
      return [];
    }

    it("give the engine's own steps and refusals for random edits", () => {
      const property = fc.asyncProperty(edits, async ({ after }) => void (await assertAgreeWithPreview(after)));
      return fc.assert(property, { seed: seed + index, numRuns, endOnFailure: true });
    });

    if (platform === "vSphere") {
      it("give each of several refusals", async () => {
        const patch = { kubernetesVersion: "1.36.0", pools: { win: { addresses: ["192.0.2.51-192.0.2.59"] } } };
        const refusals = await assertAgreeWithPreview(patched(first, patch));
        assert.deepEqual(
          refusals.map((refusal) => refusal.split(":")[0]),
          ["kubernetesVersion", "pools.win.addresses"],
        );
      });
    }

    if (platform === "Azure") {
      const maxPods = patched(first, { pools: { win: { kubelet: { config: { maxPods: 50 } } } } });

      it("are matched by `pulumi preview --diff`, which shows a kubelet change as fields", async () => {
        deployment.change(maxPods);
        const { stdout } = succeeded(await deployment.stack.preview("--diff"));
        const members = stdout
          .split(/^(?= +~ pulumi-nodejs:)/m)
          .filter((block) => /^.*:Member: \(update\)/.test(block));
        assert.equal(members.length, 2, stdout);
        for (const block of members) {
          assert.match(block, /~ kubelet\s*: \{\n\s+~ config\s*: \{[^~]*~ maxPods\s*: 60 => 50\n/);
          assert.doesNotMatch(block, /^\s*[~+-] .*\[secret\]/m);
        }
      });

      it("do not read as harmless when a transformation changes every VM and interface", async () => {
        const program = fs.readFileSync(`${deployment.stack.project}/deploy/index.ts`, "utf8");
        const transformation = `pulumi.runtime.registerStackTransformation(({ type, props, opts }) =>
          type.endsWith(":VirtualMachine") ? { props: { ...props, additionalCapabilities: { ultraSSDEnabled: true } }, opts }
          : type.endsWith(":NetworkInterface") ? { props: { ...props, enableAcceleratedNetworking: true }, opts }
          : undefined);`;
        deployment.change(first);
        deployment.stack.write("deploy/index.ts", program.replace("const config", `${transformation}\nconst config`));
        const result = await deployment.stack
          .preview("--json")
          .finally(() => deployment.stack.write("deploy/index.ts", program));
        const preview = save(succeeded(result).stdout);

        assertTrueTo(result, answerOf("review", preview), { isOffline: false });
        const { status, stdout } = cli(["review", preview, "--fail-on", "remove,replace"]);
        assert.equal(status, 0, stdout);
        assert.match(stdout, /^Changes to cluster: 8 nodes with a changed VM or interface$/m);
        assert.match(
          stdout,
          /^~ update VirtualMachine demo-lin-0\.\.2, .*\n +Warning: No node is drained.*\n +additionalCapabilities\S* unset → .*true.*$/m,
        );
      });

      it("refuse an earlier etcd and Calico before any step, also where the state has neither version", async () => {
        const earlier = patched(first, {
          versions: { etcd: "3.5.21-0" },
          addons: { calico: { version: "3.31.7" } },
          azure: { tags: { team: "red" } },
        });
        const paths = ["addons.calico.version", "versions.etcd"];
        const refusals = await assertAgreeWithPreview(earlier);
        assert.deepEqual(
          refusals.map((refusal) => refusal.split(":")[0]),
          paths,
        );

        const { stack } = deployment;
        const state = await stack.export();
        for (const { inputs, outputs } of state.deployment.resources.filter(({ type }) =>
          /:(Guard|Ledger)$/.test(type),
        ))
          for (const { fixed } of [inputs, outputs])
            for (const path of paths) assert.ok(path in fixed && delete fixed[path]);
        stack.write("earlier.json", JSON.stringify(state));
        succeeded(await stack.run(["stack", "import", "--file", "earlier.json"]));
        const result = await stack.up();
        for (const refusal of refusals) assert.ok(errorsOf(result).includes(refusal), errorsOf(result));
        assert.deepEqual(result.changes, []);

        deployment.change(first);
        assertTrueTo(succeeded(await stack.up()), diffOf(first, first), { isOffline: true });
      });

      it("tell the clusters of one program apart", async () => {
        const second = azureCluster({ name: "next", controlPlane: { count: 1 }, pools: { lin: null, win: null } });
        const program = fs.readFileSync(`${deployment.stack.project}/deploy/index.ts`, "utf8");
        deployment.change(maxPods);
        deployment.stack.write(
          "deploy/index.ts",
          `${program}\nnew AzureCluster("cluster-next", ${JSON.stringify(second)});`,
        );
        const preview = save(succeeded(await deployment.stack.preview("--json")).stdout);
        deployment.stack.write("deploy/index.ts", program);

        const { nodes, clusters } = answerOf("review", preview);
        assert.deepEqual(
          nodes
            .filter(({ action }) => action !== "none")
            .map(({ cluster, name, reasons }) => [cluster, name, ...reasons]),
          [
            ["cluster", "demo-win-0", "kubelet.maxPods 60 → 50, from pool win"],
            ["cluster", "demo-win-1", "kubelet.maxPods 60 → 50, from pool win"],
            ["cluster-next", "next-master-0", "controlPlane goes from 0 to 1 nodes"],
          ],
        );
        const hasCoreDns = clusters.map(({ addons }) => addons.some(({ name }) => name === "coredns"));
        assert.deepEqual(hasCoreDns, [false, true]);
        assert.equal(cli(["review", preview, "--fail-on", "add"]).status, 3);
      });
    }

    it("give every step on add-ons and other resources that come, change and go", async () => {
      const { added, changed, removed } = await furnishings(platform, deployment);
      const apply = async (before, after) => {
        deployment.change(after);
        assertTrueTo(succeeded(await deployment.stack.up()), diffOf(before, after), { isOffline: true });
      };
      const furnished = patched(first, added);
      await apply(first, furnished);
      assert.deepEqual(await assertAgreeWithPreview(patched(first, removed), furnished), []);
      const refurnished = patched(furnished, changed);
      assert.deepEqual(await assertAgreeWithPreview(refurnished, furnished), []);
      await apply(furnished, refurnished);
      await apply(refurnished, first);
    });

    it("give the order, the drains and the least capacity of real updates", async () => {
      let before = first;
      for (let run = 0; run < Math.ceil(numRuns / 2); run++) {
        const candidates = fc.sample(edited(before, platform, larger), { seed: seed + 2 * run + index, numRuns: 30 });
        for (const { after } of candidates.filter(({ after }) => mistakesIn(after).length === 0)) {
          const diff = diffOf(before, after);
          if (diff.errors || diff.clusters[0].rollout.length < 2) continue;
          deployment.change((before = after));
          const start = deployment.cluster.history.length;
          assertTrueTo(succeeded(await deployment.stack.up()), diff, { isOffline: true });
          assertRolledOut(deployment.cluster.history.slice(start), diff);
          break;
        }
      }
      assert.notEqual(before, first);
    });
  });
}
