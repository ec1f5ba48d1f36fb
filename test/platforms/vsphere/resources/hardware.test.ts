import assert from "node:assert/strict";
import { explainTemplate } from "../../../../src/platforms/vsphere/resources/hardware";

describe("a template's disks", () => {
  const explain = (...units) =>
    explainTemplate({ guestId: "ubuntu64Guest", disks: units.map((unitNumber) => ({ unitNumber })) }, {});

  it("must fill their controller from the start, so that no volume lands between them", () => {
    assert.equal(explain(0, 1), undefined);
    assert.match(explain(0, 2), /leave a gap/);
    assert.match(explain(), /no disk/);
  });
});
