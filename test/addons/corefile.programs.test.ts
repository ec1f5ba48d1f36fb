// The real CoreDNS reads our Corefile as in a pod, in a network namespace that has only loopback.
import assert from "node:assert/strict";
import { createAuthority } from "../../rig/windows/event-sink";
import { renderCorefile } from "../../src/addons/corefile";
import { runOnNode, useNodeRoots } from "../helpers/node-root";
import { requireTool } from "../helpers/tools";

const account = "/var/run/secrets/kubernetes.io/serviceaccount";

describe("the Corefile, run by CoreDNS", () => {
  const newRoot = useNodeRoots();
  let answers;

  before(async function () {
    const coredns = await requireTool(this, "coredns");
    const corefile = renderCorefile({
      clusterDomain: "k8s.corp.example",
      forwarders: ["127.0.0.1:5301"],
      stubDomains: { "corp.example": ["127.0.0.1:5302"], "_msdcs.ad.example": ["127.0.0.1:5302", "127.0.0.1:5302"] },
    });
    const authority = await createAuthority();
    const root = newRoot([
      { path: "Corefile", content: corefile },
      { path: "api-server.json", content: JSON.stringify(await authority.issue("127.0.0.1")) },
      { path: `${account}/ca.crt`, content: authority.certificate },
      { path: `${account}/token`, content: "token" },
    ]);
    const names = ["www.example", "dc.corp.example", "gc._msdcs.ad.example", "web.shop.svc.k8s.corp.example"];
    const driver = [process.execPath, require.resolve("./ask-coredns.cjs"), coredns, ...names];
    const { status, stdout, stderr } = runOnNode(root, driver);
    assert.equal(status, 0, stderr);
    answers = JSON.parse(stdout);
  });

  it("sends other names to the forwarders", () => assert.equal(answers["www.example"], "192.0.2.1"));

  it("sends a stub domain's names to its servers", () => {
    assert.deepEqual([answers["dc.corp.example"], answers["gc._msdcs.ad.example"]], ["192.0.2.2", "192.0.2.2"]);
  });

  it("answers for Services itself, even below a stub domain", () => {
    assert.equal(answers["web.shop.svc.k8s.corp.example"], "10.96.0.80");
  });
});
