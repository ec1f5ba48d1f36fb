// Whether a subnet of the user's own has an address for each new machine.
import { rangeOf } from "../../../description/network";
import type { Report } from "../../../support/problems";
import { RESERVED_ADDRESSES } from "../plan/usage";
import { orNothing } from "./arm";
import type { Place } from "./types";

interface Subnet {
  readonly properties: {
    readonly addressPrefix?: string;
    readonly addressPrefixes?: readonly string[];
    readonly ipConfigurations?: readonly { readonly id: string }[];
  };
}

export interface SubnetUse {
  /** Undefined while a preview does not know it. */
  readonly id?: string;
  /** It is another resource's output, so this update may still make or widen it. */
  readonly mayChange: boolean;
  /** The name of a load balancer that has an address in it. */
  readonly balancer?: string;
}

/**
 * `interfaces` names the NICs of the machines to be built. Those that a failed run left behind already have addresses.
 */
export async function checkSubnet(
  { arm }: Place,
  { id, mayChange, balancer }: SubnetUse,
  { group = "", interfaces }: { readonly group?: string; readonly interfaces: readonly string[] },
  report: Report,
): Promise<void> {
  if (id === undefined) throw new Error("its id is not known before the update");
  const say = (message: string) => {
    report[mayChange ? "warn" : "error"](["azure", "subnetId"], message);
  };
  const subnet = await orNothing(arm.get<Subnet>({ path: id, query: { "api-version": "2024-05-01" } }));
  if (subnet === undefined) {
    say("Azure has no such subnet. Check the id with `az network vnet subnet show`.");
    return;
  }
  const { addressPrefix, addressPrefixes = [], ipConfigurations = [] } = subnet.properties;
  const ranges = [...new Set([addressPrefix ?? [], addressPrefixes].flat())].filter((range) => !range.includes(":"));
  if (ranges.length === 0) throw new Error("it names no IPv4 range");
  // A dual-stack subnet also lists IPv6 configurations, which use no IPv4 address. The count of free ones may then be
  // too low.
  const isSure = !addressPrefixes.some((range) => range.includes(":"));
  const free =
    ranges.reduce((sum, range) => sum + rangeOf(range).size - RESERVED_ADDRESSES, 0) - ipConfigurations.length;
  const holders = new Set(ipConfigurations.map((it) => it.id.toLowerCase().split("/").slice(4, 9).join("/")));
  const needed = [
    ...interfaces.map((name) => `networkInterfaces/${name}`),
    ...(balancer ? [`loadBalancers/${balancer}`] : []),
  ]
    .map((resource) => `${group}/providers/Microsoft.Network/${resource}`.toLowerCase())
    .filter((resource) => !holders.has(resource)).length;
  if (needed === 0 || needed <= free) return;
  const message = `The subnet has ${Math.max(free, 0)} free addresses, and this update needs ${needed}. Widen it, build fewer nodes, or remove nodes in an update of their own first.`;
  if (isSure) say(message);
  else report.warn(["azure", "subnetId"], message);
}
