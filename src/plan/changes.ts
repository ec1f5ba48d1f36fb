// What may change in a cluster that exists, and what a change means for a node.
import type { Problem } from "../support/problems";
import { compareVersions, minorNumberOf } from "../support/versions";
import { ACCEPTED_ISSUERS, droppedIssuers, ISSUERS, unknownSigner } from "./issuers";
import { heldPools, isPoolVersion, poolRefusals } from "./pool-upgrades";
import { asksForRestore } from "./restore";
import { isRevision, KEY_REVISION, revisionRefusals } from "./revisions";
import { isStatefulVersion, type RunningVersions, statefulRefusals } from "./stateful-versions";
import type { NodePlan } from "./types";

export interface NodeOutline {
  readonly pool: string;
  readonly isMaster: boolean;
  /** Changes when the machine must be built anew. */
  readonly generation: string;
  readonly address?: string;
}

/** The facts about a cluster that decide whether a change is safe. */
export interface Outline {
  readonly kubernetesVersion: string;
  /** By dotted path, the values that can never change, and the versions and revisions that cannot go back. */
  readonly fixed: Readonly<Record<string, string>>;
  readonly nodes: Readonly<Record<string, NodeOutline>>;
  /** The id of the restore that the description names. */
  readonly restore?: string;
}

export function checkVersion(running: readonly string[], wanted: string): Problem[] {
  const sorted = running.toSorted(compareVersions);
  const [oldest = wanted, newest = wanted] = [sorted[0], sorted.at(-1)];
  const refuse = (message: string) => [{ path: ["kubernetesVersion"], message }];
  if (compareVersions(wanted, newest) < 0) {
    return refuse(`The cluster runs ${newest}, and Kubernetes cannot be downgraded. Use ${newest} or later.`);
  }
  if (minorNumberOf(wanted) <= minorNumberOf(oldest) + 1) return [];
  return refuse(
    `Nodes run ${oldest}, and an upgrade cannot skip a minor version. Upgrade to 1.${minorNumberOf(oldest) + 1} first.`,
  );
}

function checkMasters(before: Outline, after: Outline, upgrading: boolean): Problem[] {
  const masters = ({ nodes }: Outline) => Object.entries(nodes).filter(([, node]) => node.isMaster);
  const built = masters(after).filter(([name, node]) => before.nodes[name]?.generation !== node.generation);
  const [lone, ...others] = masters(before).map(([name]) => name);
  if (others.length === 0 && built.some(([name]) => name === lone)) {
    const message = `This would replace ${String(lone)}, the only master, and lose etcd with it. Raise controlPlane.count to 3 first, in an update of its own. Or name a fresh snapshot in \`restore\`.`;
    return [{ path: ["controlPlane"], message }];
  }
  if (!upgrading || built.length === 0) return [];
  const message =
    "A new master cannot join in the middle of an upgrade. Upgrade in one update, and build masters in another.";
  return [{ path: ["kubernetesVersion"], message }];
}

/** Pulumi deletes last, so the agents would be upgraded while these masters still ran the older version. */
function checkLeavingMasters(before: Outline, after: Outline, running: readonly string[]): Problem[] {
  const isLeaving = Object.entries(before.nodes).some(([name, { isMaster }]) => isMaster && !(name in after.nodes));
  if (!isLeaving || running.every((version) => minorNumberOf(version) >= minorNumberOf(after.kubernetesVersion)))
    return [];
  const message =
    "A master cannot leave in the middle of an upgrade. Upgrade in one update, and remove masters in another.";
  return [{ path: ["kubernetesVersion"], message }];
}

/** New machines are built before old ones go, and the nodes of different pools change at the same time. */
export function addressClashes(before: Outline, after: Outline): Problem[] {
  const holders = new Map(Object.entries(before.nodes).map(([name, { address }]) => [address, name]));
  return Object.entries(after.nodes).flatMap(([name, { address, pool, isMaster }]) => {
    const holder = holders.get(address);
    if (address === undefined || holder === undefined || holder === name) return [];
    const message = `${name} would take ${address} while ${holder} still has it. Free the address in an update of its own.`;
    return [{ path: [...(isMaster ? [] : ["pools"]), pool, "addresses"], message }];
  });
}

/** The key of the fixed value that holds a digest of the key that encrypts Secrets. It is no field of a description. */
export const ENCRYPTION_KEY = "encryptionKey";

/** The same for the masters' other keys. */
export const MASTER_KEYS = "masterKeys";

const ENCRYPTS = "controlPlane.encryptSecrets";

function explainFixed(path: string, value: string): string {
  if (path === MASTER_KEYS) {
    return "One of the cluster's keys was replaced, and a new master would get other keys than its peers. Restore the stack's earlier state with `pulumi stack import`.";
  }
  if (path === ENCRYPTION_KEY) {
    return "The key that encrypts Secrets was replaced, and a new master could read none of them. Restore the stack's earlier state with `pulumi stack import`.";
  }
  if (path === ENCRYPTS && value === "false")
    return `A master that does not encrypt yet could not read the Secrets of one that does. Set ${KEY_REVISION} to 1 as well, which turns encryption on in steps.`;
  const cause =
    path === ENCRYPTS
      ? "Encryption cannot be turned off: a master that does not encrypt cannot read the Secrets that are stored."
      : "Changing this would destroy the cluster.";
  return `${cause} Restore ${value || "its earlier value"}, or build another cluster.`;
}

const hasOwnRules = (path: string) =>
  path === ISSUERS || isStatefulVersion(path) || isPoolVersion(path) || isRevision(path);

export const fixedChanges = (before: Outline, after: Outline): Problem[] =>
  Object.entries(before.fixed)
    .filter(([path, value]) => !hasOwnRules(path) && (after.fixed[path] ?? value) !== value)
    // A rotation turns encryption on.
    .filter(([path]) => path !== ENCRYPTS || !(KEY_REVISION in after.fixed))
    .map(([path, value]) => ({ path: path.split("."), message: explainFixed(path, value) }));

/** No node of a node pool runs `kubernetesVersion` while the pool has a version of its own. */
function assumedRunning(before: Outline, after: Outline): string[] {
  const hasMasters = Object.values(before.nodes).some(({ isMaster }) => isMaster);
  return hasMasters || heldPools(before, after).length === 0 ? [before.kubernetesVersion] : [];
}

/**
 * The reasons not to take a cluster from one outline to the other.
 *
 * @param running The versions that it runs, which differ from the outline's after an upgrade that stopped.
 * @param stateful The same for etcd, Calico and the pools with a version of their own. `running` leaves those pools out.
 */
export function refusalsOf(
  before: Outline,
  after: Outline,
  running = assumedRunning(before, after),
  stateful?: RunningVersions,
): Problem[] {
  const ofKubernetes = checkVersion(running, after.kubernetesVersion);
  const upgrading = running.every((version) => compareVersions(version, after.kubernetesVersion) < 0);
  return [
    ...fixedChanges(before, after),
    ...droppedIssuers(before.fixed, after.fixed, stateful?.[ISSUERS]),
    ...unknownSigner(before, after, stateful?.[ACCEPTED_ISSUERS]),
    // The other versions default from the Kubernetes version, so a refusal of that one is reported first.
    ...(ofKubernetes.length > 0
      ? ofKubernetes
      : [...statefulRefusals(before.fixed, after.fixed, stateful), ...poolRefusals(before, after, stateful)]),
    ...revisionRefusals(before, after),
    ...(asksForRestore(before, after) ? [] : checkMasters(before, after, upgrading)),
    ...checkLeavingMasters(before, after, running),
    ...addressClashes(before, after),
  ];
}

/** The release of containerd that a node must have. Undefined when its image's own will do. */
export function runtimeOf({ downloads }: NodePlan): string | undefined {
  const download = downloads.find(({ name }) => name === "containerd");
  return download?.anyVersion ? undefined : download?.version;
}

/** Pods stay through a restart of the kubelet or containerd, but their makers want a node drained for a new release. */
export const changesRuntime = (before: NodePlan, after: NodePlan): boolean =>
  runtimeOf(after) !== undefined && runtimeOf(before) !== runtimeOf(after);
