// What `diff` says of edits that existing nodes do not get, or that appear in no node's plan.
import { isDeepStrictEqual } from "node:util";
import type { NodePlan } from "../../../plan/types";
import type { VSphereClusterSpec } from "../description/schema";
import { inPlaceNotes } from "./in-place";

/** `kept` has each node whose VM stays, as it was planned before and as it is now. */
export function idleChanges(
  before: VSphereClusterSpec,
  after: VSphereClusterSpec,
  kept: readonly (readonly [NodePlan, NodePlan])[],
): string[] {
  const categoriesOf = ({ vsphere }: VSphereClusterSpec) => [vsphere.regionCategory, vsphere.zoneCategory];
  const isRelabelled =
    after.vsphere.zoneCategory !== undefined && !isDeepStrictEqual(categoriesOf(before), categoriesOf(after));
  const guestNotes = (["dnsServers", "gateway", "prefixLength"] as const)
    .filter((key) => kept.some(([old, node]) => !isDeepStrictEqual(old.guest?.[key], node.guest?.[key])))
    .map((key) => (key === "prefixLength" ? "subnet" : key))
    .map(
      (key) =>
        `A node sets up its network once, so those that exist keep their ${key}. Raise revision to rebuild them.`,
    );
  const labelNote =
    "The cloud provider labels a node once, so those that exist get no label from the new regionCategory and zoneCategory. Raise revision to rebuild them, or give each the taint node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule, which it removes when it has labelled the node again.";
  const inPlace = inPlaceNotes(
    before,
    after,
    kept.map(([, node]) => node),
  );
  return [...(isRelabelled && kept.length > 0 ? [labelNote] : []), ...guestNotes, ...inPlace];
}
