import { explainAbsence } from "../lifecycle/evicted";
import type { NodePlan } from "../plan/types";
import type { Problem } from "../support/problems";
import type { LiveNode } from "./objects";

/** An evicted node gets this finding alone, since any other would be a consequence of the eviction. */
export function evictionOf(plan: NodePlan, node: LiveNode): Problem[] | undefined {
  const message = explainAbsence(node, plan.preemptible);
  return message === undefined ? undefined : [{ path: ["evicted"], message }];
}
