// Where a node goes, and which address it has there.
import type { Path } from "../../../support/problems";
import { eachAddress, rangeOf } from "../../../description/network";
import type { VSphereClusterSpec, VSphereGroupSpec } from "./schema";
import { type Span, spanOf } from "./fields";

/** A value, and the field that it came from. */
export interface Sourced<T = string> {
  readonly value: T;
  readonly path: Path;
}

export interface Placement {
  readonly computeCluster: Sourced;
  readonly datastore: Sourced;
  readonly network: Sourced;
  readonly resourcePool: Sourced<string | undefined>;
  readonly folder: Sourced<string | undefined>;
  readonly template: Sourced<string | undefined>;
  readonly subnet: Sourced;
  readonly gateway: Sourced;
}

/** The group's value wins over the zone's, and that over the cluster's. `path` is the group's. */
export function placementOf(spec: VSphereClusterSpec, group: VSphereGroupSpec, path: Path, zone?: string): Placement {
  const { vsphere } = spec;
  type Layer = Partial<Record<keyof Placement, string>>;
  const layers: [Layer | undefined, Path][] = [[group, path]];
  if (zone !== undefined) layers.push([vsphere.zones[zone], ["vsphere", "zones", zone]]);
  const pick = <T>(key: keyof Placement, value: T, from: Path = ["vsphere", key]): Sourced<string | T> => {
    const [layer, at = []] = layers.find(([fields]) => fields?.[key] !== undefined) ?? [];
    return layer?.[key] === undefined ? { value, path: from } : { value: layer[key], path: [...at, key] };
  };
  const os = group.os ?? "linux";
  return {
    computeCluster: pick("computeCluster", vsphere.computeCluster),
    datastore: pick("datastore", vsphere.datastore),
    network: pick("network", vsphere.network),
    resourcePool: pick("resourcePool", vsphere.resourcePool),
    folder: pick("folder", vsphere.folder),
    template: pick("template", vsphere.templates[os], ["vsphere", "templates", os]),
    subnet: pick("subnet", spec.network.nodeCidr, ["network", "nodeCidr"]),
    gateway: pick("gateway", vsphere.gateway),
  };
}

/** One placement for each of the group's zones, or a single one without zones. Node `i` uses number `i % length`. */
export const placementsOf = (spec: VSphereClusterSpec, group: VSphereGroupSpec, path: Path): Placement[] =>
  (group.zones.length > 0 ? group.zones : [undefined]).map((zone) => placementOf(spec, group, path, zone));

/** A subnet's usable addresses: all but the network address and the broadcast address. */
export function hostsOf(subnet: string): Span {
  const { first, size } = rangeOf(subnet);
  return { first: first + 1, last: first + size - 2 };
}

/** Those of a group's addresses that are in this subnet. */
export function addressesIn({ addresses = [] }: VSphereGroupSpec, subnet: string): Span[] {
  const hosts = hostsOf(subnet);
  return addresses
    .map(spanOf)
    .map(({ first, last }) => ({ first: Math.max(first, hosts.first), last: Math.min(last, hosts.last) }))
    .filter(({ first, last }) => first <= last);
}

export interface Seat {
  readonly placement: Placement;
  /** Absent with DHCP, and where the group has too few. */
  readonly address?: string;
}

/**
 * By index, each node takes the group's next address in its own subnet. That depends on the nodes before it alone, so
 * no change of count moves an address. Changing this function would replace VMs.
 */
export function seatsOf(spec: VSphereClusterSpec, group: VSphereGroupSpec, path: Path): Seat[] {
  const placements = placementsOf(spec, group, path);
  const free = new Map(placements.map(({ subnet: { value } }) => [value, eachAddress(addressesIn(group, value))]));
  const turns = Array.from({ length: Math.ceil(group.count / placements.length) }, () => placements).flat();
  return turns
    .slice(0, group.count)
    .map((placement) => ({ placement, address: free.get(placement.subnet.value)?.next().value }));
}
