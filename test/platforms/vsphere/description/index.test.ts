import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { rootCertificates } from "node:tls";
import { checkCluster, platforms } from "../../../../src/platforms";
import { readClusterFile } from "../../../../src/description/file";
import { azure as azurePlatform } from "../../../../src/platforms/azure";
import { vsphere as vspherePlatform } from "../../../../src/platforms/vsphere";
import { azureCluster, errorsOf, vsphereCluster, warningsOf } from "../../../helpers/clusters";
import { save } from "../../../description/file/files";

const block = (vsphere) => ({ vsphere });
const win = (fields) => ({ pools: { win: fields } });
const categories = { regionCategory: "k8s-region", zoneCategory: "k8s-zone" };
const twoSubnets = {
  vsphere: {
    ...categories,
    zones: {
      a: { computeCluster: "cluster1" },
      b: { computeCluster: "cluster2", subnet: "192.0.2.128/25", gateway: "192.0.2.129" },
    },
  },
};
const noise = Array.from({ length: 2000 }, (_, index) => createHash("sha256").update(String(index)).digest("hex"));

/** Each gives this one error, and no other. */
const refusals = {
  "an address outside the node range": [
    win({ addresses: ["192.0.3.1-192.0.3.9"] }),
    /^pools\.win\.addresses\.0: .*192\.0\.2\.0\/24 \(network\.nodeCidr\)/,
  ],
  "the broadcast address": [win({ addresses: ["192.0.2.250-192.0.2.255"] }), /^pools\.win\.addresses\.0: .*not within/],
  "a range that runs backwards": [win({ addresses: ["192.0.2.59-192.0.2.50"] }), /^pools\.win\.addresses.*backwards/],
  "a CIDR for a range": [win({ addresses: ["192.0.2.64/28"] }), /^pools\.win\.addresses.*not an address or a range/],
  "too few addresses": [win({ count: 11 }), /^pools\.win\.addresses: .*10 listed, 11 needed/],
  "an address of two pools, though unused": [
    win({ addresses: ["192.0.2.19-192.0.2.30"] }),
    /^pools\.win\.addresses\.0: 192\.0\.2\.19 .*controlPlane\.addresses/,
  ],
  "an address listed twice": [win({ addresses: ["192.0.2.50", "192.0.2.50"] }), /^pools\.win\.addresses\.1: /],
  "the gateway as a node's address": [
    win({ addresses: ["192.0.2.1", "192.0.2.50"] }),
    /^pools\.win\.addresses\.0: .*vsphere\.gateway/,
  ],
  "a node's address as the API's": [
    block({ controlPlaneVip: "192.0.2.59" }),
    /^vsphere\.controlPlaneVip: .*pools\.win\.addresses/,
  ],
  "an API address in another subnet": [
    block({ controlPlaneVip: "192.0.3.5" }),
    /^vsphere\.controlPlaneVip: .*not within/,
  ],
  "a node's address for Services": [
    block({ loadBalancerAddresses: ["192.0.2.40-192.0.2.50"] }),
    /^vsphere\.loadBalancerAddresses\.0: 192\.0\.2\.50 /,
  ],
  "a gateway in another subnet": [block({ gateway: "10.0.0.1" }), /^vsphere\.gateway: /],
  "a missing gateway": [block({ gateway: null }), /^vsphere\.gateway: This is required/],
  "a subnet outside the node range": [
    { pools: { lin: { subnet: "192.0.3.0/24" } } },
    /^pools\.lin\.subnet: .*nodeCidr/,
  ],
  "masters on DHCP": [{ controlPlane: { addresses: null } }, /^controlPlane\.addresses: .*static/],
  "masters in two subnets": [
    { ...twoSubnets, controlPlane: { zones: ["a", "b"], addresses: ["192.0.2.10-192.0.2.11", "192.0.2.130"] } },
    /^controlPlane\.zones: .*one subnet/,
  ],
  "a zone's subnet without addresses": [
    { ...twoSubnets, ...win({ zones: ["a", "b"], addresses: ["192.0.2.50"] }) },
    /^pools\.win\.addresses: .*192\.0\.2\.128\/25: 0 listed, 1 needed/,
  ],
  "a master with one CPU": [{ controlPlane: { cpus: 1 } }, /^controlPlane\.cpus: /],
  "a pool with no template": [block({ templates: { windows: null } }), /^vsphere\.templates\.windows: .*pools\.win/],
  "two Windows releases from one template": [
    { pools: { win25: { os: "windows", windowsVersion: "2025" } } },
    /^pools\.win25\.template: /,
  ],
  "a region category alone": [block({ regionCategory: "k8s-region" }), /^vsphere\.zoneCategory: /],
  "a zone without a compute cluster": [
    block({ ...categories, zones: { a: { datastore: "ds2" } } }),
    /^vsphere\.zones\.a\.computeCluster: /,
  ],
  "a zone that is not defined": [
    { ...twoSubnets, pools: { lin: { zones: ["c"] } } },
    /^pools\.lin\.zones\.0: .*use a or b/,
  ],
  "two ways to verify vCenter": [block({ insecure: true }), /^vsphere\.insecure: vsphere\.thumbprint/],
  "a file's name for a certificate": [
    block({ thumbprint: null, caCertificate: "ca.pem" }),
    /^vsphere\.caCertificate: .*PEM/,
  ],
  "a URL for the server, unrepeated": [block({ server: "https://me:Zq7@vc/sdk" }), /^vsphere\.server: (?!.*Zq7)/],
  "a line break in the password, unrepeated": [block({ password: "Zq7\n" }), /^vsphere\.password: (?!.*Zq7)/],
  "an Azure field": [
    win({ vmSize: "Standard_D4s_v5" }),
    /^pools\.win\.vmSize: This field is for Azure.*cpus and memoryMb/,
  ],
  "both platforms": [{ azure: { location: "westeurope", apiAccess: "private" } }, /^vsphere: .*one platform/],
  "no platform": [{ vsphere: null }, /^azure: .*an azure block or a vsphere block/],
  "settings too large for guestinfo": [
    { controlPlane: { scheduler: { files: { noise: noise.join() } } } },
    /^controlPlane: .*limit is 65536/,
  ],
};

describe("a description for vSphere", () => {
  it("is accepted without a warning", () => assert.deepEqual(warningsOf(vsphereCluster()), []));

  for (const [title, [patch, pattern]] of Object.entries(refusals)) {
    it(`is refused for ${title}`, () => {
      const errors = errorsOf(vsphereCluster(patch));
      assert.equal(errors.length, 1, errors.join("\n"));
      assert.match(errors[0], pattern);
    });
  }

  it("has fields that are refused by name on Azure", () => {
    assert.match(
      errorsOf(azureCluster(win({ cpus: 4 }))).join(),
      /^pools\.win\.cpus: This field is for vSphere.*Use vmSize\.$/,
    );
  });

  it("is refused by the other platform's component", () => {
    assert.throws(() => checkCluster(vsphereCluster(), azurePlatform), /Use VSphereCluster/);
    assert.throws(() => checkCluster(azureCluster(), vspherePlatform), /Use AzureCluster/);
  });

  it("warns unless it says how to verify vCenter", () => {
    const warnings = (fields) => warningsOf(vsphereCluster(block({ thumbprint: null, ...fields }))).join();
    assert.match(warnings({}), /^vsphere\.caCertificate: /);
    assert.match(warnings({ insecure: true }), /^vsphere\.insecure: /);
    assert.equal(warnings({ caCertificate: rootCertificates[0] }), "");
  });

  it("gives a thumbprint one spelling", () => {
    const { spec } = checkCluster(vsphereCluster(block({ thumbprint: "ab".repeat(32) })));
    assert.equal(spec.vsphere.thumbprint, Array(32).fill("AB").join(":"));
  });

  it("takes accounts from the stack's config, and warns of a plain password but not of a plain name", () => {
    const accounts = { password: { secret: "a" }, driverAccount: { username: { secret: "b" }, password: "plain" } };
    const file = readClusterFile(save(JSON.stringify(vsphereCluster(block(accounts)))), platforms, checkCluster);
    assert.deepEqual(
      file.warnings.map(({ path }) => path.join(".")),
      ["vsphere.driverAccount.password"],
    );
    const { username, password, driverAccount } = file.withSecrets(
      (secret) => `<${secret.key ?? secret.literal}>`,
    ).vsphere;
    assert.deepEqual(
      [username, password, driverAccount],
      ["svc@vsphere.local", "<a>", { username: "<b>", password: "<plain>" }],
    );
  });
});
