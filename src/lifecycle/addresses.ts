// Static addresses in a pool whose nodes may be built beside their predecessors, and so cannot all have the described one.
import { addressToNumber, eachAddress, type Span } from "../description/network";
import { placeOf } from "../plan/names";
import type { Headroom } from "../plan/places";
import type { Problem } from "../support/problems";
import type { LedgerNode, LedgerRecord } from "./ledger-record";
import type { Occupant } from "./places";
import type { Survey } from "./survey";

type Named = readonly [name: string, LedgerNode];

interface Past {
  readonly old: LedgerRecord;
  readonly occupants: ReadonlyMap<string, Occupant>;
  readonly survey: Survey | undefined;
}

const isAmong = (spans: readonly Span[], address: string): boolean =>
  spans.some(({ first, last }) => first <= addressToNumber(address) && addressToNumber(address) <= last);

/** Maps each address to the node whose machine has it, or may have it. */
function holdersOf({ old, occupants, survey }: Past): Map<string, string> {
  const reported = [...(survey?.nodes ?? [])].flatMap(
    ([name, { status }]) => status?.addresses?.map(({ address }) => [address, name] as const) ?? [],
  );
  const known = [...Object.entries(old.nodes), ...occupants].flatMap(([name, { address }]) =>
    address === undefined ? [] : [[address, name] as const],
  );
  return new Map([...reported, ...known]);
}

/** The address of a machine that stays, or that an earlier run has begun to build. */
function keptAddress([name, { generation, address }]: Named, { old, occupants }: Past): string | undefined {
  const [occupant, planned] = [occupants.get(name), old.nodes[name]];
  if (occupant?.generation === generation) return occupant.address ?? address;
  return planned?.generation === generation ? planned.address : undefined;
}

/** A machine that is built takes its described address if that is free, or else the one that it had, or else any. */
export function assignAddresses(
  nodes: readonly Named[],
  lists: Headroom["addresses"],
  past: Past,
): { nodes: Named[]; problems: Problem[] } {
  const holders = holdersOf(past);
  const assigned = new Map<string, string>();
  const problems: Problem[] = [];
  const listOf = ({ address }: LedgerNode) => lists.find((spans) => address && isAmong(spans, address)) ?? [];
  /** Gives an address to each node that has none yet, if one of its candidates is free. */
  const offer = (some: readonly Named[], candidatesOf: (node: Named) => Iterable<string | undefined>) => {
    for (const [name, node] of some) {
      if (node.address === undefined || assigned.has(name)) continue;
      for (const address of candidatesOf([name, node])) {
        if (address === undefined || (holders.get(address) ?? name) !== name || !isAmong(listOf(node), address))
          continue;
        assigned.set(name, address);
        holders.set(address, name);
        break;
      }
    }
  };
  const refuse = ({ pool }: LedgerNode, message: string) =>
    problems.push({ path: ["pools", pool, "addresses"], message });

  for (const [name, node] of nodes) {
    const address = past.occupants.get(name)?.generation === node.generation && keptAddress([name, node], past);
    if (!address) continue;
    assigned.set(name, address);
    if (isAmong(listOf(node), address)) continue;
    const index = placeOf(name).replace(/.*-/, "");
    refuse(
      node,
      `${name} has ${address}, which is not listed. List it, or raise nodes.${index}.revision to move the node.`,
    );
  }
  offer(nodes, (node) => [keptAddress(node, past)]);
  // The new names choose first, since a machine that is rebuilt can fall back on its own address.
  for (const some of [nodes.filter(([name]) => !(name in past.old.nodes)), nodes]) {
    offer(some, ([, { address }]) => [address]);
    offer(some, ([name]) => [past.occupants.get(name)?.address, past.old.nodes[name]?.address]);
    offer(some, ([, node]) => eachAddress(listOf(node)));
  }

  const lacking = nodes.find(([name, { address }]) => address !== undefined && !assigned.has(name));
  if (lacking) {
    const advice = "Add more at the end, or remove nodes in an update of their own first.";
    refuse(
      lacking[1],
      `No address is free for ${lacking[0]}, since old nodes keep theirs until the update ends. ${advice}`,
    );
  }
  return { nodes: nodes.map(([name, node]) => [name, { ...node, address: assigned.get(name) }]), problems };
}
