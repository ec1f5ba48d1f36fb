import { mayHaveSleepers } from "../description/addons/standby";
import type { TolerationArgs } from "../description/args";
import { CONTROL_PLANE_ROLE } from "../support/node-labels";
import type { Values } from "../support/values";
import { type AddonContext, mastersOf } from "./context";

export const linuxOnly = { "kubernetes.io/os": "linux" } as const;
export const windowsOnly = { "kubernetes.io/os": "windows" } as const;

/** Tolerates only the default Windows taint. A user's own taints reserve a pool, and must keep doing so. */
export const windowsToleration = { key: "os", operator: "Equal", value: "windows", effect: "NoSchedule" };

export const controlPlaneToleration: TolerationArgs = {
  key: CONTROL_PLANE_ROLE,
  operator: "Exists",
  effect: "NoSchedule",
};

export const onMasters = { ...linuxOnly, [CONTROL_PLANE_ROLE]: "" } as const;

/** A new node has both taints until the CNI and the cloud controller have run. */
export const newNodeTolerations: TolerationArgs[] = [
  { key: "node.kubernetes.io/not-ready", operator: "Exists", effect: "NoSchedule" },
  { key: "node.cloudprovider.kubernetes.io/uninitialized", operator: "Exists", effect: "NoSchedule" },
];

export const tolerateEverything: TolerationArgs[] = [{ operator: "Exists" }];

/** Keeps Pulumi from waiting for an object's pods, which may have no node to run on yet. */
export const skipAwait = { "pulumi.com/skipAwait": "true" } as const;

/** Tolerations for the taints that the user gave the masters, which may be the only Linux nodes. */
export function customMasterTolerations(context: AddonContext): TolerationArgs[] {
  return (mastersOf(context)[0]?.taints ?? [])
    .filter(({ key, effect }) => key !== controlPlaneToleration.key || effect !== controlPlaneToleration.effect)
    .map(({ key, effect }) => ({ key, operator: "Exists", effect }));
}

/** All that a pod must tolerate to run on a healthy master. */
export const masterTolerations = (context: AddonContext): TolerationArgs[] => [
  controlPlaneToleration,
  ...customMasterTolerations(context),
];

/**
 * Chart values that let the cluster-autoscaler evict a Linux pod although it has this local volume. Without them, the
 * pod's node could never sleep.
 */
export const movableDespite = (volume: string, { spec }: AddonContext): Values =>
  mayHaveSleepers(spec, "linux")
    ? { podAnnotations: { "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes": volume } }
    : {};
