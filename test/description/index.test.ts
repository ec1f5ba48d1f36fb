import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import fc from "fast-check";
import { checkCluster } from "../../src/platforms";
import { azureCluster, errorsOf, seeded, sshKey, warningsOf } from "../helpers/clusters";

const win = (fields) => ({ pools: { win: fields } });
const password = (windowsPassword) => ({ admin: { windowsPassword } });
const keys = (...sshPublicKeys) => ({ admin: { sshPublicKeys } });
const manyTags = Object.fromEntries(Array.from({ length: 46 }, (_, index) => [`t${index}`, "x"]));

const refusals = {
  "a missing name": [{ name: null }, /^name: This is required/],
  "a name with capitals": [{ name: "Demo" }, /^name: .*lower-case/],
  "a minor without its patch": [{ kubernetesVersion: 1.34 }, /^kubernetesVersion: .*all three numbers/],
  "an unknown minor": [{ kubernetesVersion: "1.30.1" }, /^kubernetesVersion: .*1\.33 to 1\.37/],
  "a misspelt field": [win({ cuont: 2 }), /^pools\.win\.cuont: .*Did you mean count\?/],
  "an even number of masters": [{ controlPlane: { count: 4 } }, /^controlPlane\.count: .*1, 3 or 5/],
  "a fractional count": [win({ count: 1.5 }), /^pools\.win\.count: .*whole number/],
  "a count from a variable that is not set": [win({ count: NaN }), /^pools\.win\.count: Found NaN here/],
  "a count that is an output": [win({ count: pulumi.output(2) }), /^pools\.win\.count: .*plain value/],
  "a pool without a system": [win({ os: null }), /^pools\.win\.os: .*linux or windows/],
  "a pool name with an underscore": [{ pools: { a_b: { os: "linux" } } }, /^pools\.a_b: .*lower-case letters/],
  "a pool named as the masters": [{ pools: { master: { os: "linux" } } }, /^pools\.master\.namePrefix: .*controlPlane/],
  "a Windows prefix that leaves no room": [win({ namePrefix: "abcdefghijk" }), /^pools\.win\.namePrefix: .*15/],
  "a Windows release on Linux": [{ pools: { lin: { windowsVersion: 2022 } } }, /^pools\.lin\.windowsVersion/],
  "a label that would forge the system": [win({ labels: { "kubernetes.io/os": "linux" } }), /labels.*kubelet sets/],
  "a label value with a comma": [win({ labels: { a: "b,c=d" } }), /^pools\.win\.labels\.a: /],
  "a repeated taint": [win({ taints: ["a=b:NoSchedule", "a=c:NoSchedule"] }), /^pools\.win\.taints\.1: /],
  "a name that Azure reserves": [{ admin: { username: "Admin" } }, /^admin\.username: Azure reserves/],
  "a name too long for Windows": [{ admin: { username: "a".repeat(21) } }, /^admin\.username: .*20/],
  "a short password": [password("aB3$"), /^admin\.windowsPassword: .*8 to 123/],
  "a banned password": [password("P@ssw0rd"), /^admin\.windowsPassword: Azure bans/],
  "a password with the account's name": [password("xx-OPS-yy-12"), /^admin\.windowsPassword: .*account's name/],
  "no SSH key": [keys(), /^admin\.sshPublicKeys: .*need a key/],
  "a key cut short": [keys(sshKey.slice(0, 60)), /^admin\.sshPublicKeys\.0: .*whole/],
  "a second line after a key": [keys(`${sshKey}\n${sshKey}`), /^admin\.sshPublicKeys\.0: .*one line/],
  "a private key": [keys("-----BEGIN OPENSSH PRIVATE KEY-----"), /^admin\.sshPublicKeys\.0: .*private key/],
  "a range with host bits": [{ network: { podCidr: "10.244.1.0/16" } }, /^network\.podCidr: .*10\.244\.0\.0\/16/],
  "overlapping ranges": [{ network: { podCidr: "10.96.0.0/16" } }, /serviceCidr 10\.96\.0\.0\/12 overlaps podCidr/],
  "a node range without room": [{ network: { nodeCidr: "10.0.0.0/29" } }, /^network\.nodeCidr: .*\/28/],
  "a pod range without room": [{ network: { podCidr: "10.244.0.0/22" } }, /^network\.podCidr: .*\/21/],
  "a service range too large": [{ network: { serviceCidr: "10.0.0.0/11" } }, /^network\.serviceCidr: .*\/12/],
  "a DNS address out of range": [{ network: { dnsServiceIp: "10.0.0.10" } }, /^network\.dnsServiceIp: .*10\.96\.0\.10/],
  "the API's address for DNS": [{ network: { dnsServiceIp: "10.96.0.1" } }, /API server's own/],
  "a forwarder that is CoreDNS": [{ coreDns: { forwarders: ["10.96.0.10"] } }, /^coreDns\.forwarders\.0: .*loop/],
  "an empty allow-list": [{ azure: { apiAllowedCidrs: [] } }, /^azure\.apiAllowedCidrs: .*lock Pulumi out/],
  "a subnet's bare name": [{ azure: { subnetId: "nodes" } }, /^azure\.subnetId: .*resource id/],
  "a tag name with a slash": [{ azure: { tags: { "a/b": "c" } } }, /^azure\.tags\.a\/b: Azure refuses/],
  "too many tags": [{ azure: { tags: manyTags } }, /^azure\.tags: .*45/],
  "an Arm size": [win({ vmSize: "Standard_D4ps_v5" }), /^pools\.win\.vmSize: .*Arm/],
  "a master with one CPU": [{ controlPlane: { vmSize: "Standard_B1ms" } }, /^controlPlane\.vmSize: .*two CPUs/],
  "a premium disk on a size without": [win({ vmSize: "Standard_D2_v3", osDiskType: "Premium_LRS" }), /osDiskType/],
  "spot masters": [{ controlPlane: { spot: true } }, /^controlPlane\.spot: There is no such field/],
  "a spot size that Azure lacks": [win({ spot: true, vmSize: "Standard_B2s" }), /^pools\.win\.spot: .*B-series/],
  "an image of another Windows release": [
    win({ image: { publisher: "MicrosoftWindowsServer", offer: "WindowsServer", sku: "2019-Datacenter" } }),
    /^pools\.win\.image\.sku: .*2019.*2022/,
  ],
  "half an image": [win({ image: { publisher: "a" } }), /^pools\.win\.image: .*offer and sku/],
  "a download without a digest": [{ csiProxy: { enabled: true, url: "https://a.test/b.exe" } }, /^csiProxy\.sha256/],
  "a digest of nothing known": [{ checksums: { "linux/kublet": "0".repeat(64) } }, /Use linux\/kubelet\./],
  "more nodes than Kubernetes supports": [{ ...win({ count: 4996 }), network: { podCidr: "11.0.0.0/8" } }, /5001/],
};

describe("checking a description", () => {
  for (const [mistake, [patch, expected]] of Object.entries(refusals)) {
    it(`refuses ${mistake}, and nothing else`, () => {
      const errors = errorsOf(azureCluster(patch));
      assert.equal(errors.length, 1, errors.join("\n"));
      assert.match(errors[0], expected);
    });
  }

  it("reports faults of shape, of rules across fields and of the kubelet together", () => {
    const faults = { name: null, colour: 1, network: { podCidr: "10.240.0.0/16" } };
    const errors = errorsOf(
      azureCluster({ ...faults, ...win({ count: "many", kubelet: { config: { maxPodz: 1 } } }) }),
    );
    assert.deepEqual(errors.map((error) => error.split(":")[0]).sort(), [
      "colour",
      "name",
      "network.podCidr",
      "pools.win.count",
      "pools.win.kubelet.config.maxPodz",
    ]);
  });

  it("repeats no password, whether it is weak, of the wrong type or inside a URL", () => {
    const patches = [password("hunterhunter"), password(["hunter"]), { mirror: { files: "https://me:hunter@a.test" } }];
    for (const patch of patches) {
      const errors = errorsOf(azureCluster(patch));
      assert.equal(errors.length, 1);
      assert.doesNotMatch(errors[0], /hunter/);
    }
  });

  it("drops from an allow-list what another entry holds, which Azure would refuse", () => {
    const apiAllowedCidrs = ["10.1.0.0/16", "203.0.113.7", "10.0.0.0/8", "203.0.113.7/32"];
    const { spec } = checkCluster(azureCluster({ azure: { apiAllowedCidrs } }));
    assert.deepEqual(spec.azure.apiAllowedCidrs, ["203.0.113.7/32", "10.0.0.0/8"]);
  });

  it("takes ids and secrets as outputs or promises", () => {
    for (const later of [pulumi.output("x"), Promise.resolve("x")]) {
      const { spec } = checkCluster(azureCluster({ ...password(later), azure: { resourceGroupName: later } }));
      assert.ok(spec.admin.windowsPassword === later && spec.azure.resourceGroupName === later);
    }
  });

  it("refuses settings that are too large to send to a node", () => {
    const entries = Array.from({ length: 2200 }, (_, index) => [`l${index}`, randomBytes(30).toString("hex")]);
    const labels = Object.fromEntries(entries);
    assert.match(errorsOf(azureCluster(win({ labels }))).join(), /^pools\.win: .*120000/);
    assert.match(errorsOf(azureCluster({ controlPlane: { labels } })).join(), /^controlPlane: .*65535/);
  });

  it("reads people's spellings as the clean ones", () => {
    const loose = {
      kubernetesVersion: "v1.34.3",
      azure: { location: "West Europe", apiAllowedCidrs: ["203.0.113.9"] },
      ...win({ os: "Windows", count: "2", windowsVersion: 2025, zones: [1], taints: ["a=b:noschedule"] }),
    };
    const clean = {
      azure: { apiAllowedCidrs: ["203.0.113.9/32"] },
      ...win({ windowsVersion: "2025", zones: ["1"], taints: [{ key: "a", value: "b", effect: "NoSchedule" }] }),
    };
    assert.deepEqual(checkCluster({ ...azureCluster(loose), kubelet: null }), checkCluster(azureCluster(clean)));
  });

  it("warns of an open API, Windows Server 2019 and too few Linux nodes for Calico, and otherwise of nothing", () => {
    assert.deepEqual(warningsOf(azureCluster()), []);
    assert.match(warningsOf(azureCluster({ azure: { apiAllowedCidrs: null } })).join(), /whole internet/);
    assert.match(warningsOf(azureCluster(win({ windowsVersion: 2019 }))).join(), /windowsVersion: .*2019/);
    const small = { controlPlane: { count: 1 }, pools: { lin: null } };
    assert.match(warningsOf(azureCluster(small)).join(), /needs 2 Linux nodes in a cluster of 3/);
  });

  it("warns where only private addresses may reach a public API", () => {
    const warnings = (azure) => warningsOf(azureCluster({ azure })).join();
    const apiAllowedCidrs = ["192.168.1.20", "172.31.0.0/16", "100.100.1.2"];
    assert.match(warnings({ apiAllowedCidrs }), /apiAllowedCidrs: These addresses are all private/);
    assert.equal(warnings({ apiAllowedCidrs, apiAccess: "private" }), "");
    assert.equal(warnings({ apiAllowedCidrs: [...apiAllowedCidrs, "172.32.0.1"] }), "");
  });

  it("answers any value in any place with a plan or with errors, never with a crash", () => {
    const places = ["", "name", "admin", "admin.sshPublicKeys", "azure", "azure.tags", "network", "network.serviceCidr"]
      .concat(["pools", "pools.win", "pools.win.image", "pools.win.taints", "pools.win.kubelet.config", "csiProxy.url"])
      .map((place) => place.split(".").filter(Boolean));
    fc.assert(
      fc.property(fc.constantFrom(...places), fc.jsonValue(), (place, value) => {
        const patch = place.reduceRight((inner, key) => ({ [key]: inner }), value);
        for (const error of errorsOf(azureCluster(patch))) assert.match(error, /: [^\n]+[.?]$/);
      }),
      { ...seeded, numRuns: 400 },
    );
  });
});
