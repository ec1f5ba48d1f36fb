// What a kubelet's configuration needs from its host, and the state that it leaves there.
import { digestOf } from "../support/digest";
import type { Os } from "../support/node-paths";
import { isRecord, type Json, type JsonObject } from "../support/values";
import { isGateOn } from "./gates";
import { WINDOWS_MANAGERS } from "./resource-managers";
import type { ResolvedKubelet } from "./types";
import { amountOf } from "./units";

/** The kubelet sets these itself, but with protectKernelDefaults it exits unless it finds them. */
const kernelValues = {
  "vm.overcommit_memory": 1,
  "vm.panic_on_oom": 0,
  "kernel.panic": 10,
  "kernel.panic_on_oops": 1,
  "kernel.keys.root_maxkeys": 1_000_000,
  "kernel.keys.root_maxbytes": 25_000_000,
};

const textOf = (value: Json | undefined): string => (typeof value === "string" ? value : "");
const entryOf = (map: Json | undefined, key: string): string => textOf(isRecord(map) ? map[key] : undefined);

/** With the systemd driver, the kubelet reads only the last part of a reserved cgroup's path, as a slice. */
export const reservedSlice = (cgroup: string): string =>
  `${cgroup
    .replace(/\/+$/, "")
    .replace(/.*\//, "")
    .replace(/\.slice$/, "")}.slice`;

export const isSliceName = (name: string): boolean => /^[\w.:]+(-[\w.:]+)*\.slice$/.test(name);

/** The slices that the kubelet expects and does not make. */
function slicesOf(config: JsonObject): string[] {
  const enforced = Array.isArray(config.enforceNodeAllocatable) ? config.enforceNodeAllocatable.map(textOf) : [];
  const reserved = ["kube", "system"]
    .filter((owner) => enforced.some((level) => level.startsWith(`${owner}-reserved`)))
    .map((owner) => reservedSlice(textOf(config[`${owner}ReservedCgroup`])));
  const root = `${textOf(config.cgroupRoot).replace(/^\//, "").replaceAll("-", "_").replaceAll("/", "-")}.slice`;
  return [...new Set([...reserved, root])].filter(isSliceName);
}

/** For a Linux node's plan. Each field is absent until a setting needs it. */
export function hostNeedsOf(config: JsonObject): { kernelValues?: Record<string, number>; slices?: string[] } {
  const slices = slicesOf(config);
  return {
    ...(config.protectKernelDefaults === true ? { kernelValues } : {}),
    ...(slices.length > 0 ? { slices } : {}),
  };
}

/**
 * Identifies the settings that decide how pods get CPUs, memory and cgroups. Undefined for the defaults. When it
 * changes, the node must be drained and the kubelet's checkpoints cleared.
 */
export function allocationOf(node: {
  os: Os;
  kubernetesVersion: string;
  kubelet: ResolvedKubelet;
}): string | undefined {
  const { config } = node.kubelet;
  const gates = isRecord(config.featureGates) ? config.featureGates : {};
  if (node.os === "windows" && !isGateOn(WINDOWS_MANAGERS, gates, node.kubernetesVersion)) return undefined;
  const { cpuManagerPolicy, memoryManagerPolicy, reservedSystemCPUs, kubeReserved, systemReserved } = config;
  const reservedCpus = [kubeReserved, systemReserved].reduce<number>(
    (sum, map) => sum + amountOf(entryOf(map, "cpu") || "0"),
    0,
  );
  const parts = [
    cpuManagerPolicy === "static" && [
      textOf(reservedSystemCPUs) || Math.ceil(reservedCpus),
      config.cpuManagerPolicyOptions,
    ],
    !["", "None"].includes(textOf(memoryManagerPolicy)) && [memoryManagerPolicy, config.reservedMemory],
    textOf(config.cgroupRoot).replace(/^\//, ""),
  ];
  return parts.some(Boolean) ? digestOf(parts) : undefined;
}
