import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { checkCluster } from "../../../../src/platforms";
import { claimInVCenter } from "../../../../src/platforms/vsphere/resources/claims";
import { vsphere as vspherePlatform } from "../../../../src/platforms/vsphere";
import { patched, vsphereCluster } from "../../../helpers/clusters";

const startRun = () =>
  pulumi.runtime.setMocks({
    newResource: ({ name, inputs }) => ({ id: name, state: inputs }),
    call: ({ inputs }) => inputs,
  });

const first = vsphereCluster({ controlPlane: { count: 1 }, pools: { lin: null, win: null } });
const [address] = checkCluster(first).plan.nodes.map((node) => node.address);
const apart = patched(first, {
  name: "other",
  vsphere: { controlPlaneVip: address.replace(/\d+$/, "240") },
  controlPlane: { addresses: [address.replace(/\d+$/, "241")] },
});

function claim(component, description) {
  const { spec, plan } = checkCluster(description, vspherePlatform);
  claimInVCenter(component, spec, plan.nodes);
}

describe("two vSphere clusters in one program", () => {
  beforeEach(async () => {
    await startRun();
    claim("first", first);
  });

  const collisions = {
    name: [{ name: first.name }, /name\n.*first also has the name/],
    "node name": [
      { controlPlane: { namePrefix: `${first.name}-master` } },
      /controlPlane\.namePrefix\n.*the node name/,
    ],
    address: [{ controlPlane: { addresses: [address] } }, /controlPlane\.addresses\n.*in the same network/],
    "API address": [{ vsphere: { controlPlaneVip: first.vsphere.controlPlaneVip } }, /vsphere\.controlPlaneVip\n/],
  };
  for (const [what, [patch, message]] of Object.entries(collisions)) {
    it(`cannot share one ${what}`, () => assert.throws(() => claim("second", patched(apart, patch)), message));
  }

  it("can share names and addresses in different datacenters", () => {
    const { name, controlPlane } = first;
    assert.doesNotThrow(() => claim("second", patched(apart, { name, controlPlane, vsphere: { datacenter: "far" } })));
  });

  it("are not confused with one cluster in two runs of a process", async () => {
    await startRun();
    assert.doesNotThrow(() => claim("first", first));
  });
});
