// The numbers that a user raises to revoke a kubeconfig or to rotate a key. Neither can be taken back.
import type { ClusterSpec } from "../description";
import type { Problem } from "../support/problems";
import type { Outline } from "./changes";

export const KUBECONFIG_REVISION = "access.kubeconfigRevision";
export const KEY_REVISION = "controlPlane.encryptionKeyRevision";

const whyNotLower: Readonly<Record<string, string>> = {
  [KUBECONFIG_REVISION]: "A lower number would give a revoked kubeconfig its rights back.",
  [KEY_REVISION]: "A lower number would bring back a key that was given up.",
};

export const isRevision = (path: string): boolean => Object.hasOwn(whyNotLower, path);

/** The revisions that are above 0, by dotted path. */
export function revisionsOf({ access, controlPlane }: ClusterSpec): Record<string, string> {
  const all = { [KUBECONFIG_REVISION]: access.kubeconfigRevision, [KEY_REVISION]: controlPlane.encryptionKeyRevision };
  return Object.fromEntries(Object.entries(all).flatMap(([path, value]) => (value > 0 ? [[path, String(value)]] : [])));
}

const revisionIn = ({ fixed }: Outline, path: string) => Number(fixed[path] ?? 0);

export function revisionRefusals(before: Outline, after: Outline): Problem[] {
  const lowered = Object.entries(whyNotLower)
    .filter(([path]) => revisionIn(after, path) < revisionIn(before, path))
    .map(([path, cause]) => ({
      path: path.split("."),
      message: `${cause} Set it to ${revisionIn(before, path)} or more.`,
    }));
  // Pulumi deletes last, and changes nothing on a master that is about to go.
  const losesMaster = Object.entries(before.nodes).some(([name, { isMaster }]) => isMaster && !(name in after.nodes));
  if (!losesMaster || revisionIn(after, KEY_REVISION) <= revisionIn(before, KEY_REVISION)) return lowered;
  const message = "A master that is leaving would not get the new key. Remove masters in an update of their own.";
  return [...lowered, { path: KEY_REVISION.split("."), message }];
}
