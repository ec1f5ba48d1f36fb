import type { dynamic } from "@pulumi/pulumi";
import type { Context } from "../../lifecycle/context";
import { join, Unfinished } from "../../lifecycle/join";
import { removeMember } from "../../lifecycle/leave";
import type { MemberSettings } from "../../lifecycle/member";
import { approveReplacement, needsUpdate, updateMember } from "../../lifecycle/update";
import { advised, forUser } from "./failures";
import {
  candidateOf,
  type MemberInputs,
  type MemberState,
  stateOf,
  storedMemberOf,
  withLastAddresses,
} from "./member-state";
import { onRow } from "./rows";
import { isKnown } from "./unknown";

/** When the delete in a replacement fails, the engine never answers the program that asked for the new machine. */
const HANGS = "With --continue-on-error, Pulumi now waits for ever: it is safe to interrupt it.";

/** With these fields in its error, Pulumi keeps the resource. It updates it on the next run, or deletes it. */
function asPartialFailure(inputs: MemberInputs, error: unknown): Error {
  const failure = forUser(error);
  const candidate = candidateOf(inputs);
  // A refresh and a delete find their provider in the outputs, and Pulumi adds it only after a success.
  const properties = { ...stateOf(candidate), unfinished: true, __provider: inputs.__provider };
  return Object.assign(failure, { id: candidate.node.name, properties, reasons: [failure.message] });
}

const onRowOf = (context: Context, { access, node }: MemberSettings) => onRow(context, access, "Member", node.name);

/** A machine's membership of the cluster. */
export const memberProvider = (context: Context): dynamic.ResourceProvider<MemberInputs, MemberState> => ({
  check(olds, inputs) {
    const { node, machineId, access } = candidateOf(inputs);
    if (isKnown(access)) (context.memory.of(access).machines ??= new Map()).set(node.name, machineId);
    return Promise.resolve({ inputs: withLastAddresses(olds, inputs) });
  },

  async diff(_id, state, inputs) {
    const stored = storedMemberOf(state);
    // A targeted update checks no Ledger, and the credentials of a node's last change may have been revoked since.
    if (isKnown(inputs.access)) context.memory.of(inputs.access).access ??= inputs.access;
    const isRebuilt = isKnown(inputs.machineId) ? state.machineId !== inputs.machineId : !isKnown(inputs.resourceId);
    const wanted = { ...candidateOf(inputs), vmId: isKnown(inputs.vmId) ? inputs.vmId : undefined };
    if (!isRebuilt) return { changes: await advised(needsUpdate(context, stored, wanted)) };
    await advised(approveReplacement(context, stored));
    return { changes: true, replaces: ["machineId"], deleteBeforeReplace: true };
  },

  async create(inputs) {
    const candidate = candidateOf(inputs);
    await join(onRowOf(context, candidate), candidate).catch((error: unknown) => {
      throw error instanceof Unfinished ? asPartialFailure(inputs, error) : forUser(error);
    });
    return { id: candidate.node.name, outs: stateOf(candidate) };
  },

  async update(_id, state, inputs) {
    const wanted = candidateOf(inputs);
    await advised(updateMember(onRowOf(context, wanted), storedMemberOf(state), wanted));
    return { outs: stateOf(wanted) };
  },

  async delete(_id, state) {
    const stored = storedMemberOf(state);
    await removeMember(onRowOf(context, stored), stored).catch((error: unknown) => {
      const isReplaced = context.memory.of(stored.access).replacing?.has(stored.node.name);
      throw forUser(isReplaced ? `${forUser(error).message} ${HANGS}` : error);
    });
  },
});
