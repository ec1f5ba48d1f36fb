import { claim, nameClaims, writtenPathOf } from "../../../cluster/claims";
import type { NodePlan } from "../../../plan/types";
import { placementOfNode } from "../plan/machine";
import type { VSphereClusterSpec } from "../description/schema";
import { isNodePool } from "../../../description/node-pool/kind";

/** Refuses the names and addresses that another cluster of this program has. vCenter checks no address. */
export function claimInVCenter(name: string, spec: VSphereClusterSpec, nodes: readonly NodePlan[]): void {
  const { server, port, datacenter, controlPlaneVip } = spec.vsphere;
  const id = [server, port, datacenter];
  claim(name, { id, kind: "datacenter" }, nameClaims(spec, nodes));
  for (const node of nodes) {
    const network = { id: [...id, placementOfNode(spec, node).network.value], kind: "network" };
    if (node.address !== undefined)
      claim(name, network, [
        { path: [...writtenPathOf(spec, node), "addresses"], what: `the address ${node.address}` },
      ]);
  }
  if (isNodePool(spec)) return;
  // Whichever networks they are on, Pulumi can reach only one API at an address.
  const api = { path: ["vsphere", "controlPlaneVip"], what: `the API address ${controlPlaneVip}` };
  claim(name, { id: [], kind: "program" }, [api]);
}
