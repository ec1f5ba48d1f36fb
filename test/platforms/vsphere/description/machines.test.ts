import assert from "node:assert/strict";
import { checkNodePool } from "../../../../src/bootstrap/check-cluster";
import { checkCluster } from "../../../../src/platforms";
import { vsphere } from "../../../../src/platforms/vsphere";
import { inPlaceNotes } from "../../../../src/platforms/vsphere/plan/in-place";
import { planVSphereMachine } from "../../../../src/platforms/vsphere/plan/machine";
import { digestOf } from "../../../../src/support/digest";
import { azureCluster, errorsOf, vsphereCluster, vsphereNodePool, warningsOf } from "../../../helpers/clusters";

const withPool = (win) => vsphereCluster({ pools: { win } });
const errorsIn = (win) => errorsOf(withPool(win)).join("\n");

describe("the options of machines on vSphere", () => {
  it("must fit the machine's size, given or not", () => {
    assert.match(errorsIn({ coresPerSocket: 3 }), /^pools.win.coresPerSocket: 4 CPUs .* Use 1, 2 or 4,/);
    assert.match(errorsIn({ memoryReservationMb: 16_385 }), /^pools.win.memoryReservationMb: .* only 16384 MB/);
    assert.match(errorsOf(vsphereCluster({ controlPlane: { coresPerSocket: 4 } })).join(), /^controlPlane.coresPer/);
    assert.equal(errorsIn({ cpus: 6, coresPerSocket: 3, memoryReservationMb: 16_384 }), "");
    assert.match(errorsIn({ cpus: "many", coresPerSocket: 3 }), /^pools.win.cpus: [^\n]*$/);
  });

  it("refuse secure boot for a library's item with BIOS", () => {
    const contentLibrary = { name: "images", firmware: "bios" };
    assert.match(errorsIn({ secureBoot: true, contentLibrary }), /^pools.win.secureBoot: Secure boot needs EFI/);
    assert.equal(errorsIn({ secureBoot: false, contentLibrary }), "");
  });

  it("refuse the advanced settings that the package decides, in any case, and take others", () => {
    const keys = `guestinfo.userdata GuestInfo.x disk.EnableUUID uuid.bios numvcpus memsize cpuid.coresPerSocket
      sched.cpu.min sched.mem.min uefi.secureBoot.enabled firmware scsi0:1.fileName ethernet0.virtualDev`.split(/\s+/);
    for (const key of keys) assert.ok(errorsIn({ extraConfig: { [key]: "1" } }).includes(`extraConfig.${key}: `), key);
    const tuning = { "ethernet0.ctxPerDev": 1, "sched.cpu.latencySensitivity": "high", "numa.vcpu.preferHT": true };
    assert.equal(errorsIn({ extraConfig: tuning }), "");
    assert.match(errorsIn({ extraConfig: { "a.b": "1", "A.b": "2" } }), /same key as a\.b/);
    assert.match(errorsIn({ extraConfig: { a: "1\nb = 2" } }), /one line/);
    assert.match(errorsIn({ extraConfig: { "a b": "1" } }), /key of an advanced setting/);
    assert.match(warningsOf(withPool({ extraConfig: { "devices.hotplug": "FALSE" } })).join(), /not attach volumes/);
  });

  it("hold in a node pool too, and are explained on Azure", () => {
    const check = (pool) => checkNodePool(vsphereNodePool({ pool }), vsphere);
    assert.equal(check({ antiAffinity: true, containerdDiskSizeGb: 50 }).plan.nodes[0].containerdDiskSizeGb, 50);
    assert.throws(() => check({ extraConfig: { "guestinfo.a": "b" } }), /pool\.extraConfig/);
    assert.match(errorsOf(azureCluster({ pools: { win: { antiAffinity: true } } })).join(), /vSphere/);
  });

  it("replace a VM only for what cannot reach a running one", () => {
    const replaces = (win) => {
      const [before, after] = [{}, win].map((pool) => {
        const { spec, plan } = checkCluster(withPool(pool));
        return digestOf(planVSphereMachine(spec, plan.nodes.at(-1)));
      });
      return before !== after;
    };
    const each = (pool) => Object.entries(pool).map(([key, value]) => replaces({ [key]: value }));
    const anew = {
      coresPerSocket: 2,
      secureBoot: false,
      storagePolicy: "a",
      extraConfig: { a: "b" },
      containerdDiskSizeGb: 50,
    };
    assert.deepEqual(each(anew), Array(5).fill(true));
    const inPlace = { cpuReservationMhz: 1, memoryReservationMb: 1, tags: { a: ["b"] }, antiAffinity: true };
    assert.equal(replaces({ ...inPlace, coresPerSocket: 1, extraConfig: {} }), false);
  });

  it("are explained by diff when they change in place", () => {
    const notes = (from, to) => {
      const [before, after] = [from, to].map((pool) => checkCluster(withPool(pool)));
      return inPlaceNotes(before.spec, after.spec, after.plan.nodes).join("\n");
    };
    assert.match(notes({}, { cpuReservationMhz: 500 }), /^pools.win.cpuReservationMhz .*no restart\.\n.*volumes/);
    assert.match(notes({ tags: { a: ["b"] } }, { tags: { a: ["c"] } }), /^pools.win.tags .*may lose any tag/);
    assert.match(notes({ tags: { a: ["b"] } }, {}), /^The VMs of pools.win keep their tags[^\n]*$/);
    assert.match(notes({ antiAffinity: true }, {}), /stay in vCenter/);
    assert.equal(notes({ tags: { a: ["b", "c"] } }, { tags: { a: ["c", "b"] }, memoryReservationMb: 0 }), "");
  });
});
