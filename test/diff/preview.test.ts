// Previews that are slow or hard to get from the engine. test/engine/diff.test.ts has real ones.
import assert from "node:assert/strict";
import { review as reviewCommand } from "../../src/cli/review";
import { reviewPreview } from "../../src/diff/preview";
import { asText } from "../../src/diff/text";
import { save } from "../description/file/files";
import { planOf } from "../helpers/clusters";
import { readFlowchart } from "./flowchart";
import { actionsIn } from "./support";

const { nodes } = planOf();
const [masters, windows] = ["controlPlane", "win"].map((name) => nodes.filter(({ pool }) => pool === name));

function step(op, type, name, inputs, owner = "AzureCluster") {
  const state = { parent: `urn:pulumi:dev::app::hybrid-k8s:index:${owner}::demo`, inputs };
  return {
    op,
    urn: `urn:pulumi:dev::app::hybrid-k8s:index:${owner}$pulumi-nodejs:dynamic/hybrid-k8s:${type}::${name}`,
    ...(op === "create" ? {} : { oldState: state }),
    ...(op === "delete" ? {} : { newState: state }),
  };
}

const secrets = { access: "[secret]", token: "[secret]", windowsPassword: "[secret]" };
const member = (op, node, owner?) =>
  step(
    op,
    "Member",
    `demo-${node.name}`,
    { node: JSON.stringify(node), machine: {}, pace: { maxUnavailable: 5 }, poolLimit: 1, ...secrets },
    owner,
  );
const previewOf = (steps) => JSON.stringify({ steps, changeSummary: { same: 1 } });
const review = (...steps) => reviewPreview(save(previewOf(steps)));

describe("the review of a preview", () => {
  it("reports on a node pool, which has no masters and no etcd", () => {
    const listed = Object.fromEntries(windows.map(({ name, pool }) => [name, { pool, isMaster: false }]));
    const ledger = step("update", "Ledger", "demo", { nodes: listed }, "AzureNodePool");
    const [{ nodes, capacity, etcd }] = review(ledger, member("update", windows[0], "AzureNodePool"));
    assert.deepEqual(
      nodes.map(({ reasons }) => reasons),
      [["windowsPassword changes (secret)"], []],
    );
    assert.deepEqual([capacity, etcd], [[{ pool: "win", before: 2, least: 1, after: 2 }], undefined]);
  });

  it("counts a replacement's steps as one, and claims no capacity when it cannot see the other nodes", () => {
    const [report] = review(
      ...["delete-replaced", "replace", "create-replacement"].map((op) => member(op, windows[1])),
    );
    assert.deepEqual(actionsIn(report), { "demo-win-1": "replace" });
    assert.deepEqual(report.capacity, []);
    assert.match(asText([report]), /built anew, though no setting changed[^]*--show-sames/);
  });

  it("draws the rollout in Markdown, before the verdict of --fail-on", async () => {
    const steps = [member("replace", masters[1]), member("replace", windows[0]), member("delete", windows[1])];
    const { text } = await reviewCommand(save(previewOf(steps)), { markdown: true, failOn: ["remove"] });
    const blocks = (await import("marked")).lexer(text).filter(({ type }) => type !== "space");
    assert.deepEqual(
      blocks.map(({ lang, type }) => lang ?? type),
      ["heading", "diff", "mermaid", "paragraph"],
    );
    assert.deepEqual((await readFlowchart(blocks[2].text)).groups, {
      "1. Masters": [["controlPlane", "replace 1", "demo-master-1"]],
      "2. Agents": [["win", "replace 1", "demo-win-0"]],
      "3. Removals": [["win", "remove 1", "demo-win-1"]],
    });
  });

  it("says that a cluster which the program drops loses etcd, and is not drained", () => {
    const [report] = review(step("delete", "Ledger", "demo", {}), ...masters.map((node) => member("delete", node)));
    assert.match(asText([report]), /^- remove demo-master-0\.\.2 \(controlPlane\)$[^]*^! etcd is deleted/m);
  });

  it("lists only the add-ons that differ while an unknown kubeconfig makes Pulumi update them all", () => {
    const update = (type, name, before, after) => {
      const { urn, oldState } = step("update", "TYPE", name, before);
      return {
        op: "update",
        urn: urn.replace(/\$.*TYPE/, `$${type}`),
        oldState,
        newState: { ...oldState, inputs: after },
      };
    };
    const release = "kubernetes:helm.sh/v3:Release";
    const addons = [update(release, "demo-a", { version: 1 }, { version: 2 }), update(release, "demo-b", {}, {})];
    const reasons = (...steps) => review(...steps)[0].addons.flatMap((addon) => addon.reasons);
    assert.deepEqual(reasons(...addons), ["version 1 → 2", "a value that the preview hides changes"]);
    assert.deepEqual(reasons(...addons, update("pulumi:providers:kubernetes", "demo", {}, {})), ["version 1 → 2"]);
  });

  const resource = (op, type, name, owner?) => {
    const made = step(op, "TYPE", name, {}, owner);
    return { ...made, urn: made.urn.replace(/\$.*TYPE/, () => `$${type}`) };
  };

  it("lists what else happens to a node that is replaced, but not its VM", () => {
    const [{ otherResources }] = review(
      member("replace", windows[0]),
      resource("replace", "azure-native:compute:VirtualMachine", "demo-demo-win-0"),
      resource("update", "azure-native:network:NetworkInterface", "demo-demo-win-0"),
    );
    assert.deepEqual(
      otherResources.map(({ kind, node }) => [kind, node]),
      [["NetworkInterface", "demo-win-0"]],
    );
  });

  it("lists a resource that is deleted for a replacement which this run does not make", () => {
    const [{ otherResources }] = review(resource("delete-replaced", "azure-native:network:SecurityRule", "demo-api"));
    assert.deepEqual(
      otherResources.map(({ action }) => action),
      ["replace"],
    );
  });

  it("reports on a CoreDns that belongs to no cluster", () => {
    const reports = review(resource("delete", "kubernetes:apps/v1:Deployment", "demo", "CoreDns"));
    assert.match(asText(reports), /^Changes to demo: 1 add-on to remove$/m);
  });

  it("reads what PowerShell saves, in UTF-16", () => {
    const file = save(Buffer.from(`\uFEFF${previewOf([member("create", windows[0])])}`, "utf16le"));
    assert.deepEqual(actionsIn(reviewPreview(file)[0]), { "demo-win-0": "add" });
  });

  it("refuses a preview that failed, was cut short or is none, and quotes nothing of it", () => {
    const failed = { diagnostics: [{ severity: "error", message: "error: no credentials\n" }], changeSummary: {} };
    const refusals = [
      [failed, /The preview failed: no credentials/],
      [
        { diagnostics: [{ severity: "error", message: "GET https://a.test/b?sig=Zq7 failed" }] },
        /b\?\[secret\] failed/,
      ],
      [previewOf([]).slice(0, 20), /not one whole JSON preview/],
      ["password: Zq7", /not one whole JSON preview\. Write it with `pulumi preview --json > FILE`\.$/],
      ["", /not one whole JSON preview/],
      [previewOf([member("rebuild", windows[0])]), /operation "rebuild" is not known/],
      [{ steps: [] }, /not a preview that ran to its end/],
      [previewOf([step("create", "Member", "demo-a", { node: "[secret]" })]), /cannot be read, at their input "node"/],
    ];
    for (const [content, message] of refusals) assert.throws(() => reviewPreview(save(content)), message);
  });
});
