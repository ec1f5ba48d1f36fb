import assert from "node:assert/strict";
import { readDescribed } from "../../src/diff/described";
import { diffDescriptions, refusalsBetween } from "../../src/diff/descriptions";
import { asMarkdown } from "../../src/diff/markdown";
import { reviewPreview } from "../../src/diff/preview";
import { matchesOf } from "../../src/diff/summary";
import { asText } from "../../src/diff/text";
import { platforms } from "../../src/platforms";
import { save } from "../description/file/files";
import { azureCluster, patched, planOf } from "../helpers/clusters";
import { actionsIn } from "./support";

const snapshot = "20270101T060000Z-scheduled-3f2a9c01b7de";
const s3 = { bucket: "backups", accessKeyId: "id", secretAccessKey: { secret: "key" } };
const stored = azureCluster({ etcdSnapshots: { s3 } });
const restored = patched(stored, { restore: { snapshot } });
const described = (description) => readDescribed(save(description), platforms);
const between = (before, after) => diffDescriptions(described(before), described(after), []);

function assertAnnounced(report) {
  const [first, , heading, ...rest] = asText([report]).split("\n");
  assert.match(first, /^Changes to demo: RESTORE FROM A SNAPSHOT/);
  assert.equal(heading, "RESTORE");
  assert.match(rest.slice(0, 2).join("\n"), new RegExp(`${snapshot}.*\n.*SINCE 2027-01-01T06:00:00Z IS LOST`));
  assert.match(asMarkdown([report]), /^### hybrid-k8s: RESTORE/);
  assert.deepEqual(matchesOf([report], "restore"), ["1 cluster"]);
  assert.deepEqual(
    [...new Set(report.nodes.map(({ role, action, drained }) => `${role} ${action} ${drained}`))],
    ["controlPlane replace false", "agent reconfigure false"],
  );
  assert.deepEqual([report.etcd.up, report.capacity[0].least], [0, 0]);
}

describe("a restore in the diff of two descriptions", () => {
  it("comes first, with what is lost, when it is new, of another snapshot or of another revision", () => {
    assertAnnounced(between(stored, restored));
    assertAnnounced(between(patched(stored, { restore: { snapshot: snapshot.replace("2027", "2026") } }), restored));
    assertAnnounced(between(restored, patched(restored, { restore: { revision: 1 } })));
  });

  it("may replace a lone master, but not change the version or take agents away, until it is done", () => {
    const refused = (before, after) =>
      refusalsBetween(described(before), described(after)).map(({ path }) => path.join("."));
    const lone = (base, revision) => patched(base, { controlPlane: { count: 1, revision } });
    assert.deepEqual(refused(lone(stored, 0), lone(restored, 1)), []);
    assert.deepEqual(refused(lone(restored, 0), lone(restored, 1)), ["controlPlane"]);
    const edits = { kubernetesVersion: { kubernetesVersion: "1.34.4" }, "pools.lin": { pools: { lin: { count: 1 } } } };
    for (const [path, edit] of Object.entries(edits)) {
      assert.deepEqual(refused(stored, patched(restored, edit)), [path]);
      assert.deepEqual(refused(restored, patched(restored, edit)), []);
    }
  });

  it("is nothing when it stays, gets its default written out, or goes", () => {
    for (const after of [restored, patched(restored, { restore: { revision: 0 } }), stored]) {
      const report = between(restored, after);
      assert.match(asText([report]), /^Changes to demo: no node is touched/);
      assert.deepEqual([report.restore, matchesOf([report], "restore")], [undefined, []]);
    }
  });
});

describe("revisions and stores in the diff of two descriptions", () => {
  it("says what raising each revision does, and nothing once it has been raised", () => {
    const revoked = azureCluster({ access: { kubeconfigRevision: 1 } });
    const rotated = (encryptionKeyRevision) => azureCluster({ controlPlane: { encryptionKeyRevision } });
    assert.match(asText([between(azureCluster(), revoked)]), /^.*kubeconfig to revoke.*\n\nKeys\n! Every earlier/);
    assert.match(asText([between(rotated(1), rotated(2))]), /^.*key of Secrets to rotate.*\n\nKeys\n~ Every master/);
    for (const same of [revoked, rotated(1)]) assert.equal(between(same, same).renewals, undefined);
  });

  it("says what a new store, another place and no store mean, and touches only masters", () => {
    const withStore = (etcdSnapshots) => patched(stored, { etcdSnapshots });
    const cases = [
      [azureCluster(), stored, /^The masters try the new store/],
      [stored, withStore({ folder: "other" }), /^Snapshots go to another place/],
      [stored, withStore({ s3: { bucket: "other" } }), /^Snapshots go to another place/],
      [stored, azureCluster(), /^Snapshots no longer leave the masters/],
      [stored, withStore({ s3: { secretAccessKey: { secret: "newKey" } } }), /^$/],
    ] as const;
    for (const [before, after, note] of cases) {
      const report = between(before, after);
      assert.match(report.notes.join("\n"), note);
      assert.deepEqual(
        actionsIn(report),
        Object.fromEntries([0, 1, 2].map((at) => [`demo-master-${at}`, "reconfigure"])),
      );
    }
  });
});

describe("a restore and revisions in a preview", () => {
  const nodes = Object.fromEntries(
    planOf().nodes.map(({ name, pool }) => [name, { pool, isMaster: pool === "controlPlane" }]),
  );
  const restoring = { id: "abc", snapshot, takenAt: "", isSaved: true };

  function step(kind, before, after, cluster = "demo") {
    const owner = "urn:pulumi:dev::app::hybrid-k8s:index:AzureCluster";
    const state = (inputs) => inputs && { parent: `${owner}::${cluster}`, inputs: { nodes, ...inputs } };
    const urn = `${owner}$pulumi-nodejs:dynamic/hybrid-k8s:${kind}::${cluster}`;
    return { op: before ? "update" : "create", urn, oldState: state(before), newState: state(after) };
  }
  const review = (...steps) => reviewPreview(save(JSON.stringify({ steps, changeSummary: { same: 1 } })));

  it("is announced in each run in which it is due, and says whether the cluster is saved first", () => {
    const [first] = review(step("Ledger", {}, { restoring, restoreRun: "a" }));
    const silent = { ...restoring, isSaved: false };
    const [again] = review(step("Ledger", { restoring, restoreRun: "a" }, { restoring: silent, restoreRun: "b" }));
    [first, again].forEach(assertAnnounced);
    assert.match(asText([first]), /The cluster is snapshotted first/);
    assert.match(asText([again]), /NO SNAPSHOT IS TAKEN FIRST/);
  });

  it("is not announced once the data is back", () => {
    const begun = { restoring, restoreRun: "a" };
    const [[resumed], [over]] = [begun, { restoreRun: "a" }].map((after) => review(step("Ledger", begun, after)));
    assert.deepEqual([resumed.restore, over.restore, over.notes], [undefined, undefined, []]);
    assert.match(resumed.notes.join(), /began to restore/);
  });

  it("goes before the reports of other clusters", () => {
    const reports = review(step("Ledger", {}, {}, "a"), step("Ledger", {}, { restoring, restoreRun: "a" }, "b"));
    assert.match(asText(reports), /^Changes to b: RESTORE/);
  });

  it("tells a raised revision from one that stays, and from that of a new cluster", () => {
    const raised = [step("Revocation", undefined, { revision: 1 }), step("Rotation", { revision: 1 }, { revision: 2 })];
    assert.deepEqual(review(...raised)[0].renewals, ["kubeconfig", "encryptionKey"]);
    assert.equal(review(step("Rotation", { revision: 2 }, { revision: 2 }))[0].renewals, undefined);
    assert.equal(review(step("Ledger", undefined, {}), raised[0])[0].renewals, undefined);
  });
});
