// The inputs of a VM that exist only when its description asks for them.
import type * as pulumi from "@pulumi/pulumi";
import type { VSphereGroupSpec } from "../description/schema";
import type { Site } from "./inventory";

/** Of these, only the reservations and the tags change on a running VM. The provider does not restart it for them. */
export const optionalSettings = (group: VSphereGroupSpec, site: pulumi.Output<Site>) => ({
  cpuReservation: group.cpuReservationMhz,
  memoryReservation: group.memoryReservationMb,
  tags: group.tags && site.apply(({ tagIds = [] }) => tagIds),
  numCoresPerSocket: group.coresPerSocket,
  storagePolicyId:
    group.storagePolicy === undefined ? undefined : site.apply(({ storagePolicyId = "" }) => storagePolicyId),
});
