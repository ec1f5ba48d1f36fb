import assert from "node:assert/strict";
import { checkNodePool } from "../../../../src/bootstrap/check-cluster";
import { azure } from "../../../../src/platforms/azure";
import { azureCluster, azureNodePool, errorsOf, warningsOf } from "../../../helpers/clusters";

const at = (location, more = {}) => ({ azure: { location, ...more } });
const imageOf = (urn) => {
  const [publisher, offer, sku] = urn.split(":");
  return { publisher, offer, sku };
};
const lin = (urn, more = {}) => ({ pools: { lin: { image: imageOf(urn), ...more } } });
const win = (urn, more = {}) => ({ pools: { win: { image: imageOf(urn), ...more } } });
const server = (sku, more = {}) => win(`MicrosoftWindowsServer:WindowsServer:${sku}`, more);
const [v6, early] = [{ vmSize: "Standard_D4s_v6" }, { vmSize: "Standard_D2_v3" }];
const zoned = (zones) => ({ pools: { lin: { zones } } });
const jammy = "Canonical:0001-com-ubuntu-server-jammy";

/** Each has a faulty description, what is said of it, and a valid neighbour. */
const refused = {
  "a region with two letters swapped": [at("westeuorpe"), /^azure\.location: .*westeurope\?/, at("West Europe")],
  "a region that lacks a letter": [at("germanywestcental"), /germanywestcentral\?/, at("germanywestcentral")],
  "a region with its words swapped": [at("useast2"), /eastus2\?/, at("eastus2")],
  "a region of China in the default cloud": [
    at("chinaeast2"),
    /^azure\.cloud: .*Set this to AzureChinaCloud/,
    at("chinaeast2", { cloud: "AzureChinaCloud" }),
  ],
  "a public region in the government's cloud": [
    at("eastus", { cloud: "AzureUSGovernmentCloud" }),
    /^azure\.cloud: .*Set this to AzurePublicCloud/,
    at("usgovvirginia", { cloud: "AzureUSGovernmentCloud" }),
  ],
  "Windows of generation 1 on a v6 size": [
    server("2022-Datacenter", v6),
    /^pools\.win\.image: .*only generation 2/,
    server("2022-datacenter-azure-edition", v6),
  ],
  "Ubuntu of generation 1 on a GPU size of generation 2": [
    lin(`${jammy}:22_04-lts`, { vmSize: "Standard_NC24ads_A100_v4" }),
    /only generation 2/,
    lin(`${jammy}:22_04-lts`, { vmSize: "Standard_NC16as_T4_v3" }),
  ],
  "Debian of generation 1 on the masters": [
    { controlPlane: { ...v6, image: imageOf("Debian:debian-12:12") } },
    /^controlPlane\.image: .*only generation 2/,
    { controlPlane: { ...v6, image: imageOf("Debian:debian-12:12-gen2") } },
  ],
  "generation 2 on an early size": [
    lin("Canonical:ubuntu-24_04-lts:server", early),
    /only generation 1/,
    lin("Canonical:ubuntu-24_04-lts:server-gen1", early),
  ],
  "generation 2 on the first GPU series": [
    lin("Canonical:ubuntu-24_04-lts:server", { vmSize: "Standard_NC6" }),
    /^pools\.lin\.image: .*only generation 1/,
    { pools: { lin: { vmSize: "Standard_NC6" }, win: v6 } },
  ],
  "an Arm image": [lin(`${jammy}:22_04-lts-arm64`), /Arm/, lin(`${jammy}:22_04-lts-gen2`)],
  "an Arm size": [
    { pools: { lin: { vmSize: "Standard_B2pls_v2" } } },
    /Arm/,
    { pools: { lin: { vmSize: "Standard_B2als_v2" } } },
  ],
  "a Linux image in a Windows pool": [
    win("RedHat:RHEL:9-lvm-gen2"),
    /This is a Linux image/,
    lin("RedHat:RHEL:9-lvm-gen2"),
  ],
  "Cluster API's Windows image in a Linux pool": [
    lin("cncf-upstream:capi-windows:windows-2022-containerd-gen1"),
    /This is a Windows image/,
    win("cncf-upstream:capi-windows:windows-2022-containerd-gen1"),
  ],
  "another release of Windows": [
    server("2025-datacenter-g2"),
    /^pools\.win\.image\.sku: .*2025, but windowsVersion is 2022/,
    server("2025-datacenter-g2", { windowsVersion: "2025" }),
  ],
  "a release between the long-term ones": [server("23h2-datacenter-core"), /23h2/, server("2022-datacenter-core")],
  "a disk below Windows' 127 GB": [
    server("2022-datacenter-core-g2", { osDiskSizeGb: 100 }),
    /^pools\.win\.osDiskSizeGb: .*127/,
    server("2022-datacenter-core-smalldisk-g2", { osDiskSizeGb: 100 }),
  ],
  "a premium disk on a size without them": [
    { pools: { lin: { vmSize: "Standard_D2d_v5", osDiskType: "Premium_ZRS" } } },
    /premium/,
    { pools: { lin: { vmSize: "Standard_DS2_v2", osDiskType: "Premium_ZRS" } } },
  ],
  "masters constrained to one CPU": [
    { controlPlane: { vmSize: "Standard_DS11-1_v2" } },
    /two CPUs/,
    { controlPlane: { vmSize: "Standard_DS12-2_v2" } },
  ],
} as const;

const doubted = {
  "a region that may be new": [at("eastus3"), /^azure\.location: .*may be a new one/, at("westus3")],
  "a region like no other": [at("atlantis"), /az account list-locations/, at("austriaeast")],
  "another cloud's region, where no program is told the cloud": [
    { ...at("chinanorth3"), addons: { cloudController: { enabled: false }, diskCsi: { enabled: false } } },
    /^azure\.cloud: /,
    at("chinanorth3", { cloud: "AzureChinaCloud" }),
  ],
  "zones in a region without them": [{ ...at("ukwest"), ...zoned(["1"]) }, /^pools\.lin\.zones: ukwest/, at("ukwest")],
  "a fourth zone": [zoned(["3", "4"]), /zone 4/, zoned(["2", "3"])],
  "an unknown publisher's gen1": [lin("acme:os:base-gen1", v6), /guess from the image/, lin("acme:os:base", v6)],
} as const;

describe("what is known of Azure without asking", () => {
  const said = (patch) =>
    warningsOf(azureCluster(patch)).filter((line) => /^azure\.|\.(image|zones|vmSize)/.test(line));

  for (const [title, [faulty, pattern, valid]] of Object.entries(refused)) {
    it(`refuses ${title}`, () => {
      assert.match(errorsOf(azureCluster(faulty)).join("\n"), pattern);
      assert.deepEqual(said(valid), []);
    });
  }

  for (const [title, [doubtful, pattern, valid]] of Object.entries(doubted)) {
    it(`warns of ${title}`, () => {
      assert.match(said(doubtful).join("\n"), pattern);
      assert.deepEqual(said(valid), []);
    });
  }

  it("only warns a node pool of another cloud's region, since its nodes work without knowing the cloud", () => {
    const { warnings } = checkNodePool(azureNodePool(at("usgovtexas")), azure);
    assert.ok(warnings.some(({ path }) => path.join(".") === "azure.cloud"));
  });
});
