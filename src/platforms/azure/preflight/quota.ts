// Whether the quotas of cores cover the most that an update has at one time.
import { groupBy } from "../../../support/group-by";
import { dotted, type Report } from "../../../support/problems";
import { quotasOf } from "../plan/families";
import { same } from "./arm";
import { featureOf } from "./features";
import { type Catalogue, skuNamed } from "./sizes";
import type { Creation, Place } from "./types";
import { sum } from "../../../support/sum";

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
  // A constrained size, such as E8-2s_v5, counts with all the cores of its parent size.
  return quotas.some((name) => same(name, quota)) ? Number(featureOf(size.capabilities, "vCPUs") ?? 0) : 0;
}

interface Draw {
  readonly machine: Creation;
  /** `takes` is the new machine's cores. `adds` is that, less the cores of the machine that it replaces. */
  readonly takes: number;
  readonly adds: number;
}

function drawOf(quota: string, machine: Creation, catalogue: Catalogue): Draw {
  const { vmSize, spotMaxPrice, replaces } = machine;
  const takes = coresOf(quota, vmSize, spotMaxPrice !== undefined, catalogue) ?? 0;
  // Azure no longer lists a retired size, so assume that the old machine frees as many cores as the new one takes.
  const frees = replaces ? (coresOf(quota, replaces.vmSize, replaces.isSpot, catalogue) ?? takes) : 0;
  return { machine, takes, adds: takes - frees };
}

const total = (draws: readonly Draw[]) => sum(draws.map(({ adds }) => adds));

/**
 * The cores needed beyond those in use. New machines and successors are built first, then masters are replaced, and
 * then all pools in parallel. Removed machines and predecessors are deleted last, so they free nothing in time. `sure`
 * is always reached. `worst` is reached if the pools that grow finish before those that shrink.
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
