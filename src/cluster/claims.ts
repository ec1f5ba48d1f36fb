// Refuses two components of one program that use the same name or address. A provider checks that a name is free
// before it creates a VM, but two creations that run at once both find it free, and end up sharing one VM.
import * as pulumi from "@pulumi/pulumi";
import type { NodePlan } from "../plan/types";
import { groupPathOf } from "../plan/group-path";
import { isNodePool } from "../description/node-pool/kind";
import type { ClusterSpec } from "../description/schema";
import { InvalidInputError, type Path, type Problem } from "../support/problems";
import { quoted } from "../support/text";
import { checkArguments } from "./inputs";

export interface Claim {
  readonly path: Path;
  /** Such as `the node name "win-0"`. Two claims collide when this is the same, in the same place. */
  readonly what: string;
}

export interface Place {
  /** Never shown, so it may hold a secret. */
  readonly id: readonly unknown[];
  /** Completes "in the same ...". */
  readonly kind: string;
}

/** By the engine's connection, since a process that uses the Automation API runs its program many times. */
const holdersByRun = new WeakMap<object, Map<string, string>>();

let onlyRun: object | undefined;

/** For the plugin, which serves one run, but connects to the engine anew for each component. */
export function claimForWholeProcess(): void {
  onlyRun = {};
}

/** Where the description of a node's group is. */
export const writtenPathOf = (spec: ClusterSpec, node: NodePlan): Path =>
  isNodePool(spec) ? ["pool"] : groupPathOf(node);

/** A node pool shares its cluster's name. */
export const nameClaims = (spec: ClusterSpec, nodes: readonly NodePlan[]): Claim[] => [
  ...(isNodePool(spec) ? [] : [{ path: ["name"], what: `the name ${quoted(spec.name)}` }]),
  ...nodes.map((node) => ({
    path: [...writtenPathOf(spec, node), "namePrefix"],
    what: `the node name ${quoted(node.name)}`,
  })),
];

/** Stops the program if another component has claimed any of these. Names ignore case on every platform. */
export function claim(component: string, place: Place, claims: readonly Claim[]): void {
  const run = onlyRun ?? pulumi.runtime.getMonitor() ?? {};
  const holders = holdersByRun.get(run) ?? new Map<string, string>();
  holdersByRun.set(run, holders);
  const keyOf = ({ what }: Claim) => JSON.stringify([place.id, what]).toLowerCase();

  const taken = claims.find((wanted) => holders.has(keyOf(wanted)));
  if (taken === undefined) {
    for (const wanted of claims) holders.set(keyOf(wanted), component);
    return;
  }
  const holder = String(holders.get(keyOf(taken)));
  const problem: Problem = {
    path: taken.path,
    message: `The component ${holder} also has ${taken.what}, in the same ${place.kind}. Change it in the newer one.`,
  };
  checkArguments(component, () => {
    throw new InvalidInputError([problem]);
  });
}
