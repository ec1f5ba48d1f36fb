import assert from "node:assert/strict";
import { plan } from "../../dist/cli/plan";
import { Offer } from "../../rig/azure/offer";
import { clusterPicture } from "../../src/cli/plan-picture";
import { usageSections } from "../../src/cli/plan-usage";
import { usageOf } from "../../src/plan/usage";
import { checkCluster } from "../../src/platforms";
import { checkClusterOn, checkNodePool } from "../../src/bootstrap/check-cluster";
import { azure } from "../../src/platforms/azure";
import { save } from "../description/file/files";
import { readFlowchart } from "../diff/flowchart";
import { azureCluster, azureNodePool, vsphereCluster } from "../helpers/clusters";
import { withoutSourceMaps } from "../helpers/source-maps";
import { metal } from "../platforms/metal";

const sum = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0);
const steadily = (rows, key) => Object.fromEntries(rows.map((row) => [row.name, row[key].steady]));

function sumsOf(pairs) {
  const sums = {};
  for (const [name, amount] of pairs) sums[name] = (sums[name] ?? 0) + amount;
  return sums;
}

async function planned(description) {
  const { json } = await withoutSourceMaps(() => plan(save(description)));
  const { usage, resources } = JSON.parse(JSON.stringify(json));
  const inputsOf = (kind) => resources.filter(({ type }) => type.endsWith(`:${kind}`)).map(({ inputs }) => inputs);
  return { usage, inputsOf };
}

function views({ spec, plan: { nodes } }) {
  const usage = usageOf(spec, nodes);
  return { usage, text: usageSections(spec, usage).filter(Boolean).join("\n\n"), picture: clusterPicture(spec, usage) };
}

const viewsOf = (description) => views(checkCluster(description));
const addFirst = (maxSurge) => ({ replacement: "addFirst", maxSurge });
const subnetId = "/subscriptions/0/resourceGroups/net/providers/Microsoft.Network/virtualNetworks/v/subnets/Main";

const vsphereZones = {
  vsphere: {
    regionCategory: "region",
    zoneCategory: "zone",
    region: "eu",
    zones: {
      a: { computeCluster: "left", datastore: "ds-a", subnet: "192.0.2.0/25" },
      b: { computeCluster: "right", datastore: "ds-b", subnet: "192.0.2.128/25", gateway: "192.0.2.129" },
    },
  },
  controlPlane: { zones: ["a"] },
  pools: {
    lin: { zones: ["a"], cpus: 6, memoryMb: 5120, template: "own" },
    win: {
      count: 3,
      zones: ["a", "b"],
      containerdDiskSizeGb: 200,
      addresses: ["192.0.2.50-192.0.2.59", "192.0.2.150", "192.0.2.160-192.0.2.161"],
      ...addFirst(2),
    },
  },
};

describe("what `plan` says that a cluster uses", () => {
  for (const [network, azure] of Object.entries({
    "its own network": { workloadIdentity: { storageAccount: "demoissuer" } },
    "a private API in a given subnet": { subnetId, apiAccess: "private", apiAllowedCidrs: null },
  })) {
    it(`is what its resources ask of Azure, with ${network}`, async () => {
      const pools = {
        lin: { count: 4, nodes: { 1: { removed: true } }, zones: ["1", "2"], vmSize: "Standard_E8-2s_v5" },
        win: { containerdDiskSizeGb: 200, osDiskType: "StandardSSD_LRS", hybridBenefit: true },
        spot: { os: "linux", spot: true },
        local: { os: "linux", vmSize: "Standard_D8ds_v5", ephemeralOsDisk: true },
        old: { os: "linux", vmSize: "Standard_D3_v2", autoscale: { minCount: 0 } },
        none: { os: "linux", count: 0 },
      };
      const { usage, inputsOf } = await planned(azureCluster({ azure, pools }));
      const vms = inputsOf("VirtualMachine");
      const { sizes } = new Offer();
      const sizeOf = (vm) => sizes.get(vm.hardwareProfile.vmSize);
      const disksOf = ({ storageProfile: { osDisk, dataDisks = [] } }) =>
        [osDisk, ...dataDisks].map((disk) => [
          disk.diffDiskSettings ? "ephemeral" : disk.managedDisk.storageAccountType,
          disk.diskSizeGB,
        ]);

      assert.deepEqual(usage.pools.flatMap(({ nodes }) => nodes).sort(), vms.map(({ vmName }) => vmName).sort());
      for (const pool of usage.pools) {
        const own = vms.filter(({ vmName }) => pool.nodes.includes(vmName));
        const zones = sumsOf(own.flatMap(({ zones = [] }) => zones.map((zone) => [zone, 1])));
        assert.deepEqual(sumsOf(pool.zones.map(({ name, count }) => [name, count])), zones);
        for (const vm of own) {
          const { publisher, offer, sku, version } = vm.storageProfile.imageReference;
          assert.deepEqual(
            [pool.size, pool.image, pool.disks.map(({ storage, sizeGb }) => [...storage, sizeGb])],
            [vm.hardwareProfile.vmSize, `${publisher}:${offer}:${sku}:${version}`, disksOf(vm)],
          );
          assert.deepEqual(pool.pricing, [vm.priority && "spot", vm.licenseType && "Hybrid Benefit"].filter(Boolean));
        }
      }
      const active = ({ capabilities }) => Number(capabilities.vCPUsAvailable ?? capabilities.vCPUs);
      assert.equal(usage.totals.cores.steady, sum(vms.map(sizeOf), active));
      assert.deepEqual(steadily(usage.storage, "diskGb"), sumsOf(vms.flatMap(disksOf)));
      const draws = vms.flatMap((vm) =>
        (vm.priority ? ["lowPriorityCores"] : ["cores", sizeOf(vm).family]).map((quota) => [
          quota,
          Number(sizeOf(vm).capabilities.vCPUs),
        ]),
      );
      assert.deepEqual(steadily(usage.quotas, "cores"), sumsOf(draws));

      const kinds = {
        "load balancer": "LoadBalancer",
        "NAT gateway": "NatGateway",
        "public IP": "PublicIPAddress",
        "storage account": "StorageAccount",
      };
      const billed = Object.entries(kinds).map(([kind, type]) => ({ kind, count: inputsOf(type).length }));
      assert.deepEqual(
        usage.alsoBilled,
        billed.filter(({ count }) => count > 0),
      );
      const inSubnet = inputsOf("LoadBalancer")[0].frontendIPConfigurations.filter(({ subnet }) => subnet);
      assert.equal(usage.addresses[0].used.steady, inputsOf("NetworkInterface").length + inSubnet.length);
      assert.equal(
        usage.addresses.filter(({ range }) => /public/.test(range)).length,
        inputsOf("PublicIPAddress").length,
      );
    });
  }

  it("is what its resources ask of vSphere", async () => {
    const { usage, inputsOf } = await planned(vsphereCluster(vsphereZones));
    const vms = inputsOf("VirtualMachine");
    assert.deepEqual(
      Object.values(usage.totals).map(({ steady }) => steady),
      [
        vms.length,
        sum(vms, (vm) => vm.numCpus),
        sum(vms, (vm) => vm.memory),
        sum(
          vms.flatMap((vm) => vm.disks),
          (disk) => disk.size,
        ),
      ],
    );
    for (const { name, numCpus, memory, disks } of vms) {
      const pool = usage.pools.find(({ nodes }) => nodes.includes(name));
      assert.deepEqual(
        [pool.cores, pool.memoryMb, pool.disks.map(({ sizeGb }) => sizeGb)],
        [numCpus, memory, disks.map(({ size }) => size)],
      );
    }
  });

  it("has each vSphere zone's hosts, datastore and addresses, at the worst peak that the zone can have", () => {
    const { text } = viewsOf(vsphereCluster(vsphereZones));
    // Zone a has 3 masters of 2 CPUs, 2 Linux nodes of 6, and 2 Windows nodes of 4. Zone b has 1 Windows node.
    assert.match(text, /^Cores +30 +38\n {2}in left +26 +34\n {2}in right +4 +8$/m);
    assert.match(text, /^Disks: ds-b +328 GiB +656 GiB$/m);
    assert.match(text, /^win +3 \(\+2\) +windows 2022 +4 +16 GiB +128 GiB ds-a, ds-b +200 GiB ds-a, ds-b$/m);
    assert.match(text, /^lin +demo-lin-0\.\.1 +a +own$/m);
    assert.match(text, /^Nodes of lin +2 +2 +- +DHCP on vm-network$/m);
    assert.match(text, /^Nodes of win +2 +4 +10 +192\.0\.2\.50-192\.0\.2\.59$/m);
    assert.match(text, /^Nodes of win +1 +2 +3 +192\.0\.2\.150, 192\.0\.2\.160-192\.0\.2\.161$/m);
    assert.match(text, /^API +1 +1 +- +192\.0\.2\.5$/m);
  });

  it("counts the extra machines of addFirst at the peak, and no more than a pool has nodes", () => {
    const pools = { lin: { ...addFirst(9), count: 3, nodes: { 0: { removed: true } } }, win: addFirst(1) };
    const { text } = viewsOf(azureCluster({ pools, network: { nodeCidr: "10.240.0.0/24" } }));
    assert.match(text, /^demo on Azure: 7 nodes, 18 cores, 72 GiB of memory, 576 GiB of disks$/m);
    assert.match(text, /^Quota: standardDSv5Family +18 +26$/m);
    assert.match(text, /^Nodes +7 +10 +251 +10\.240\.0\.0\/24$/m);
    assert.match(text, /^Pods, a \/24 for each node +7 +10 +256 +10\.244\.0\.0\/16$/m);
    assert.match(text, /^Calico's \/25 blocks +at least 7 +at least 10 +512 /m);
  });

  it("counts each of the user's subnets apart", () => {
    const pools = { lin: { subnetName: "main" }, win: { subnetName: "Windows", ...addFirst(1) } };
    const { text } = viewsOf(azureCluster({ azure: { subnetId }, pools }));
    assert.match(text, /^Nodes +5 +5 +- +subnet main\nNodes +2 +3 +- +subnet windows$/m);
  });

  it("marks an image and a subnet that only Pulumi knows", () => {
    const later = Promise.resolve("-");
    const { text } = viewsOf(azureCluster({ azure: { subnetId: later }, pools: { lin: { image: { id: later } } } }));
    assert.match(text, /^lin +demo-lin-0\.\.1 +\[unknown\]$/m);
    assert.match(text, /^Nodes +7 +7 +- +subnet \[unknown\]$/m);
  });

  it("keeps sleeping nodes in the quota, and says how few may run", () => {
    const { text } = viewsOf(azureCluster({ pools: { win: { count: 10, autoscale: { minCount: 1 } } } }));
    assert.match(text, /^Quota: standardDSv5Family +50 +50$/m);
    assert.match(text, /down to 6 nodes with 14 cores\. Sleeping nodes keep their disks and their quota\./);
    assert.match(text, /^win +1 to 10 /m);
  });

  it("says that a size is unknown, and marks only the totals that lack it", () => {
    const { text, usage } = viewsOf(azureCluster({ pools: { lin: { vmSize: "Standard_M8ms" } } }));
    assert.deepEqual(usage.totals.cores, { steady: 14, peak: 14, isLowerBound: true });
    assert.match(text, /^demo on Azure: 7 nodes, at least 14 cores, at least 56 GiB of memory, 576 GiB/);
    assert.match(text, /^lin +2 +linux +Standard_M8ms +unknown +unknown /m);
    assert.match(text, /^Quota: cores .* +at least 14 +at least 14\nQuota: standardDSv5Family +14 +14$/m);
    assert.match(text, /^Quota: unknown family of Standard_M8ms +unknown +unknown$/m);
    const gpu = viewsOf(azureCluster({ pools: { lin: { vmSize: "Standard_NC4as_T4_v3" } } })).text;
    assert.match(gpu, /^demo on Azure: 7 nodes, 22 cores, at least 56 GiB of memory/);
  });

  it("names the pools that have no nodes", () => {
    assert.match(viewsOf(azureCluster({ pools: { win: { count: 0 } } })).text, /^Pools without nodes.*: win\.$/m);
    assert.doesNotMatch(viewsOf(azureCluster()).text, /without nodes/);
  });

  it("points to namePrefix only where a name was shortened", () => {
    const pools = {
      win2022: { os: "windows" },
      named: { os: "windows", namePrefix: "w" },
      "long-linux": { os: "linux" },
    };
    const { text } = viewsOf(azureCluster({ name: "prod", pools }));
    assert.match(text, /^win2022 +win2teqziq-0 /m);
    assert.deepEqual(text.match(/pools\..*/g), ["pools.win2022.namePrefix is now win2teqziq"]);
    assert.doesNotMatch(viewsOf(azureCluster()).text, /namePrefix/);
  });

  it("leaves out a cluster's own parts for a node pool, and what a platform does not tell", () => {
    const { usage } = views(checkNodePool(azureNodePool(), azure));
    assert.deepEqual(
      [usage.totals.cores.steady, usage.alsoBilled, usage.addresses.map(({ range }) => range)],
      [8, [], ["subnet s"]],
    );
    const block = { apiAddress: "10.240.0.5", username: "ops", password: "plain-pa55word" };
    const onMetal = azureCluster({ azure: null, metal: block, addons: { cloudController: { enabled: false } } });
    assert.match(views(checkClusterOn([metal], onMetal)).text, /^demo on Metal: 7 nodes$/m);
  });
});

describe("the picture of a cluster", () => {
  it("shows the pools, the API's address and the masters", async () => {
    const { boxes, arrows, groups } = await readFlowchart(viewsOf(vsphereCluster(vsphereZones)).picture);
    assert.deepEqual(Object.keys(groups), ["demo on vSphere, 8 nodes"]);
    assert.deepEqual(boxes.pool0, ["win", "3 windows 2022 nodes", "4 cores, 16 GiB", "zones a, b", "demo-win-0..2"]);
    assert.deepEqual([boxes.api, boxes.masters[1]], [["Kubernetes API", "192.0.2.5"], "3 linux nodes"]);
    assert.deepEqual(arrows, ["pool0 > api", "pool1 > api", "api > masters"]);
  });

  it("shows the largest of very many pools, even one named as a keyword, and counts the rest", async () => {
    const many = Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`p${at}`, { os: "linux", count: 3 }]));
    const pools = { ...many, end: { os: "linux", count: 93 } };
    const { boxes } = await readFlowchart(
      viewsOf(azureCluster({ network: { podCidr: "10.128.0.0/13" }, pools })).picture,
    );
    assert.equal(Object.keys(boxes).length, 10);
    assert.deepEqual([boxes.pool0[0], boxes.pool7], ["end", ["296 more pools", "886 nodes"]]);
  });
});
