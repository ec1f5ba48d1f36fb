// What a cluster uses, for people. What is paid for comes first.
import type { ClusterSpec } from "../description";
import { nameRanges } from "../diff/name-ranges";
import { MAX_WINDOWS_PREFIX } from "../plan/names";
import type { AddressUse, Amount, PoolUsage, Usage } from "../plan/usage/types";
import { counted, table } from "./output";

const MAX_RANGES = 3;

type Format = (value: number) => string;

const inGib: Format = (size) => `${Number(size.toFixed(2))} GiB`;
export const memoryInGib: Format = (memoryMb) => inGib(memoryMb / 1024);

function figure({ isLowerBound }: Pick<Amount, "isLowerBound">, value: number, format: Format = String): string {
  if (!isLowerBound) return format(value);
  return value === 0 ? "unknown" : `at least ${format(value)}`;
}

const figures = (amount: Amount, format?: Format): string[] =>
  [amount.steady, amount.peak].map((value) => figure(amount, value, format));

/** Leaves out the columns that no row fills. */
function sparseTable(heading: readonly string[], rows: readonly (readonly string[])[]): string {
  const isFilled = heading.map((_, column) => rows.some((row) => row[column]));
  return table([heading, ...rows].map((row) => row.map((cell) => cell || "-").filter((_, column) => isFilled[column])));
}

export const nodeCount = ({ minCount, count }: PoolUsage): string =>
  minCount < count ? `${minCount} to ${count}` : String(count);

export const systemOf = ({ os, windowsVersion }: PoolUsage): string =>
  windowsVersion === undefined ? os : `${os} ${windowsVersion}`;

function machineTable({ pools }: Usage): string {
  const disk = ({ disks }: PoolUsage, wanted: string) =>
    disks
      .flatMap(({ use, sizeGb, storage }) => (use === wanted ? `${inGib(sizeGb)} ${storage.join(", ")}` : []))
      .join();
  const rows = pools.map((pool) => [
    pool.name,
    nodeCount(pool) + (pool.surge > 0 ? ` (+${pool.surge})` : ""),
    systemOf(pool),
    pool.size ?? "",
    pool.cores === undefined ? "unknown" : String(pool.cores),
    pool.memoryMb === undefined ? "unknown" : memoryInGib(pool.memoryMb),
    disk(pool, "system"),
    disk(pool, "containerd"),
    pool.pricing?.join(", ") ?? "",
  ]);
  return sparseTable(
    ["POOL", "NODES", "OS", "SIZE", "CORES", "MEMORY", "SYSTEM DISK", "CONTAINERD DISK", "PRICING"],
    rows,
  );
}

function emptyPools({ pools }: ClusterSpec, usage: Usage): string {
  const empty = Object.keys(pools).filter((name) => !usage.pools.some((pool) => pool.name === name));
  return empty.length === 0 ? "" : `Pools without nodes, which the tables leave out: ${empty.sort().join(", ")}.`;
}

function totalTable({ totals, storage, quotas, computeClusters }: Usage): string {
  const hosts = computeClusters.length > 1 ? computeClusters : [];
  return table([
    ["TOTAL", "STEADY", "ROLLOUT PEAK"],
    ["Nodes", ...figures(totals.nodes)],
    ["Cores", ...figures(totals.cores)],
    ...hosts.map(({ name, cores }) => [`  in ${name}`, ...figures(cores)]),
    ["Memory", ...figures(totals.memoryMb, memoryInGib)],
    ...hosts.map(({ name, memoryMb }) => [`  in ${name}`, ...figures(memoryMb, memoryInGib)]),
    ...storage.map(({ name, diskGb }) => [`Disks: ${name}`, ...figures(diskGb, inGib)]),
    ...quotas.map(({ name, meaning, cores }) => [`Quota: ${name}${meaning ? ` (${meaning})` : ""}`, ...figures(cores)]),
  ]);
}

function costNotes({ pools, totals, alsoBilled, leastAwake, quotas }: Usage): string[] {
  const notes = [];
  if (alsoBilled.length > 0)
    notes.push(`Also billed: ${alsoBilled.map(({ kind, count }) => counted(count, kind)).join(", ")}.`);
  if (leastAwake) {
    const cores = figure(totals.cores, leastAwake.cores);
    const kept = quotas.length > 0 ? "their disks and their quota" : "their disks";
    const awake = `${counted(leastAwake.nodes, "node")} with ${cores} cores`;
    notes.push(`Autoscaling can go down to ${awake}. Sleeping nodes keep ${kept}.`);
  }
  const unknown = pools.filter(({ cores, memoryMb }) => cores === undefined || memoryMb === undefined);
  const sizes = new Set(unknown.map(({ size, name }) => size ?? `pool ${name}`));
  if (sizes.size > 0) notes.push(`The totals leave out what is unknown of ${[...sizes].join(", ")}.`);
  return notes;
}

export const zonesOf = ({ zones }: PoolUsage): string => zones.map(({ name }) => name).join(", ");

const nameTable = ({ pools }: Usage): string =>
  sparseTable(
    ["POOL", "NAMES", "ZONES", "IMAGE"],
    pools.map((pool) => [pool.name, nameRanges(pool.nodes, MAX_RANGES), zonesOf(pool), pool.image ?? ""]),
  );

function nameHint({ pools }: Usage): string[] {
  const shortened = pools.filter(({ isShortened }) => isShortened);
  if (shortened.length === 0) return [];
  return [
    "These pools' node names have a hash, because a Windows name has at most 15 characters, or the pool's name has a hyphen.",
    `To choose a name, set namePrefix (up to ${MAX_WINDOWS_PREFIX} characters) before the first up. A later change replaces the nodes.`,
    ...shortened.map(({ name, namePrefix }) => `  pools.${name}.namePrefix is now ${namePrefix}`),
  ];
}

function addressTable(addresses: readonly AddressUse[]): string {
  const rows = addresses.map(({ use, range, used, available }) => [
    use,
    ...(used ? figures(used) : ["", ""]),
    available === undefined ? "" : String(available),
    range,
  ]);
  return sparseTable(["ADDRESSES FOR", "STEADY", "ROLLOUT PEAK", "OUT OF", "RANGE"], rows);
}

function headline({ name, platform }: ClusterSpec, { totals: { nodes, cores, memoryMb, diskGb } }: Usage): string {
  const part = (amount: Amount, format: Format) => (amount.steady === 0 ? [] : [figure(amount, amount.steady, format)]);
  const parts = [
    counted(nodes.steady, "node"),
    ...part(cores, (count) => counted(count, "core")),
    ...part(memoryMb, (size) => `${memoryInGib(size)} of memory`),
    ...part(diskGb, (size) => `${inGib(size)} of disks`),
  ];
  return `${name} on ${platform.title}: ${parts.join(", ")}`;
}

/** A section may be empty. */
export const usageSections = (spec: ClusterSpec, usage: Usage): string[] => [
  headline(spec, usage),
  totalTable(usage),
  costNotes(usage).join("\n"),
  machineTable(usage),
  emptyPools(spec, usage),
  nameTable(usage),
  nameHint(usage).join("\n"),
  addressTable(usage.addresses),
];
