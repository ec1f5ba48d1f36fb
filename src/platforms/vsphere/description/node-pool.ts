// A pool on vSphere for a cluster that exists. args.ts documents the fields.
import { nodePoolFields, type NodePoolSpec } from "../../../description/node-pool";
import { section } from "../../../description/shape/fields";
import type { PlatformNodePool } from "../../../platform";
import { vcenterPlaceholder } from ".";
import { checkVSphereMachines } from "./rules";
import { vcenterFields, type VSphereClusterSpec, vspherePool } from "./schema";

export const vsphereNodePoolSchema = section({ ...nodePoolFields, vsphere: section(vcenterFields), pool: vspherePool });

export type VSphereNodePoolSpec = NodePoolSpec & VSphereClusterSpec;

export const nodePool: PlatformNodePool<VSphereNodePoolSpec> = {
  schema: vsphereNodePoolSchema,
  placeholder: vcenterPlaceholder,

  check(spec, report) {
    checkVSphereMachines(spec, report);
    if (spec.vsphere.insecure) {
      const fix = "Add vCenter's authority to this machine's trust store instead.";
      report.warn(
        ["vsphere", "insecure"],
        `Without verification, a server that impersonates vCenter would get your password. ${fix}`,
      );
    }
  },
};
