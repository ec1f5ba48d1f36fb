import assert from "node:assert/strict";
import fc from "fast-check";
import { filesOf, metadataOf } from "../../../../rig/vsphere/guest-info";
import { placeholderFacts } from "../../../../src/bootstrap";
import { checkCluster } from "../../../../src/platforms";
import { guestInfo } from "../../../../src/platforms/vsphere/bootstrap";
import { checkNodePool } from "../../../../src/bootstrap/check-cluster";
import { planVSphereMachine } from "../../../../src/platforms/vsphere/plan/machine";
import { vsphere as vspherePlatform } from "../../../../src/platforms/vsphere";
import { errorsOf, seeded, vsphereCluster, vsphereNodePool } from "../../../helpers/clusters";

const zone = (number) => ({
  computeCluster: `cluster${number}`,
  network: `net${number}`,
  subnet: `10.0.${number}.0/24`,
  gateway: `10.0.${number}.1`,
});

const zoned = (pools) =>
  checkCluster(
    vsphereCluster({
      vsphere: {
        controlPlaneVip: "10.0.0.5",
        gateway: "10.0.0.1",
        regionCategory: "region",
        zoneCategory: "zone",
        zones: { a: zone(1), b: { ...zone(2), datastore: "ds2" }, c: { ...zone(1), computeCluster: "cluster3" } },
      },
      network: { nodeCidr: "10.0.0.0/16" },
      controlPlane: { count: 1, addresses: ["10.0.0.10"] },
      pools: { lin: null, win: null, ...pools },
    }),
  );

describe("the plan of a cluster on vSphere", () => {
  const { spec, plan } = checkCluster(vsphereCluster());
  const node = (name) => plan.nodes.find((candidate) => candidate.name === name);

  it("gives a static address to the guest and its kubelet, and kube-vip to masters only", () => {
    const { address, guest, kubelet } = node("demo-win-1");
    assert.deepEqual(
      [address, guest],
      ["192.0.2.51", { prefixLength: 24, gateway: "192.0.2.1", dnsServers: ["192.0.2.2"] }],
    );
    assert.ok(kubelet.flags.includes("--node-ip=192.0.2.51"));
    assert.match(node("demo-master-2").guest.kubeVipImage, /kube-vip:v1\.\d+\.\d+$/);
  });

  it("leaves a pool without addresses to DHCP", () => {
    const { address, guest, kubelet } = node("demo-lin-0");
    assert.deepEqual([address, guest], [undefined, { dnsServers: ["192.0.2.2"] }]);
    assert.ok(!kubelet.flags.join().includes("--node-ip"));
  });

  it("keeps the defaults that users' VMs were built with, since a change would replace them", () => {
    const shared = {
      datacenter: "dc1",
      computeCluster: "cluster1",
      datastore: "ds1",
      network: "vm-network",
      username: "ops",
    };
    const machine = (name) => JSON.parse(JSON.stringify(planVSphereMachine(spec, node(name))));
    assert.deepEqual(machine("demo-lin-0"), {
      ...shared,
      template: "ubuntu-2404",
      cpus: 2,
      memoryMb: 8192,
      osDiskSizeGb: 64,
    });
    assert.deepEqual(machine("demo-win-0"), {
      ...shared,
      template: "windows-2022",
      cpus: 4,
      memoryMb: 16384,
      osDiskSizeGb: 128,
      address: "192.0.2.50",
      windowsVersion: "2022",
    });
  });

  it("gives search domains to every guest, a node pool's too, and builds the VMs anew for them", () => {
    const patch = { vsphere: { searchDomains: ["CORP.local", "corp.example"] } };
    const wanted = ["corp.local", "corp.example"];
    for (const { spec, plan } of [
      checkCluster(vsphereCluster(patch)),
      checkNodePool(vsphereNodePool(patch), vspherePlatform),
    ]) {
      for (const node of plan.nodes) {
        assert.deepEqual(planVSphereMachine(spec, node).searchDomains, wanted);
        const written = guestInfo(node, { facts: placeholderFacts }, { token: "abcdef.0123456789abcdef" });
        const boot = [...filesOf(written)].find(([path]) => path.endsWith("boot.json"))?.[1];
        const found =
          node.os === "linux"
            ? metadataOf(written).network.ethernets.primary.nameservers.search
            : JSON.parse(boot).guest.searchDomains;
        assert.deepEqual(found, wanted);
      }
    }
  });

  it("changes nothing for an empty list of search domains, and refuses what is no domain", () => {
    assert.deepEqual(checkCluster(vsphereCluster({ vsphere: { searchDomains: [] } })).plan, plan);
    const errors = errorsOf(vsphereCluster({ vsphere: { searchDomains: ["*.corp.local"] } }));
    assert.match(errors.join(), /^vsphere\.searchDomains\.0: .*DNS name/);
  });

  it("spreads a pool over zones, each node with its zone's place, subnet and gateway", () => {
    const { spec, plan } = zoned({
      web: { os: "linux", count: 3, zones: ["a", "b"], addresses: ["10.0.2.20", "10.0.1.20-10.0.1.29"] },
    });
    const rows = plan.nodes.slice(1).map((node) => {
      const { computeCluster, datastore, network } = planVSphereMachine(spec, node);
      return [node.zone, computeCluster, datastore, network, node.address, node.guest.gateway].join(" ");
    });
    assert.deepEqual(rows, [
      "a cluster1 ds1 net1 10.0.1.20 10.0.1.1",
      "b cluster2 ds2 net2 10.0.2.20 10.0.2.1",
      "a cluster1 ds1 net1 10.0.1.21 10.0.1.1",
    ]);
  });

  it("moves no address when a pool grows or shrinks, gains addresses, or gains a neighbour", () => {
    const entries = fc.shuffledSubarray([10, 20, 30, 40], { minLength: 2 });
    const zones = fc.shuffledSubarray(["a", "b", "c"], { minLength: 1 });
    fc.assert(
      fc.property(entries, zones, fc.nat(8), fc.nat(8), (starts, zones, count, more) => {
        const subnets = [...new Set(zones.map((name) => (name === "b" ? 2 : 1)))];
        const list = (from, length) =>
          from.flatMap((at) => subnets.map((net) => `10.0.${net}.${at}-10.0.${net}.${at + length - 1}`));
        const addressesOf = (pools) =>
          zoned(pools)
            .plan.nodes.filter(({ pool }) => pool === "web")
            .map(({ address }) => address);
        const web = { os: "linux", zones, count, addresses: list(starts, 4) };
        const grown = { ...web, count: count + more, addresses: [...web.addresses, ...list([2], 8)] };
        const after = addressesOf({ app: { ...web, addresses: list([100], 8) }, web: grown });
        assert.deepEqual(after.slice(0, count), addressesOf({ web }));
        assert.equal(new Set(after.filter(Boolean)).size, count + more);
      }),
      { ...seeded, numRuns: 40 },
    );
  });
});
