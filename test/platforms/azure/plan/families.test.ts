import assert from "node:assert/strict";
import { Offer } from "../../../../rig/azure/offer";
import { familyOf } from "../../../../src/platforms/azure/plan/families";

describe("the quota family of a VM size", () => {
  it("is the one that Azure lists, also where its name breaks the pattern", () => {
    // The family and the vCPUs of Azure's resource SKUs.
    const listed = {
      Standard_A2m_v2: ["standardAv2Family", 2],
      Standard_B1ls: ["standardBSFamily", 1],
      Standard_B16als_v2: ["standardBasv2Family", 16],
      Standard_D13: ["standardDFamily", 8],
      Standard_DS3_v2_Promo: ["standardDSv2PromoFamily", 4],
      "Standard_DS13-2_v2": ["standardDSv2Family", 8],
      standard_d4S_V5: ["standardDSv5Family", 4],
      Standard_D8plds_v5: ["standardDPLDSv5Family", 8],
      Standard_D16ads_v6: ["standardDadv6Family", 16],
      Standard_D16ads_v7: ["StandardDadsv7Family", 16],
      Standard_D4ds_v6: ["StandardDdsv6Family", 4],
      Standard_E64s_v3: ["standardESv3Family", 64],
      Standard_E192ids_v6: ["StandardEdsv6Family", 192],
      Standard_F4als_v6: ["StandardFalsv6Family", 4],
      Standard_L8as_v3: ["standardLASv3Family", 8],
      Standard_L8as_v4: ["standardLasv4Family", 8],
      Standard_NC4as_T4_v3: ["Standard NCASv3_T4 Family", 4],
    };
    for (const [size, expected] of Object.entries(listed))
      assert.deepEqual([familyOf(size)?.name, familyOf(size)?.cores], expected, size);
  });

  it("agrees with the catalogue that the preflight is tested against", () => {
    for (const [size, { family, capabilities }] of new Offer().sizes) {
      const { name, cores, activeCores } = familyOf(size);
      const { vCPUs, vCPUsAvailable = vCPUs } = capabilities;
      assert.deepEqual([name.toLowerCase(), cores, activeCores], [family.toLowerCase(), +vCPUs, +vCPUsAvailable], size);
    }
  });

  it("is not guessed for another series", () => {
    for (const size of ["Standard_M8ms", "Standard_D4s_v9", "Standard_E104is_v5", "Standard_D4ns_v6", "Standard_D7_v2"])
      assert.equal(familyOf(size), undefined, size);
  });
});
