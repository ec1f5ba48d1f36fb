// The labels and taints of the masters or a pool.
import { CONTROL_PLANE_ROLE } from "../support/node-labels";
import { quoted } from "../support/text";
import type { JsonObject } from "../support/values";
import { compact, type Apimodel } from "./draft";
import type { Field } from "./field";
import { flagInForce, flagItems, holdsVariable, VARIABLE } from "./flags";

const OLD_MASTER_ROLE = "node-role.kubernetes.io/master";

/** Controllers put these on a node for a while. On a pool they would stay, and keep every pod away. */
const passingTaint = /^node\.(cloudprovider\.)?kubernetes\.io\//;

/** The items of a flag that becomes a field, less those for which `explain` has a cause. */
function movedItems(flag: Field | undefined, field: string, explain?: (item: string) => string | false): string[] {
  if (flag === undefined) return [];
  const kept = flagItems(flag).filter((item) => {
    const cause = holdsVariable(item) ? VARIABLE : explain?.(item);
    if (cause) flag.note("change", `${quoted(item)} is left out. ${cause}`);
    return !cause;
  });
  if (kept.length > 0) flag.note("harmless", `This flag becomes ${field}.`);
  return kept;
}

export function importLabels(profile: Field, model: Apimodel): Record<string, string> {
  const pairs = movedItems(flagInForce(profile, model, "--node-labels"), "labels").map((item) => item.split("="));
  return {
    ...Object.fromEntries(pairs.map(([key = "", ...value]) => [key, value.join("=")])),
    ...profile.at("customNodeLabels").textMap(),
  };
}

export function importTaints(profile: Field, model: Apimodel): JsonObject[] {
  const flag = flagInForce(profile, model, "--register-with-taints");
  const isMaster = profile === model.master;
  const explain = (item: string): string | false => {
    if (isMaster && [OLD_MASTER_ROLE, CONTROL_PLANE_ROLE].includes(item.split(/[=:]/)[0] ?? ""))
      return `The masters' taint is now ${CONTROL_PLANE_ROLE}:NoSchedule, which their workloads must tolerate.`;
    return passingTaint.test(item) && "A controller sets and removes this taint.";
  };
  const taints = movedItems(flag, "taints", explain).map((item) => {
    const [, key, value, effect] = /^([^=:]*)(?:=([^:]+)?)?(?::(.*))?$/s.exec(item) ?? [];
    return compact({ key, value, effect });
  });
  // aks-engine added the masters' taint to their own. Here a list takes the default's place.
  return isMaster && taints.length > 0 ? [{ key: CONTROL_PLANE_ROLE, effect: "NoSchedule" }, ...taints] : taints;
}
