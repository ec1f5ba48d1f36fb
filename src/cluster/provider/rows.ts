// Finds a resource's row in Pulumi's display. A dynamic provider is not told its resource's URN, so it is derived from the
// URN of the component's Run. The resources' own inputs and state stay free of it.
import type { Access } from "../../kube/api";
import type { Context } from "../../lifecycle/context";

type Type = "Gate" | "Ledger" | "Member" | "Readiness" | "Rotation";

/** A context whose status lines go to that row. A destroy has no Run, so there they stay on the stack's row. */
export function onRow(context: Context, access: Access, type: Type, node?: string): Context {
  const { component } = context.memory.of(access);
  const ofRun = component === undefined ? undefined : context.memory.runUrns.get(component);
  if (component === undefined || ofRun === undefined) return context;
  const name = node === undefined ? component : `${component}-${node}`;
  const row = `${ofRun.slice(0, -`Run::${component}`.length)}${type}::${name}`;
  return { ...context, progress: context.progress.for({ row }) };
}
