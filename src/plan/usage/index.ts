// Adds up what a cluster's nodes use, now and at the peak of a rollout.
import type { ClusterSpec } from "../../description";
import { sleepersOf } from "../../description/addons/standby";
import { surgeOf } from "../../description/surge";
import { groupBy } from "../../support/group-by";
import { sum } from "../../support/sum";
import { type Group, groupsOf } from "../groups";
import { defaultPrefix } from "../names";
import type { NodePlan } from "../types";
import { clusterRanges } from "./cluster-ranges";
import type { Amount, CountNodes, Hardware, PoolUsage, Usage } from "./types";

interface Machine extends Hardware {
  readonly node: NodePlan;
}

/** What one node takes of something. Undefined if that is not known. */
interface Share {
  readonly node: NodePlan;
  readonly takes: number | undefined;
}

/** Any of a pool's nodes may be the ones that get successors, so the peak counts those that take the most. */
function total(spec: ClusterSpec, shares: readonly Share[]): Amount {
  const known = (some: readonly Share[]) => some.map(({ takes = 0 }) => takes);
  const extra = [...groupBy(shares, ({ node }) => node.pool)].flatMap(([name, members]) => {
    const pool = spec.pools[name];
    return known(members)
      .sort((a, b) => b - a)
      .slice(0, pool ? surgeOf(pool) : 0);
  });
  const steady = sum(known(shares));
  const isLowerBound = shares.some(({ takes }) => takes === undefined);
  return { steady, peak: steady + sum(extra), ...(isLowerBound ? { isLowerBound } : {}) };
}

function hardwareOf(spec: ClusterSpec, node: NodePlan): Hardware {
  const { plan } = spec.platform;
  if (plan.usage) return plan.usage.hardware(spec, node);
  const { cpus, memoryMb } = plan.capacity?.(spec, node) ?? {};
  return { cores: cpus, memoryMb, disks: [] };
}

function poolUsage(spec: ClusterSpec, group: Group, machines: readonly Machine[]): PoolUsage[] {
  const [first] = machines;
  if (first === undefined) return [];
  const { name, role, os, namePrefix } = group;
  const { size, cores, memoryMb, image, pricing } = first;
  const disks = machines.flatMap((machine) => machine.disks);
  const zones = machines.flatMap(({ node }) => node.zone ?? []);
  const isDefault = role === "agent" && spec.pools[name]?.namePrefix === undefined;
  return [
    {
      ...{ name, role, os, windowsVersion: first.node.windows?.version },
      count: machines.length,
      minCount: machines.length - sleepersOf(group),
      surge: Math.min(surgeOf(group), machines.length),
      ...{ size, cores, memoryMb, image, pricing },
      disks: first.disks.map((disk) => ({
        ...disk,
        storage: [...new Set(disks.filter(({ use }) => use === disk.use).map(({ storage }) => storage))],
      })),
      zones: [...groupBy(zones, (zone) => zone)].map(([zone, { length }]) => ({ name: zone, count: length })),
      namePrefix,
      isShortened: isDefault && namePrefix !== defaultPrefix(spec.name, name, "linux"),
      nodes: machines.map(({ node }) => node.name),
    },
  ];
}

function leastAwake(pools: readonly PoolUsage[]): Usage["leastAwake"] {
  if (pools.every(({ minCount, count }) => minCount === count)) return undefined;
  return {
    nodes: sum(pools.map(({ minCount }) => minCount)),
    cores: sum(pools.map(({ minCount, cores = 0 }) => minCount * cores)),
  };
}

export function usageOf(spec: ClusterSpec, nodes: readonly NodePlan[]): Usage {
  const { usage } = spec.platform.plan;
  const machines = nodes.map((node): Machine => ({ node, ...hardwareOf(spec, node) }));
  const add = <T extends Pick<Machine, "node">>(some: readonly T[], takes: (item: T) => number | undefined) =>
    total(
      spec,
      some.map((item) => ({ node: item.node, takes: takes(item) })),
    );
  const count: CountNodes = (some) =>
    add(
      some.map((node) => ({ node })),
      () => 1,
    );
  const compute = (some: readonly Machine[]) => ({
    cores: add(some, ({ cores }) => cores),
    memoryMb: add(some, ({ memoryMb }) => memoryMb),
  });
  const diskGb = (only?: string) =>
    add(machines, ({ disks }) =>
      disks.length === 0
        ? undefined
        : sum(disks.filter(({ storage }) => storage === (only ?? storage)).map(({ sizeGb }) => sizeGb)),
    );

  const byPool = groupBy(machines, ({ node }) => node.pool);
  const pools = groupsOf(spec).flatMap((group) => poolUsage(spec, group, byPool.get(group.name) ?? []));
  const storage = new Set(pools.flatMap(({ disks }) => disks.flatMap((disk) => disk.storage)));
  const draws = machines.flatMap(({ node, quotas = [] }) => quotas.map((quota) => ({ node, ...quota })));
  const hosted = machines.filter(({ computeCluster }) => computeCluster !== undefined);
  return {
    pools,
    totals: { nodes: count(nodes), ...compute(machines), diskGb: diskGb() },
    leastAwake: leastAwake(pools),
    storage: [...storage].map((name) => ({ name, diskGb: diskGb(name) })),
    quotas: [...groupBy(draws, ({ name }) => name)]
      .map(([name, some]) => ({ name, meaning: some[0]?.meaning, cores: add(some, ({ cores }) => cores) }))
      .sort((a, b) => a.name.localeCompare(b.name, "en")),
    computeClusters: [...groupBy(hosted, ({ computeCluster = "" }) => computeCluster)].map(([name, some]) => ({
      name,
      ...compute(some),
    })),
    alsoBilled: usage?.alsoBilled?.(spec) ?? [],
    addresses: [...(usage?.addresses(spec, nodes, count) ?? []), ...clusterRanges(spec, count(nodes))],
  };
}
