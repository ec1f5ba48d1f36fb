import assert from "node:assert/strict";
import { errorsOf, azureCluster } from "../helpers/clusters";
import { addons, web, withGmsa } from "./admission-support";
import { ofKind, one, taints, tolerates } from "./support";

describe("the admission add-ons", () => {
  it("derive a selector from 1.36 only, and can be turned off", async () => {
    const kinds = async (patch) =>
      (await addons(patch)).map(({ inputs }) => inputs.kind).filter((kind) => /Policy$/.test(kind));
    assert.deepEqual(await kinds({ kubernetesVersion: "1.35.1" }), ["ValidatingAdmissionPolicy"]);
    assert.deepEqual((await kinds({ kubernetesVersion: "1.36.1" })).sort(), [
      "MutatingAdmissionPolicy",
      "ValidatingAdmissionPolicy",
    ]);
    const osPolicies = { refuseMismatch: false, deriveSelector: false };
    assert.deepEqual(await kinds({ kubernetesVersion: "1.36.1", addons: { osPolicies } }), []);
    assert.match(
      errorsOf(azureCluster({ addons: { osPolicies: { deriveSelector: true } } })).join(),
      /deriveSelector: .* from 1\.36/,
    );
  });

  it("install gMSA only on request, and refuse a spec without it or with an account's SID", async () => {
    assert.deepEqual(ofKind(await addons(), "CustomResourceDefinition"), []);
    const errors = (gmsa) => errorsOf(azureCluster({ addons: { gmsa } })).join();
    assert.match(errors({ credentialSpecs: { web } }), /^addons\.gmsa\.enabled: /);
    assert.match(errors({ enabled: true, credentialSpecs: { web: { ...web, sid: `${web.sid}-1104` } } }), /web\.sid: /);
  });

  it("run the gMSA webhook on a lone master", async () => {
    const { replicas, template } = one(
      await addons({ ...withGmsa, controlPlane: { count: 1 }, pools: { lin: null } }),
      "Deployment",
      "gmsa-webhook",
    ).inputs.spec;
    assert.ok(replicas === 1 && tolerates(template.spec.tolerations, taints.controlPlane));
  });
});
