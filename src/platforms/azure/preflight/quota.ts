// Whether the quotas of cores cover the most that an update has at one time.
import { groupBy } from "../../../support/group-by";
import { dotted, type Report } from "../../../support/problems";
import { quotasOf } from "../plan/families";
import { same } from "./arm";
import { featureOf } from "./features";
import { type Catalogue, skuNamed } from "./sizes";
import type { Creation, Place } from "./types";

interface Usage {
  readonly name: { readonly value: string; readonly localizedValue?: string };
  readonly currentValue: number;
  readonly limit: number;
}

/** The cores that one machine takes from one quota. Undefined for a size that Azure does not list. */
function coresOf(quota: string, vmSize: string, isSpot: boolean, { sizes }: Catalogue): number | undefined {
  const size = skuNamed(sizes, vmSize);
  if (size === undefined) return undefined;
  const quotas = quotasOf(size.family, isSpot);
  // A constrained size counts with all the cores of the size that it is cut from.
  return quotas.some((name) => same(name, quota)) ? Number(featureOf(size.capabilities, "vCPUs") ?? 0) : 0;
}

interface Draw {
  readonly machine: Creation;
  /** What its creation takes, and that less what the machine before it gives back. */
  readonly takes: number;
  readonly adds: number;
}

function drawOf(quota: string, machine: Creation, catalogue: Catalogue): Draw {
  const { vmSize, spotMaxPrice, replaces } = machine;
  const takes = coresOf(quota, vmSize, spotMaxPrice !== undefined, catalogue) ?? 0;
  // A size that is retired gets the benefit of the doubt.
  const frees = replaces ? (coresOf(quota, replaces.vmSize, replaces.isSpot, catalogue) ?? takes) : 0;
  return { machine, takes, adds: takes - frees };
}

const total = (draws: readonly Draw[]) => draws.reduce((sum, { adds }) => sum + adds, 0);

/**
 * The cores needed beyond those in use. New machines and successors are built at once, then masters are replaced, and then all pools
 * side by side. Removed machines and predecessors go last, so they free nothing. `worst` is reached if the pools that grow are the faster.
 */
function peakOf(draws: readonly Draw[]): { sure: number; worst: number } {
  const stages = groupBy(draws, ({ machine }) => (!machine.replaces ? "new" : machine.isMaster ? "masters" : "agents"));
  let [reached, sure, worst] = [0, -Infinity, -Infinity];
  for (const stage of ["new", "masters", "agents"].map((name) => stages.get(name) ?? [])) {
    if (stage.some(({ takes }) => takes > 0)) {
      sure = Math.max(sure, reached + total(stage));
      worst = Math.max(worst, reached + total(stage.filter(({ adds }) => adds > 0)));
    }
    reached += total(stage);
  }
  return { sure, worst };
}

export async function checkQuotas(
  { arm, subscription, location }: Place,
  creations: readonly Creation[],
  catalogue: Catalogue,
  report: Report,
): Promise<void> {
  const path = `${subscription}/providers/Microsoft.Compute/locations/${location}/usages`;
  const usages = await arm.list<Usage>({ path, query: { "api-version": "2024-07-01" } });
  if (usages.length === 0) throw new Error(`it lists no quota in ${location}`);
  const sizes = new Set(creations.flatMap(({ vmSize, replaces }) => [vmSize, replaces?.vmSize ?? vmSize]));
  const inUse = { ...catalogue, sizes: [...sizes].flatMap((name) => skuNamed(catalogue.sizes, name) ?? []) };
  for (const { name, currentValue, limit } of usages) {
    const draws = creations.map((machine) => drawOf(name.value, machine, inUse));
    const { sure, worst } = peakOf(draws);
    const groups = groupBy(
      draws.filter(({ takes }) => takes > 0),
      ({ machine }) => dotted(machine.path),
    );
    const [largest] = [...groups.values()].sort((one, other) => total(other) - total(one));
    if (largest?.[0] === undefined || currentValue + worst <= limit) continue;
    const at = [...largest[0].machine.path, "vmSize"];
    const quota = `The quota "${name.localizedValue ?? name.value}" in ${location} is ${limit}, and ${currentValue} are in use.`;
    if (currentValue + sure > limit) {
      const need = `This update needs ${currentValue + sure} at its peak, for ${[...groups.keys()].join(" and ")}.`;
      const fix = draws.some(({ machine, takes }) => machine.isSuccessor && takes > 0)
        ? "That counts the extra machines of addFirst. Raise the quota, lower maxSurge, or set replacement: deleteFirst."
        : "Raise the quota, build less, or remove machines in an update of their own first.";
      report.error(at, `${quota} ${need} ${fix}`);
    } else {
      const need = `This update needs up to ${currentValue + worst}, if one pool grows before another has shrunk.`;
      report.warn(at, `${quota} ${need} Change the pool that shrinks in an update of its own first.`);
    }
  }
}
