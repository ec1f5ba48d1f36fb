// A restore, a revocation and a rotation: whether a change has one, and what it means.
import { takenAtOf } from "../snapshots/names";
import type { Verdict } from "./nodes";
import type { Renewal, Restore } from "./types";

export const restoreOf = (snapshot: string): Restore => ({ snapshot, takenAt: takenAtOf(snapshot) ?? "its time" });

function savingLine(isSaved: boolean | undefined): string {
  if (isSaved === undefined)
    return "    A cluster that still answers is snapshotted first. One that does not is lost as it is.";
  return isSaved
    ? "    The cluster is snapshotted first, unless an earlier run of this restore has done that."
    : "! The cluster does not answer, so NO SNAPSHOT IS TAKEN FIRST. If it still runs, find out why before you go on.";
}

/** For a report's first lines. */
export const restoreLines = ({ snapshot, takenAt, isSaved }: Restore): string[] => [
  `! The cluster goes back to the snapshot ${snapshot}.`,
  `! EVERYTHING WRITTEN TO THE CLUSTER SINCE ${takenAt} IS LOST.`,
  "!   Newer objects go, such as Secrets, Deployments and volume claims, and their pods stop. Deleted ones come back.",
  "!   Every master's VM is replaced at once, with its own snapshots and logs. The API is down until the first is back.",
  "    Data in volumes does not go back. Newer disks and load balancers stay behind, with nothing that refers to them.",
  savingLine(isSaved),
];

/** Every master is built anew, and each agent that stays is taken into the restored cluster. */
export function inRestore(node: Verdict): Verdict {
  if (node.action === "add" || node.action === "remove") return node;
  const own = node.changes.length > 0 ? node.reasons : [];
  if (node.role === "controlPlane")
    return { ...node, action: "replace", reasons: ["the control plane is rebuilt from the snapshot", ...own] };
  if (node.action !== "none" && node.action !== "reconfigure") return node;
  return {
    ...node,
    action: "reconfigure",
    reasons: ["it keeps its VM, and is taken into the restored cluster", ...own],
  };
}

export function renewalsWhere(isRaised: (renewal: Renewal) => boolean): { renewals?: Renewal[] } {
  const renewals = (["kubeconfig", "encryptionKey"] as const).filter(isRaised);
  return renewals.length > 0 ? { renewals } : {};
}

export const renewalWords: Readonly<Record<Renewal, { summary: string; lines: readonly string[] }>> = {
  kubeconfig: {
    summary: "the kubeconfig to revoke",
    lines: [
      "! Every earlier kubeconfig of this stack keeps only what any authenticated user may do.",
      "    Save the kubeconfig output again, and update the stacks that use it, such as those of node pools.",
      "    Access that a holder has already granted itself stays, and so does what it has read.",
    ],
  },
  encryptionKey: {
    summary: "the key of Secrets to rotate",
    lines: [
      "~ Every master learns a new key, every Secret is rewritten with it, and then no older key is in use.",
      "    Secrets stay readable throughout, and keep their values. Snapshots that are kept stay restorable.",
    ],
  },
};
