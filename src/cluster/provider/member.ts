import type { dynamic } from "@pulumi/pulumi";
import type { Context } from "../../lifecycle/context";
import { finishJoin, join } from "../../lifecycle/join";
import { removeMember } from "../../lifecycle/leave";
import { compareMember, updateMember } from "../../lifecycle/update";
import { messageOf } from "../../support/text";
import { candidateOf, type MemberInputs, type MemberState, stateOf, storedMemberOf } from "./member-state";
import { isKnown } from "./unknown";

/** With this error Pulumi keeps the resource. It updates it on the next run, or deletes it if the node is given up. */
function partialFailure(id: string, properties: MemberState, error: unknown): Error {
  const message = messageOf(error);
  return Object.assign(new Error(message), { id, properties, reasons: [message] });
}

/** A machine's membership of the cluster. */
export const memberProvider = (context: Context): dynamic.ResourceProvider<MemberInputs, MemberState> => ({
  diff(_id, state, inputs) {
    const isRebuilt = isKnown(inputs.machineId) ? state.machineId !== inputs.machineId : !isKnown(inputs.resourceId);
    const action = compareMember(context, storedMemberOf(state), candidateOf(inputs), { isRebuilt });
    const replaces = action === "replace" ? ["machineId"] : [];
    return Promise.resolve({ changes: action !== "none", replaces, deleteBeforeReplace: true });
  },

  async create(inputs) {
    const candidate = candidateOf(inputs);
    const id = candidate.node.name;
    const joined = await join(context, candidate);
    await finishJoin(context, candidate, joined).catch((error: unknown) => {
      throw partialFailure(id, { ...stateOf(candidate), unfinished: true }, error);
    });
    return { id, outs: stateOf(candidate) };
  },

  async update(_id, state, inputs) {
    const wanted = candidateOf(inputs);
    await updateMember(context, storedMemberOf(state), wanted);
    return { outs: stateOf(wanted) };
  },

  delete: (_id, state) => removeMember(context, storedMemberOf(state)),
});
