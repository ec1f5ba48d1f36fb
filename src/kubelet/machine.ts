// Settings that must fit the size of a pool's machines.
import { isIP } from "node:net";
import { dotted } from "../support/problems";
import { isRecord } from "../support/values";
import { hasManagers, pinsMemory } from "./resource-managers";
import type { Machines } from "./types";
import { percentOf } from "./units";
import type { View } from "./view";

const [MiB, GiB] = [2 ** 20, 2 ** 30];
const rounded = (amount: number) => String(Math.round(amount * 100) / 100);

/**
 * `signal` is the eviction threshold that counts as reserved too. `unseen` is the share that the kubelet may not see of
 * a machine's size. `ofMasters` is what kubeadm's four static pods request.
 */
const resources = [
  {
    name: "cpu",
    field: "cpus",
    total: ({ cpus }: Machines) => cpus,
    show: (amount: number) => `${rounded(amount)} CPUs`,
    unseen: 0,
    ofMasters: 0.65,
  },
  {
    name: "memory",
    field: "memoryMb",
    total: ({ memoryMb }: Machines) => memoryMb && memoryMb * MiB,
    show: (bytes: number) => `${rounded(bytes / GiB)}Gi of memory`,
    signal: "memory.available",
    unseen: 0.1,
    ofMasters: 100 * MiB,
  },
  {
    name: "ephemeral-storage",
    field: "osDiskSizeGb",
    total: ({ osDiskSizeGb }: Machines) => osDiskSizeGb && osDiskSizeGb * GiB,
    show: (bytes: number) => `${rounded(bytes / GiB)}Gi of disk`,
    signal: "nodefs.available",
    unseen: 0.1,
    ofMasters: 0,
  },
];

function amountIn(view: View, name: string, total: number): number {
  const percent = percentOf(view.text(name));
  // Like 0%, 100% turns a signal off.
  return Number.isNaN(percent) ? view.amount(name) : ((percent % 100) / 100) * total;
}

const reservedCpuIds = (view: View): [number, number][] =>
  [...view.text("reservedSystemCPUs").matchAll(/(\d+)(?:-(\d+))?/g)].map(([, first, last = first]) => [
    Number(first),
    Number(last),
  ]);

function checkReservations(view: View, machines: Machines): void {
  const { isMaster, os, hasSteps } = view.context;
  const ranges = reservedCpuIds(view);
  for (const { name, field, total: totalOf, show, signal, unseen, ofMasters } of resources) {
    const total = totalOf(machines);
    if (total === undefined) continue;
    const evicts = signal !== undefined && !view.is("--experimental-allocatable-ignore-eviction", "true");
    const byId = name === "cpu" && ranges.length > 0;
    const parts = byId
      ? ["reservedSystemCPUs"]
      : [`kubeReserved.${name}`, `systemReserved.${name}`, ...(evicts ? [`evictionHard.${signal}`] : [])];
    const reserved = byId
      ? Array.from({ length: total }).filter((_, id) => ranges.some(([first, last]) => first <= id && id <= last))
          .length
      : parts.reduce((sum, part) => sum + amountIn(view, part, total), 0);
    const left = total - reserved;
    // A faulty amount is refused elsewhere.
    if (Number.isNaN(left)) continue;
    if (left > total * unseen && !(isMaster && left < ofMasters - 1e-9)) continue;

    const given = parts.filter((part) => view.isSet(part));
    const path = view.placeOf(given);
    const sum = `${given.join(" + ")} ${path ? "" : "by default "}keeps ${show(reserved)} from pods`;
    const message = `${sum}, and the machines of ${dotted(machines.path)} have ${show(total)}. Reserve less, or raise ${name === "ephemeral-storage" ? field : (machines.sizeField ?? field)}.`;
    // A step can put the kubelet's folder on another disk.
    const isSure = path !== undefined && !(name === "ephemeral-storage" && hasSteps);
    const stops = left < -1e-9 || (isMaster === true && left < ofMasters - 1e-9);
    if (isSure && stops && (os === "linux" || name !== "ephemeral-storage")) view.report.error(path, message);
    else view.report.warn(path ?? machines.path, message);
  }
}

/** The share of its memory and of its disk that even an idle node uses. */
const IN_USE = 0.1;

function checkThresholds(view: View, machines: Machines): void {
  const [, memory, disk] = resources;
  const signals = [
    ["evictionSoft.memory.available", memory],
    ...["evictionSoft.nodefs", "evictionSoft.imagefs", "evictionHard.imagefs"].map(
      (name) => [`${name}.available`, disk] as const,
    ),
  ] as const;
  for (const [name, resource] of signals) {
    const total = resource?.total(machines);
    if (total === undefined || amountIn(view, name, total) < total * (1 - IN_USE)) continue;
    view.warn([
      `The machines of ${dotted(machines.path)} have ${resource?.show(total)}, so they would always be evicting pods. Lower ${name}.`,
      name,
    ]);
  }
}

/** kubeadm's four static pods, and kube-proxy. */
const LEAST_PODS_OF_MASTER = 5;
/** Below this, the add-ons' own pods may leave no room for the Job that changes the node. */
const FEW_PODS = 8;

function checkPods(view: View, { cpus = Infinity, path }: Machines): void {
  const most = Math.min(view.number("maxPods", 0) || 110, view.number("podsPerCore", 0) * cpus || Infinity);
  const limit = `The machines of ${dotted(path)} could run ${most} pods`;
  if (view.context.isMaster && most < LEAST_PODS_OF_MASTER)
    view.refuse([
      `${limit}, fewer than the control plane has. Allow ${FEW_PODS + 4} or more.`,
      "maxPods",
      "podsPerCore",
    ]);
  else if (most < FEW_PODS + (view.context.isMaster ? 4 : 0))
    view.warn([
      `${limit}, and the add-ons and each change of a node need some of those. Allow more.`,
      "maxPods",
      "podsPerCore",
    ]);
}

/** Azure and vSphere both give a VM of up to this many CPUs a single NUMA node. */
const CPUS_OF_ONE_NUMA_NODE = 8;

export function checkMachine(view: View, machines: Machines): void {
  const { cpus = Infinity, count } = machines;
  const pool = dotted(machines.path);
  if (reservedCpuIds(view).some(([, last]) => last >= cpus))
    view.refuse([
      `The machines of ${pool} have the CPUs 0 to ${cpus - 1}. Reserve only those, or use larger machines.`,
      "reservedSystemCPUs",
    ]);
  else checkReservations(view, machines);
  checkThresholds(view, machines);
  checkPods(view, machines);

  const usesOtherNode = view.list("reservedMemory").some((entry) => isRecord(entry) && Number(entry.numaNode) > 0);
  if (usesOtherNode && cpus <= CPUS_OF_ONE_NUMA_NODE && pinsMemory(view) && hasManagers(view))
    view.warn([
      `A machine of ${cpus} CPUs usually has only NUMA node 0, and the kubelet exits if another is named.`,
      "reservedMemory",
    ]);

  const address = view.text("address");
  if (isIP(address) !== 0 && !/^(0\.0\.0\.0|127\..*|[0:]+1?)$/.test(address)) {
    const conflict = [
      `The kubelet exits on every node of ${pool} that does not have this address. Remove it.`,
      "address",
    ] as const;
    if (count > 1) view.refuse(conflict);
    else view.warn(conflict);
  }
}
