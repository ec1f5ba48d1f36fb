import assert from "node:assert/strict";
import { renderNode } from "../helpers/node-files";
import { checkCluster } from "../../src/platforms";
import { domainSettings } from "../../src/bootstrap/domain";
import { checkNodePool } from "../../src/bootstrap/check-cluster";
import { defaultPrefix } from "../../src/plan/names";
import { planMachine } from "../../src/plan/outline";
import { azure as azurePlatform } from "../../src/platforms/azure";
import { azureCluster, azureNodePool, errorsOf, vsphereCluster } from "../helpers/clusters";

const domain = { name: "corp.example", username: "CORP\\joiner", password: "j0in-the-d0main" };
const inDomain = (patch = {}) => ({ pools: { win: { domain: { ...domain, ...patch } } } });

describe("a pool's domain", () => {
  it("is refused where it cannot work, with the fix", () => {
    const errors = (patch) => errorsOf(azureCluster(patch)).join("\n");
    assert.match(errors({ pools: { lin: { domain } } }), /^pools\.lin\.domain: Only Windows/);
    assert.match(errors(inDomain({ name: "CORP" })), /^pools\.win\.domain\.name: .*DNS name/);
    assert.match(errors(inDomain({ password: "secret\n" })), /^pools\.win\.domain\.password: .*control character/);
    for (const organizationalUnit of ["OU=K8s,DC=other,DC=example", "OU=K8s,DC=eu,DC=corp,DC=example"]) {
      assert.match(errors(inDomain({ organizationalUnit })), /organizationalUnit: .*End it with DC=corp,DC=example/);
    }
    for (const faulty of [{ organizationalUnit: 7 }, { name: 7 }, { dnsServers: ["dc1"] }]) {
      assert.equal(errorsOf(azureCluster(inDomain(faulty))).length, 1);
    }
    assert.equal(errors(inDomain({ organizationalUnit: "OU=A\\,DC=b, ou=K8s, dc=CORP, dc=example" })), "");
  });

  for (const [platform, cluster] of Object.entries({ Azure: azureCluster, vSphere: vsphereCluster })) {
    it(`replaces a VM on ${platform} only by coming, going or changing its name`, () => {
      const planned = (patch) => {
        const { spec, plan } = checkCluster(cluster(patch));
        return { node: plan.nodes.at(-1), machine: planMachine(spec, plan.nodes.at(-1)) };
      };
      const member = planned(inDomain());
      assert.ok(!("domain" in planned({}).machine));
      for (const other of [{}, inDomain({ name: "eu.corp.example" })]) {
        assert.notDeepEqual(planned(other).machine, member.machine);
      }
      const settings = { organizationalUnit: "OU=K8s,DC=corp,DC=example", dnsServers: ["192.0.2.53"] };
      assert.deepEqual(planned(inDomain(settings)).machine, member.machine);
      assert.deepEqual(planned(inDomain({ name: "CORP.example", username: "a@b", password: "other" })), member);
    });
  }

  it("reaches only its own nodes, in a cluster and in a node pool, and without the account", () => {
    const { nodes } = checkCluster(azureCluster(inDomain())).plan;
    const more = checkNodePool(azureNodePool({ pool: { domain } }), azurePlatform).plan.nodes;
    const members = [...nodes, ...more].filter((node) =>
      renderNode(node).some(({ path }) => path.endsWith("domain.json")),
    );
    assert.deepEqual(
      members.map(({ name }) => name),
      ["demo-win-0", "demo-win-1", "demo-more-0", "demo-more-1"],
    );
    assert.doesNotMatch(JSON.stringify([members, members.map(renderNode)]), /j0in-the-d0main|joiner/);
  });

  it("knows a cluster by its authority, however the PEM is wrapped", () => {
    const idOf = (caCertificate) =>
      JSON.parse(domainSettings("a-0", { name: "corp.example", dnsServers: [] }, { apiHost: "", caCertificate }))
        .cluster;
    assert.equal(idOf("AAAA\nBBBB\n"), idOf("AAAA\r\nBBBB"));
    assert.notEqual(idOf("AAAA"), idOf("BBBB"));
  });

  it("gets different default names from clusters whose names and pools read alike", () => {
    assert.equal(defaultPrefix("a-b", "c", "windows"), "a-b-c");
    assert.match(defaultPrefix("a", "b-c", "windows"), /^bc\w{6}$/);
  });
});
