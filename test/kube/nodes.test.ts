import assert from "node:assert/strict";
import { hasJoined, whyNotReady } from "../../src/kube/nodes";

const nodeWith = (ready, spec = {}) => ({ metadata: {}, spec, status: { conditions: [{ type: "Ready", ...ready }] } });

describe("a Node", () => {
  it("is not Ready while its kubelet says so, or while it waits for the cloud controller", () => {
    const taints = [{ key: "node.cloudprovider.kubernetes.io/uninitialized" }];
    assert.equal(whyNotReady(nodeWith({ status: "True" })), undefined);
    assert.equal(whyNotReady(nodeWith({ status: "False", message: "PLEG is not healthy." })), "PLEG is not healthy");
    assert.match(whyNotReady(nodeWith({ status: "True" }, { taints })), /cloud controller/);
    assert.match(whyNotReady({ metadata: {} }), /has not reported/);
    assert.match(whyNotReady(undefined), /not in the cluster/);
  });

  it("can be excused a missing CNI or cloud controller, and nothing else", () => {
    const excused = (message) =>
      whyNotReady(nodeWith({ status: "False", message }), { withoutAddons: true }) === undefined;
    assert.deepEqual(["reason:NetworkPluginNotReady", "PLEG is not healthy"].map(excused), [true, false]);
    const taints = [{ key: "node.cloudprovider.kubernetes.io/uninitialized" }];
    assert.equal(whyNotReady(nodeWith({ status: "True" }, { taints }), { withoutAddons: true }), undefined);
  });

  it("has joined as a master only once kubeadm has labelled it", () => {
    const labelled = { metadata: { labels: { "node-role.kubernetes.io/control-plane": "" } } };
    assert.deepEqual(
      [hasJoined({ metadata: {} }, false), hasJoined({ metadata: {} }, true), hasJoined(labelled, true)],
      [true, false, true],
    );
  });
});
