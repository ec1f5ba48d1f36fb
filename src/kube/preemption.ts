// What a Node says of a machine that its platform may take away, such as a spot VM.
import type { Api } from "./api";
import { isSilent, type KubeNode } from "./nodes";
import { addTaint, hasTaint, removeTaints } from "./taints";

/**
 * The annotation that a node gives itself for as long as its eviction is announced. Its value names the boot, so that one
 * which is left over when the machine has started again counts for nothing.
 */
const NOTICE = "hybrid-k8s/eviction";

/** The cloud controller's taint for a machine that is off. It stays until the node is Ready again. */
const SHUTDOWN = "node.cloudprovider.kubernetes.io/shutdown";

/** Keeps pods off a node that has missed a change. A node may lift its own cordon, but not a taint. */
const HOLD = { key: "hybrid-k8s/missed-changes", effect: "NoSchedule" } as const;

export const hasNotice = ({ metadata, status }: KubeNode): boolean =>
  metadata.annotations?.[NOTICE] === `boot-${status?.nodeInfo?.bootID ?? ""}`;

/** Its machine is off, or is about to be. Silence alone does not count, since a bad change can cause that too. */
export const isTakenAway = (node: KubeNode): boolean => hasNotice(node) || (isSilent(node) && hasTaint(node, SHUTDOWN));

export const isHeld = (node: KubeNode | undefined): boolean => hasTaint(node, HOLD.key);

/** It has been evicted, or is back and has not had its changes yet. */
export const isExcused = (node: KubeNode): boolean => isTakenAway(node) || isHeld(node);

export const hold = (api: Api, name: string): Promise<void> => addTaint(api, name, HOLD);

export const liftHold = (api: Api, name: string): Promise<void> => removeTaints(api, name, [HOLD.key]);

/**
 * Removes the shutdown taint from a node that runs again. Otherwise a change that stopped its kubelet would look like
 * an eviction.
 */
export const forgetShutdown = (api: Api, name: string): Promise<void> =>
  removeTaints(api, name, [SHUTDOWN], (node) => !isSilent(node));
