// Every address of a vSphere cluster lies in its subnet and has one owner.
import { dotted, type Path, type Report } from "../../../support/problems";
import { either } from "../../../support/text";
import { numberToAddress, overlap, rangeOf } from "../../../description/network";
import { surgeOf } from "../../../description/surge";
import { type VSphereClusterSpec, type VSphereGroupSpec, vsphereGroups } from "./schema";
import { type Span, spanOf } from "./fields";
import { addressesIn, hostsOf, placementsOf, seatsOf, type Sourced } from "./placement";

const isWithin = (inner: Span, outer: Span) => outer.first <= inner.first && inner.last <= outer.last;

const distinct = (all: readonly Sourced[]) => [...new Map(all.map((one) => [one.value, one])).values()];

const listed = (entries: readonly string[] | undefined, path: Path): Sourced[] =>
  (entries ?? []).map((value, index) => ({ value, path: [...path, index] }));

export function checkAddresses(spec: VSphereClusterSpec, report: Report): void {
  if (!report.trusts(["network"]) || !report.trusts(["vsphere", "zones"])) return;
  const groups = vsphereGroups(spec).filter(({ path }) =>
    ["subnet", "zones"].every((key) => report.trusts([...path, key])),
  );
  const placements = groups.flatMap(({ group, path }) => placementsOf(spec, group, path));
  checkSubnets(spec.network.nodeCidr, distinct(placements.map(({ subnet }) => subnet)), report);
  for (const { group, path } of groups) checkGroup(spec, group, path, report);

  const vip = { value: spec.vsphere.controlPlaneVip, path: ["vsphere", "controlPlaneVip"] };
  const forServices = listed(spec.vsphere.loadBalancerAddresses, ["vsphere", "loadBalancerAddresses"]);
  if (groups[0]?.group === spec.controlPlane) checkFloating(spec, [vip, ...forServices], report);
  const others = [
    ...placements.map(({ gateway }) => gateway),
    ...listed(spec.vsphere.dnsServers, ["vsphere", "dnsServers"]),
  ];
  const ofNodes = groups.flatMap(({ group, path }) => listed(group.addresses, [...path, "addresses"]));
  checkOwners([...distinct(others), ...ofNodes, ...forServices, vip], report);
}

/** The cloud provider and Calico pick a node's address by finding the one that is in `network.nodeCidr`. */
function checkSubnets(nodeCidr: string, subnets: readonly Sourced[], report: Report): void {
  const own = subnets.filter(({ value }) => value !== nodeCidr);
  own.forEach(({ value, path }, index) => {
    const other = own.slice(0, index).find((earlier) => overlap(rangeOf(earlier.value), rangeOf(value)));
    if (!isWithin(hostsOf(value), hostsOf(nodeCidr))) {
      report.error(path, `${value} is outside network.nodeCidr, ${nodeCidr}. Widen that to hold every node's subnet.`);
    } else if (other) {
      report.error(
        path,
        `${value} overlaps ${dotted(other.path)}, ${other.value}. Give the same range, or a separate one.`,
      );
    }
  });
}

function checkInside({ value, path }: Sourced, subnets: readonly Sourced[], report: Report): boolean {
  if (subnets.some((subnet) => isWithin(spanOf(value), hostsOf(subnet.value)))) return true;
  const ranges = either(subnets.map((subnet) => `${subnet.value} (${dotted(subnet.path)})`));
  report.error(path, `${value} is not within the usable addresses of ${ranges}. Change it, or correct the range.`);
  return false;
}

function checkGroup(spec: VSphereClusterSpec, group: VSphereGroupSpec, path: Path, report: Report): void {
  const at = [...path, "addresses"];
  if (!report.trusts(at)) return;
  if (group.addresses === undefined) {
    if (group !== spec.controlPlane) return;
    report.error(
      at,
      "etcd cannot follow a master whose address changes. List static addresses, such as 10.0.0.10-10.0.0.14.",
    );
    return;
  }
  const placements = placementsOf(spec, group, path);
  for (const { gateway, subnet } of placements) checkInside(gateway, [subnet], report);
  const subnets = distinct(placements.map(({ subnet }) => subnet));
  if (listed(group.addresses, at).filter((entry) => !checkInside(entry, subnets, report)).length > 0) return;

  const seats = seatsOf(spec, group, path);
  for (const { value } of subnets) {
    const nodes = seats.filter(({ placement }) => placement.subnet.value === value).length;
    const spare = Math.min(surgeOf(group), nodes);
    const given = addressesIn(group, value).reduce((sum, { first, last }) => sum + last - first + 1, 0);
    if (given >= nodes + spare) continue;
    const why = spare > 0 ? `, of which addFirst keeps ${spare} spare` : "";
    report.error(
      at,
      `Too few addresses in ${value}: ${given} listed, ${nodes + spare} needed${why}. Add more at the end, or lower the count.`,
    );
  }
}

/** kube-vip announces an address by ARP, from whichever master holds it. */
function checkFloating(spec: VSphereClusterSpec, addresses: readonly Sourced[], report: Report): void {
  const subnets = distinct(placementsOf(spec, spec.controlPlane, ["controlPlane"]).map(({ subnet }) => subnet));
  if (subnets.length > 1) {
    report.error(
      ["controlPlane", "zones"],
      "The API's address moves between masters, so they need one subnet. Give controlPlane a network, subnet and gateway that span these zones.",
    );
    return;
  }
  for (const address of addresses) checkInside(address, subnets, report);
}

/**
 * Refuses an address that two fields share. Unused addresses count too, so that a pool can always grow into its list.
 * The later field gets the error.
 */
function checkOwners(claims: readonly Sourced[], report: Report): void {
  const spans = claims
    .map((claim, rank) => ({ ...claim, ...spanOf(claim.value), rank }))
    .filter(({ path }) => report.trusts(path))
    .sort((a, b) => a.first - b.first);
  let widest: (typeof spans)[number] | undefined;
  for (const span of spans) {
    if (widest && span.first <= widest.last) {
      const [owner, loser] = widest.rank < span.rank ? [widest, span] : [span, widest];
      const cause = `${numberToAddress(span.first)} also belongs to ${dotted(owner.path)} (${owner.value}).`;
      report.error(loser.path, `${cause} Give each address one use.`);
    }
    if (!widest || span.last > widest.last) widest = span;
  }
}
