import assert from "node:assert/strict";
import { checkClone, checkVm } from "../../../../rig/vsphere/rules";
import { checkCluster } from "../../../../src/platforms";
import { planVSphereMachine } from "../../../../src/platforms/vsphere/plan/machine";
import {
  checkItem,
  checkRoom,
  checkTemplate,
  explainCategory,
  explainTemplate,
} from "../../../../src/platforms/vsphere/resources/fit";
import { hardwareOfTemplate } from "../../../../src/platforms/vsphere/resources/hardware";
import { Report } from "../../../../src/support/problems";
import { vsphereCluster } from "../../../helpers/clusters";

const disk = { size: 90, unitNumber: 0, thinProvisioned: true };
const windows = { guestId: "windows2019srvNext_64Guest", firmware: "efi", scsiType: "pvscsi", disks: [disk] };

function problemsOf(check, win = {}) {
  const { spec, plan } = checkCluster(vsphereCluster({ pools: { win } }));
  const node = plan.nodes.find(({ os }) => os === "windows");
  const report = new Report();
  check({ spec, node, machine: planVSphereMachine(spec, node), path: ["template"] }, report);
  const lines = (kind, problems) => problems.map(({ path, message }) => `${kind} ${path.join(".")}: ${message}`);
  return [...lines("error", report.errors), ...lines("warning", report.warnings)].join("\n");
}

const ofTemplate = (fields, win?) =>
  problemsOf((use, report) => checkTemplate({ ...windows, ...fields }, use, report), win);

describe("a template", () => {
  it("has disks that fill their controller from the start, so that no volume lands between them", () => {
    const explain = (...units) =>
      explainTemplate({ guestId: "ubuntu64Guest", disks: units.map((unitNumber) => ({ unitNumber })) }, {});
    assert.equal(explain(0, 1), undefined);
    assert.match(explain(0, 2), /leave a gap/);
    assert.match(explain(), /no disk/);
  });

  it("is refused when the provider would refuse its clone", () => {
    const clone = (template) => {
      const vm = hardwareOfTemplate(template, { osDiskSizeGb: 128 });
      checkVm(vm);
      checkClone(vm, template);
    };
    clone(windows);
    assert.equal(ofTemplate({}), "");
    assert.throws(() => clone({ ...windows, scsiType: "buslogic" }), /scsi_type/);
    assert.match(ofTemplate({ scsiType: "buslogic" }), /^error .*BusLogic/);
    assert.throws(() => clone({ ...windows, ideDisks: [disk] }), /not enough disks/);
    assert.match(ofTemplate({ hasIdeDisk: true }), /^error .*IDE/);
  });

  it("gets a warning when vCenter has it as another release of Windows", () => {
    assert.match(ofTemplate({}, { windowsVersion: "2025" }), /^warning .*Server 2022.*not run 2025/);
    assert.match(ofTemplate({ guestId: "windows2019srv_64Guest" }), /^warning .*Server 2019/);
    assert.equal(ofTemplate({ guestId: "windows2022srvNext_64Guest" }, { windowsVersion: "2025" }), "");
    // "Windows Server 2016 or later"
    assert.equal(ofTemplate({ guestId: "windows9Server64Guest" }), "");
  });

  it("must suit secure boot, and leave room for containerd's disk", () => {
    assert.equal(ofTemplate({}, { secureBoot: true, containerdDiskSizeGb: 50 }), "");
    assert.match(ofTemplate({ firmware: "bios" }, { secureBoot: true }), /^error pools.win.secureBoot.*BIOS/);
    assert.match(ofTemplate({ vbsEnabled: true }, { secureBoot: false }), /^error pools.win.secureBoot/);
    const withDisks = (length) =>
      ofTemplate(
        { disks: Array.from({ length }, (_, unitNumber) => ({ ...disk, unitNumber })) },
        { containerdDiskSizeGb: 50 },
      );
    assert.equal(withDisks(14), "");
    assert.match(withDisks(15), /^error pools.win.containerdDiskSizeGb/);
  });

  it("gets a warning when it is 32-bit, or is running", () => {
    assert.match(ofTemplate({ guestId: "windows9Guest" }), /^warning .*32-bit/);
    assert.equal(ofTemplate({ guestId: "otherGuest64", guestIpAddresses: [] }), "");
    assert.match(ofTemplate({ guestIpAddresses: ["192.0.2.9"] }), /^warning .*running/);
  });

  it("gets a warning when its firmware cannot use the whole disk", () => {
    assert.match(ofTemplate({ firmware: "bios" }, { osDiskSizeGb: 3000 }), /^warning pools.win.osDiskSizeGb.*BIOS/);
    assert.equal(ofTemplate({ firmware: "bios" }, { osDiskSizeGb: 2048 }) + ofTemplate({}, { osDiskSizeGb: 3000 }), "");
  });
});

describe("a library's item", () => {
  const ofItem = (type) => problemsOf((use, report) => checkItem(type, { firmware: "efi" }, use, report));

  it("must be a VM", () => {
    assert.deepEqual(["ovf", "vm-template"].map(ofItem), ["", ""]);
    for (const type of ["iso", "file"]) assert.match(ofItem(type), /^error .*not a VM/);
  });
});

describe("a tag category", () => {
  it("must apply to VMs, under either of vCenter's spellings, or to everything", () => {
    const explain = (...associableTypes) => explainCategory({ id: "", associableTypes, cardinality: "MULTIPLE" }, 2);
    for (const types of [[], ["VirtualMachine"], ["urn:vim25:VirtualMachine"]])
      assert.equal(explain(...types), undefined);
    assert.match(explain("Datastore"), /cannot be attached to VMs/);
  });
});

describe("a datastore", () => {
  const withFree = (gb, thinProvisioned) =>
    problemsOf(({ machine }, report) =>
      checkRoom(gb && `${gb * 2 ** 30}`, { disks: [{ size: 128, thinProvisioned }] }, machine, ["datastore"], report),
    );

  it("gets a warning without room for a node's swap file and thick disks", () => {
    assert.match(withFree(15, true), /15 GB free.*at least 16/);
    assert.match(withFree(143, false), /at least 144/);
    assert.deepEqual([withFree(16, true), withFree(144, false), withFree(undefined, false)], ["", "", ""]);
  });
});
