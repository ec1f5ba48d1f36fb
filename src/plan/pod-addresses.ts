// Whether every pod that a kubelet admits can get an address.
import type { ClusterSpec } from "../description";
import { ProgramSettings } from "../description/control-plane/settings";
import { NODE_POD_PREFIX_LENGTH } from "../description/network";
import type { NodePoolSpec } from "../description/node-pool";
import { isNodePool } from "../description/node-pool/kind";
import { groupBy } from "../support/group-by";
import type { Path, Report } from "../support/problems";
import { sum } from "../support/sum";
import { type IpPool, POOLS, servesPods } from "./calico/pools";
import type { Facts } from "./calico/rule";
import { BLOCK_SIZE, valuePath } from "./calico/values";
import { groupPathOf } from "./group-path";
import type { NodePlan } from "./types";

const KUBELET_MAX_PODS = 110;

/** Calico keeps the first three addresses of a Windows node's block, and the last. */
const RESERVED_ON_WINDOWS = 4;

/** Calico's limit for one node, where IPAMConfig names none. */
const MAX_BLOCKS = 20;

const sizeOf = (prefixLength: number) => 2 ** (32 - prefixLength);

/** A group's nodes, which all have the first one's settings. */
interface Nodes {
  readonly first: NodePlan;
  readonly count: number;
  /** Of each machine, if the description tells. */
  readonly cpus?: number;
}

/** A machine of unknown size counts as one core, which gives the lowest limit and so no false warning. */
function maxPodsOf({ first, cpus = 1 }: Nodes): number {
  const [maxPods, podsPerCore] = [Number(first.kubelet.config.maxPods), Number(first.kubelet.config.podsPerCore)];
  return Math.min(maxPods || KUBELET_MAX_PODS, podsPerCore * cpus || Infinity);
}

/** The path at which the user set `maxPods`, or else its path in this group. */
function maxPodsPath(spec: ClusterSpec, node: NodePlan): Path {
  const ofCluster = node.kubelet.sources.maxPods === "cluster";
  const { flags = {} } = (ofCluster ? spec : (spec.pools[node.pool] ?? spec.controlPlane)).kubelet;
  const flag = Object.keys(flags).find((name) => /^-*max-pods$/.test(name));
  return [...(ofCluster ? [] : groupPathOf(node)), "kubelet", ...(flag ? ["flags", flag] : ["config", "maxPods"])];
}

interface Room {
  readonly addresses: number;
  readonly because: string;
  readonly orElse?: string;
}

function roomInBlocks({ os }: NodePlan, blockSize: number): Room {
  const orElse = "give Calico's pool a lower blockSize before the cluster exists";
  return os === "windows"
    ? {
        addresses: sizeOf(blockSize) - RESERVED_ON_WINDOWS,
        because: `Calico gives a Windows node one /${blockSize} block`,
        orElse,
      }
    : {
        // One address is the tunnel's.
        addresses: MAX_BLOCKS * sizeOf(blockSize) - 1,
        because: `Calico gives a Linux node up to ${MAX_BLOCKS} /${blockSize} blocks`,
        orElse,
      };
}

/** The prefix length of each Node's share of the pod range. */
export function nodeMaskOf(spec: ClusterSpec): number {
  const flags = new ProgramSettings("controllerManager", spec);
  return (
    flags.number("node-cidr-mask-size-ipv4", 0) || flags.number("node-cidr-mask-size", 0) || NODE_POD_PREFIX_LENGTH
  );
}

/** Without the range's first and last address, and the gateway's. */
function nodeRangeOf(spec: ClusterSpec): Room {
  const mask = nodeMaskOf(spec);
  return { addresses: Math.max(sizeOf(mask) - 3, 1), because: `A CNI that uses the Node's own range has a /${mask}` };
}

function roomOf(spec: ClusterSpec, node: NodePlan, calico: Facts | undefined, pools?: IpPool[]): Room | undefined {
  if (pools?.length) return roomInBlocks(node, Math.min(...pools.map(({ blockSize }) => blockSize)));
  if (calico) return calico.ipam === "HostLocal" ? nodeRangeOf(spec) : undefined;
  if (spec.addons.calico.enabled) return undefined;
  if (!isNodePool(spec) || !(spec as NodePoolSpec).cluster.hasCni) return nodeRangeOf(spec);
  // A node pool does not know its cluster's CNI.
  const { addresses, because } = roomInBlocks(node, BLOCK_SIZE);
  return { addresses, because: `In a cluster with this package's defaults, ${because}` };
}

export const blocksIn = (pools: readonly IpPool[]): number =>
  sum(pools.map(({ range, blockSize }) => (range?.size ?? 0) / sizeOf(blockSize)));

function checkBlocks(groups: readonly Nodes[], pools: readonly IpPool[], report: Report): void {
  const blocks = blocksIn(pools);
  const largest = sizeOf(Math.min(...pools.map(({ blockSize }) => blockSize)));
  const blocksOf = (group: Nodes) =>
    group.first.os === "windows" ? 1 : Math.min(Math.ceil((maxPodsOf(group) + 1) / largest), MAX_BLOCKS);
  const nodes = sum(groups.map(({ count }) => count));
  const wanted = sum(groups.map((group) => group.count * blocksOf(group)));
  if (blocks < nodes) {
    report.error(
      valuePath(POOLS),
      `These pools have ${blocks} blocks, and each of the ${nodes} nodes needs one of its own. Widen them, or raise blockSize.`,
    );
  } else if (blocks < wanted) {
    report.warn(
      ["network", "podCidr"],
      `Nodes with maxPods pods each take ${wanted} blocks, and Calico's ipPools have ${blocks}. Lower maxPods, or widen the range before the cluster exists.`,
    );
  }
}

/** The scheduler counts pods, not addresses. So a pod beyond them is placed all the same, and then never starts. */
export function checkPodAddresses(
  spec: ClusterSpec,
  nodes: readonly NodePlan[],
  calico: Facts | undefined,
  report: Report,
): void {
  const isSound = !report.errors.some(({ path }) => path[0] === "network" || path.includes("ipPools"));
  if (!isSound) return;
  const groups = [...groupBy(nodes, ({ pool }) => pool).values()].flatMap((all) =>
    all
      .slice(0, 1)
      .map((first): Nodes => ({ first, count: all.length, cpus: spec.platform.plan.capacity?.(spec, first).cpus })),
  );
  const pools = calico?.ipam === "Calico" ? calico.pools?.filter(servesPods) : undefined;
  if (pools?.length) checkBlocks(groups, pools, report);
  for (const group of groups) {
    const room = roomOf(spec, group.first, calico, pools);
    if (room === undefined || maxPodsOf(group) <= room.addresses) continue;
    const { addresses, because, orElse } = room;
    if (addresses <= 0) {
      const message = `${because}, and keeps ${RESERVED_ON_WINDOWS} of its addresses, so none is left for a pod.`;
      report.error([...(pools?.[0]?.path ?? []), "blockSize"], `${message} Use ${BLOCK_SIZE}.`);
    } else {
      report.warn(
        maxPodsPath(spec, group.first),
        `${because}, with addresses for ${addresses} pods. The kubelet admits ${maxPodsOf(group)}, and the rest would never start. Set maxPods to ${addresses} or less${orElse ? `, or ${orElse}` : ""}.`,
      );
    }
  }
}
