import assert from "node:assert/strict";
import { BlockList } from "node:net";
import fc from "fast-check";
import { checkCluster } from "../../../src/platforms";
import { azureCluster, errorsOf, seeded } from "../../helpers/clusters";

const range = (shortest, longest) =>
  fc.tuple(fc.nat(2 ** 22 - 1), fc.integer({ min: shortest, max: longest })).map(([offset, length]) => {
    const base = Buffer.alloc(4);
    base.writeUInt32BE(10 * 2 ** 24 + offset - (offset % 2 ** (32 - length)));
    return { address: base.join("."), length, text: `${base.join(".")}/${length}` };
  });

/** Node's own idea of a subnet. */
function holds({ address, length }, candidate) {
  const list = new BlockList();
  list.addSubnet(address, length);
  return list.check(candidate);
}

describe("address ranges", () => {
  it("are refused as overlapping exactly when one holds the other", () => {
    const outcomes = new Set();
    fc.assert(
      fc.property(range(11, 24), range(11, 20), (nodes, pods) => {
        const errors = errorsOf(azureCluster({ network: { nodeCidr: nodes.text, podCidr: pods.text } }));
        const expected = holds(nodes, pods.address) || holds(pods, nodes.address);
        outcomes.add(expected);
        assert.equal(errors.length, expected ? 1 : 0);
      }),
      seeded,
    );
    assert.equal(outcomes.size, 2);
  });

  it("give DNS the tenth address of the service range, on every node", () => {
    fc.assert(
      fc.property(range(12, 28), (services) => {
        const { plan } = checkCluster(azureCluster({ network: { serviceCidr: services.text } }));
        const expected = services.address.replace(/\d+$/, (last) => String(Number(last) + 10));
        for (const node of plan.nodes) assert.deepEqual(node.kubelet.config.clusterDNS, [expected]);
      }),
      { ...seeded, numRuns: 30 },
    );
  });
});
