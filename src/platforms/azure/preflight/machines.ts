// Which machines an update would create. Azure's own list decides, so it is right after any failed or killed run.
import { otherNameOf } from "../../../plan/names";
import { acrossZones } from "../../../plan/places";
import { digestOf } from "../../../support/digest";
import { groupBy } from "../../../support/group-by";
import { dotted } from "../../../support/problems";
import { GENERATION_TAG } from "../description/schema";
import { orNothing, same } from "./arm";
import type { Creation, Existing, Place, Wanted } from "./types";

interface VirtualMachine {
  readonly name: string;
  readonly tags?: Readonly<Record<string, string>>;
  readonly properties: {
    readonly vmId?: string;
    readonly priority?: string;
    readonly hardwareProfile?: { readonly vmSize?: string };
  };
}

/** By name, in lower case. */
export async function listMachines({ arm, subscription }: Place, group: string): Promise<Map<string, Existing>> {
  const path = `${subscription}/resourceGroups/${group}/providers/Microsoft.Compute/virtualMachines`;
  const found = await orNothing(arm.list<VirtualMachine>({ path, query: { "api-version": "2024-07-01" } }));
  return new Map(
    found?.map(({ name, tags = {}, properties: { vmId, priority = "Regular", hardwareProfile } }) => [
      name.toLowerCase(),
      {
        vmId,
        vmSize: hardwareProfile?.vmSize ?? "",
        isSpot: !same(priority, "Regular"),
        generation: Object.entries(tags).find(([tag]) => same(tag, GENERATION_TAG))?.[1],
      },
    ]),
  );
}

/** `rebuilds` maps the name of each node that has left the cluster to a digest of its VM's id. */
export function creationsOf(
  wanted: readonly Wanted[],
  existing: ReadonlyMap<string, Existing>,
  rebuilds: Readonly<Record<string, string>> = {},
): Creation[] {
  const namesOf = ({ name }: Wanted) => [name, otherNameOf(name)].filter((it) => existing.has(it));
  const isKept = ({ generation }: Wanted, name: string) => {
    const { vmId, generation: built } = existing.get(name) ?? {};
    const hasLeft = vmId !== undefined && rebuilds[name] === digestOf(vmId);
    return generation !== undefined && generation === built && !hasLeft;
  };
  return [...groupBy(wanted, ({ path }) => dotted(path)).values()].flatMap((pool) => {
    // The successors that an earlier run built count towards the surge.
    let surge = (pool[0]?.surge ?? 0) - pool.filter((machine) => namesOf(machine).length > 1).length;
    return acrossZones(pool, ({ zone }) => zone).flatMap((machine): Creation[] => {
      const names = namesOf(machine);
      const [name] = names;
      if (name === undefined) return [machine];
      if (names.some((it) => isKept(machine, it))) return [];
      const isOutdated = existing.get(name)?.generation !== machine.generation;
      if (names.length === 1 && isOutdated && surge-- > 0)
        return [{ ...machine, name: otherNameOf(name), isSuccessor: true }];
      return [{ ...machine, name, replaces: existing.get(name) }];
    });
  });
}
