// Lets the Ledger refuse a description before anything is touched. The Ledger needs the API's address, so it runs after
// the resources that provide it. The Guard runs before those, but knows only the last accepted description. When a new
// description may have to be refused, the Guard asks to be replaced, delete first. Before any step, Pulumi then calls
// `diff` on the Ledger, which depends on the Guard, with the Ledger's stored state. In that call the Ledger asks the
// cluster, and can refuse.
import { type Outline, refusalsOf } from "../plan/changes";
import { ISSUERS } from "../plan/issuers";
import { changesPoolVersions } from "../plan/pool-upgrades";
import { isStatefulVersion } from "../plan/stateful-versions";
import type { Context } from "./context";

/** `nodes` holds only those that a refusal can be about: masters, and nodes with an address of their own. */
export interface GuardInputs extends Outline {
  /** The name of the cluster or node pool in Pulumi. */
  readonly component: string;
}

/** Whether the Ledger must check this outline first. If so, the outline is left in `memory.questions` for it. */
export function mustAskLedger({ memory }: Context, accepted: GuardInputs, wanted: Outline): boolean {
  // The Guard has no earlier version if Calico was off, or an earlier release stored none. Only the cluster knows what
  // has run.
  const isUnheardOf = (path: string) => isStatefulVersion(path) && !(path in accepted.fixed);
  // The accepted issuers may never have reached the masters.
  const changesIssuers = accepted.fixed[ISSUERS] !== undefined && accepted.fixed[ISSUERS] !== wanted.fixed[ISSUERS];
  const isDoubtful =
    refusalsOf(accepted, wanted).length > 0 ||
    changesIssuers ||
    // Only the Ledger knows which pools have nodes.
    changesPoolVersions(accepted, wanted) ||
    Object.keys(wanted.fixed).some(isUnheardOf);
  if (isDoubtful) memory.questions.set(accepted.component, wanted);
  return isDoubtful;
}

/** The last line of such a refusal. Each line before it is a path and a reason. */
export const REFUSED_EARLY = "The description was refused. Run `pulumi up` again once it is fixed.";
