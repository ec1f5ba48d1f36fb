// Explains a flag, gate or plugin that the cluster's version of the control plane does not have.
import type { Table } from "../../kubelet/tables";
import type { Report } from "../../support/problems";
import { nearest, quoted } from "../../support/text";

export interface NameContext {
  readonly version: string;
  readonly allowUnknown: readonly string[];
  readonly report: Report;
}

/** Undefined for a name that this version has, or that the user lists in `allowUnknown`. */
export function explainName(kind: string, name: string, table: Table<unknown>, context: NameContext) {
  const { version, allowUnknown } = context;
  if (table.get(name, version) !== undefined) return undefined;
  const subject = `${kind} ${quoted(name)}`;
  const removed = table.removedIn(name, version);
  if (removed !== undefined) return `Kubernetes dropped the ${subject} in 1.${removed}. Remove it.`;
  if (allowUnknown.some((allowed) => allowed.replace(/^--/, "") === name)) return undefined;
  const added = table.addedIn(name, version);
  if (added !== undefined) return `The ${subject} arrives in 1.${added}. Remove it, or upgrade first.`;
  const meant = nearest(name, table.names(version));
  const fix = meant === undefined ? "If it comes from an older release, remove it." : `Did you mean ${meant}?`;
  return `This package knows no ${subject}. ${fix} If it is newer, list it in controlPlane.allowUnknown.`;
}
