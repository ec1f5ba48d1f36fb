// Whether a node that has joined needs anything, and what.
import { differ } from "../support/differ";
import type { Candidate } from "./admit";
import { change } from "./change";
import type { Context } from "./context";
import { refuseWhileFounding } from "./founding";
import { finishJoin } from "./join";
import { findNode, memberOf, type MemberSettings } from "./member";
import { isOfAnotherMachine, nameIsTaken } from "./ownership";

/** A node's settings, as its last run left them. */
export interface StoredMember extends MemberSettings {
  /** The node has joined, but `finishJoin` failed. */
  readonly unfinished?: boolean;
}

export type MemberAction = "none" | "change" | "replace";

/** New credentials, limits or timeouts change nothing on the node. */
export function compareMember(
  { memory }: Context,
  stored: MemberSettings,
  wanted: MemberSettings,
  { isRebuilt }: { isRebuilt: boolean },
): MemberAction {
  memory.of(stored.access).updating = true;
  if (!isRebuilt && !differ(stored, wanted, ["node", "windowsPassword", "accounts"])) return "none";
  refuseWhileFounding(memory, stored.access, stored.node.name);
  return isRebuilt ? "replace" : "change";
}

export async function updateMember(context: Context, stored: StoredMember, wanted: Candidate): Promise<void> {
  const member = memberOf(context, wanted);
  if (isOfAnotherMachine(await findNode(member), wanted.machineId)) throw nameIsTaken(wanted.node.name);
  if (stored.unfinished) await finishJoin(context, wanted, { mayBeOutdated: true });
  else await change(member, stored);
}
