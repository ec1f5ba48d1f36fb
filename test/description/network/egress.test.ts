import assert from "node:assert/strict";
import { createAuthority } from "../../../rig/lab/company";
import { azureCluster, errorsOf, planOf, warningsOf } from "../../helpers/clusters";

const http = "http://proxy.corp.example:3128";

describe("a description's way out", () => {
  for (const [patch, expected] of [
    [{ proxy: { http: "http://me:hunter2@proxy.test" } }, /^proxy\.http: .*proxy\.username/],
    [{ proxy: { https: "https://proxy.test" } }, /^proxy\.https: .*http:\/\/ address/],
    [{ proxy: { noProxy: ["a.test"] } }, /^proxy: This names no proxy/],
    [{ proxy: { http, noProxy: ["a.test,b.test"] } }, /^proxy\.noProxy\.0: .*for each entry/],
    [{ proxy: { http, username: "me" } }, /^proxy\.password: /],
    [{ mirror: { images: "https://registry.test" } }, /^mirror\.images: .*no scheme/],
    [{ trustedCertificates: ["ca.crt"] }, /^trustedCertificates\.0: .*Paste the file's text/],
  ]) {
    it(`is refused with ${expected.source}`, () => {
      const errors = errorsOf(azureCluster(patch)).join("\n");
      assert.match(errors, expected);
      assert.doesNotMatch(errors, /hunter2/);
    });
  }

  it("gives a node each certificate of a bundle once, whatever stands around it", async () => {
    const [one, two] = [(await createAuthority()).certificate, (await createAuthority()).certificate];
    const bundle = `subject=CN=Company\n${one}${two}`.replaceAll("\n", "\r\n");
    assert.deepEqual(planOf({ trustedCertificates: [bundle, one] }).nodes[0].trustedCertificates, [one, two]);
  });

  it("warns of a certificate without its root, which only Linux would trust", async () => {
    const { certificate, tls } = await createAuthority();
    const warnings = (trustedCertificates, more = {}) =>
      warningsOf(azureCluster({ trustedCertificates, ...more })).join();
    assert.match(warnings([tls.cert]), /^trustedCertificates: Windows .*Add "CN=Company CA"/);
    assert.deepEqual([warnings([tls.cert, certificate]), warnings([tls.cert], { pools: { win: null } })], ["", ""]);
  });
});
