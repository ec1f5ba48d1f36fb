// Which machine holds each place in a pool, and which nodes get a successor before they go.
//
// Pulumi deletes what a program no longer declares only at the end of an update. So the first nodes to be replaced get a
// successor under their other name, and serve until then. That gives the pool spare capacity, on which its other nodes
// are replaced delete first. A later run carries on with the same pairs, so a failure never adds a further machine.
import type { NodeOutline } from "../plan/changes";
import { otherNameOf, placeOf } from "../plan/names";
import { acrossZones, type Move } from "../plan/places";
import { groupBy } from "../support/group-by";
import type { Problem } from "../support/problems";
import { assignAddresses } from "./addresses";
import { canServe } from "./cover";
import { builtNames } from "./ledger-checks";
import type { LedgerInputs, LedgerNode, LedgerRecord } from "./ledger-record";
import type { Survey } from "./survey";

export interface Places {
  /** By described name, the nodes that have another name or address. */
  readonly moved?: Readonly<Record<string, Move>>;
  /** The nodes whose predecessors are still in the cluster. */
  readonly successors?: readonly string[];
}

/** One of the component's machines that is in the cluster. */
export interface Occupant extends Partial<Pick<NodeOutline, "generation" | "address">> {
  readonly isServing: boolean;
}

function occupantsOf(old: LedgerRecord, survey: Survey | undefined): Map<string, Occupant> {
  // Without a survey, the last update is taken to have finished. No machine is changed on that guess.
  if (survey === undefined)
    return new Map(Object.entries(old.nodes).map(([name, node]) => [name, { ...node, isServing: old.founded }]));
  const present = [...builtNames(old, survey)].filter((name) => survey.nodes.has(name));
  return new Map(
    present.map((name) => {
      const [live, record] = [survey.nodes.get(name), survey.records.get(name)];
      const generation = record?.departure ? undefined : (record?.generation ?? old.nodes[name]?.generation);
      return [
        name,
        { generation, address: record?.address, isServing: canServe(live, record) && !survey.holders.has(name) },
      ];
    }),
  );
}

/** The name of the machine that each of a pool's nodes gets, in their order, and which of those are successors. */
function chooseNames(
  nodes: readonly (readonly [place: string, LedgerNode])[],
  surge: number,
  old: LedgerRecord,
  occupants: ReadonlyMap<string, Occupant>,
): { names: string[]; successors: string[] } {
  const isServing = (name: string) => occupants.get(name)?.isServing === true;
  const places = nodes.map(([place, { generation, zone }]) => {
    const second = otherNameOf(place);
    const isSecond = second in old.nodes || (!(place in old.nodes) && !occupants.has(place) && occupants.has(second));
    const [name, other] = isSecond ? [second, place] : [place, second];
    const fits = (machine: string) => occupants.get(machine)?.generation === generation;
    return { name, other, zone, fits, isPair: occupants.has(other) };
  });
  // A node that is out of service provides no capacity, so it needs no successor.
  const outdated = places.filter(({ name, fits, isPair }) => !isPair && !fits(name) && isServing(name));
  const pairs = places.filter(({ isPair }) => isPair);
  const chosen = acrossZones([...pairs, ...outdated], ({ zone }) => zone)
    .filter(({ isPair }) => !isPair)
    .slice(0, Math.max(surge - pairs.length, 0));
  const reversed = pairs.filter(({ name, other, fits }) => {
    // After a revert the predecessor stays, unless other nodes need the spare capacity that a rebuilt successor gives.
    if (isServing(other)) return !fits(name) && fits(other) && outdated.length === 0;
    // A predecessor that is out of service gives no spare capacity, so it is rebuilt when some is needed.
    return isServing(name) && (!fits(name) || outdated.length > 0);
  });
  const [switching, doubled] = [new Set([...chosen, ...reversed]), new Set([...chosen, ...pairs])];
  const nameOf = (place: (typeof places)[number]) => (switching.has(place) ? place.other : place.name);
  return { names: places.map(nameOf), successors: places.filter((place) => doubled.has(place)).map(nameOf) };
}

export interface Placed<Inputs> {
  /** With each node under the name and address that its machine has, or gets. */
  readonly inputs: Inputs & Places;
  readonly problems: readonly Problem[];
}

export function placeNodes<Inputs extends LedgerInputs>(
  old: LedgerRecord | undefined,
  news: Inputs,
  survey: Survey | undefined,
): Placed<Inputs> {
  if (old === undefined) return { inputs: news, problems: [] };
  const occupants = occupantsOf(old, survey);
  const pools = [...groupBy(Object.entries(news.nodes), ([, { pool }]) => pool)].map(([pool, described]) => {
    const { surge = 0, addresses = [] } = news.headrooms?.[pool] ?? {};
    const { names, successors } = chooseNames(described, surge, old, occupants);
    const named = described.map(([place, node], index) => [names[index] ?? place, node] as const);
    const hasMoved = (name: string) => name !== placeOf(name) || old.moved?.[name] !== undefined;
    if (surge === 0 && successors.length === 0 && !names.some(hasMoved))
      return { nodes: named, successors, problems: [] };
    return { ...assignAddresses(named, addresses, { old, occupants, survey }), successors };
  });
  const nodes = pools.flatMap((pool) => pool.nodes);
  const moved = nodes
    .filter(([name, { address }]) => name !== placeOf(name) || address !== news.nodes[name]?.address)
    .map(([name, { address }]) => [placeOf(name), { name, ...(address ? { address } : {}) }] as const);
  const found = pools.flatMap((pool) => pool.successors);
  const placed = Object.fromEntries(nodes);
  const successors = survey || found.length > 0 ? found : (old.successors ?? []).filter((name) => name in placed);
  return {
    inputs: {
      ...news,
      nodes: placed,
      ...(moved.length > 0 ? { moved: Object.fromEntries(moved) } : {}),
      ...(successors.length > 0 ? { successors } : {}),
    },
    problems: pools.flatMap((pool) => pool.problems),
  };
}

/** For the Guard's question, which is about described names and addresses. */
export const withoutMoved = <Stored extends LedgerRecord>(stored: Stored): Stored => ({
  ...stored,
  nodes: Object.fromEntries(
    Object.entries(stored.nodes).map(([name, node]) => [
      name,
      stored.moved?.[placeOf(name)] ? { ...node, address: undefined } : node,
    ]),
  ),
});
