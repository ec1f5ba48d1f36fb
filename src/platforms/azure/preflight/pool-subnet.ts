// Whether a pool's own subnet exists, has room, and suits the cluster's ranges.
import { holds, overlap, rangeOf } from "../../../description/network";
import { type Path, Report } from "../../../support/problems";
import { siblingOf } from "../description/schema";
import { orNothing } from "./arm";
import { checkSubnet, type SubnetUse } from "./subnet";
import type { Place } from "./types";

export interface Ranges {
  readonly nodeCidr: string;
  readonly podCidr: string;
  readonly serviceCidr: string;
  readonly hasProxy: boolean;
}

interface PoolSubnet {
  readonly name: string;
  readonly path: Path;
  /** The cluster's subnet, whose virtual network this one is in. */
  readonly beside: SubnetUse;
  readonly demand: Parameters<typeof checkSubnet>[2];
  readonly ranges?: Ranges;
}

interface Properties {
  readonly addressPrefix?: string;
  readonly addressPrefixes?: readonly string[];
  readonly defaultOutboundAccess?: boolean;
  readonly natGateway?: object;
  readonly routeTable?: object;
}

function checkRange(range: string, ranges: Ranges, path: Path, report: Report): void {
  for (const name of ["podCidr", "serviceCidr"] as const) {
    if (overlap(rangeOf(range), rangeOf(ranges[name])))
      report.error(path, `The subnet's range, ${range}, overlaps network.${name}. Use another subnet.`);
  }
  if (holds(rangeOf(ranges.nodeCidr), rangeOf(range))) return;
  const effect = ranges.hasProxy ? ", so traffic to these nodes would go to the proxy" : "";
  const message = `The subnet's range, ${range}, is outside network.nodeCidr${effect}. Widen that to hold every node's subnet.`;
  report[ranges.hasProxy ? "error" : "warn"](path, message);
}

export async function checkPoolSubnet(place: Place, subnet: PoolSubnet, report: Report): Promise<void> {
  const { name, path, beside, demand, ranges } = subnet;
  if (beside.id === undefined) throw new Error("its virtual network is not known before the update");
  const id = siblingOf(beside.id, name);
  const found = await orNothing(
    place.arm.get<{ properties: Properties }>({ path: id, query: { "api-version": "2024-05-01" } }),
  );
  if (found === undefined) {
    const fix = "Check the name. If this program makes the subnet, name it in the component's dependsOn.";
    report[beside.mayChange ? "warn" : "error"](
      path,
      `The virtual network of azure.subnetId has no such subnet. ${fix}`,
    );
    return;
  }
  const room = new Report();
  await checkSubnet(place, { id, mayChange: beside.mayChange }, demand, room);
  for (const { message } of room.errors) report.error(path, message);
  for (const { message } of room.warnings) report.warn(path, message);

  const { addressPrefix, addressPrefixes = [], defaultOutboundAccess, natGateway, routeTable } = found.properties;
  for (const range of [addressPrefix ?? [], addressPrefixes].flat())
    if (ranges && !range.includes(":")) checkRange(range, ranges, path, report);
  if (defaultOutboundAccess === false && natGateway === undefined && routeTable === undefined) {
    const fix = "Give it one, unless the API and all that nodes download are inside your network.";
    report.warn(path, `The subnet has no NAT gateway, route table or default outbound access. ${fix}`);
  }
}
