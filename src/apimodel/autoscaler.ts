// aks-engine's cluster-autoscaler add-on, as the pools' ranges and the standby add-on's flags.
import { quoted } from "../support/text";
import { type JsonObject, mapValues } from "../support/values";
import { type Apimodel, compact } from "./draft";
import type { Field } from "./field";

export const AUTOSCALER = "cluster-autoscaler";

const named = (list: Field | undefined, name: string | undefined) =>
  list?.items().find((item) => item.at("name").text() === name);

export const autoscalerIn = ({ kubernetes }: Apimodel): Field | undefined => named(kubernetes.at("addons"), AUTOSCALER);

/** Where the add-on gives the range of this agent pool. */
export const rangeIn = (model: Apimodel, profile: Field): Field | undefined =>
  named(autoscalerIn(model)?.at("pools"), profile.at("name").text())?.at("config");

function explainUnfit(pool: JsonObject, least: number, most: number): string | undefined {
  if (![least, most].every(Number.isInteger) || least < 0 || least > most) return "It is no range of whole numbers.";
  if (pool.spot) return "A spot pool cannot have autoscale.";
  return pool.ephemeralOsDisk ? "A VM with an ephemeral OS disk cannot be put to sleep." : undefined;
}

/** Either end is the pool's count by default. */
function withRange(pool: JsonObject, range: Field): JsonObject {
  const count = typeof pool.count === "number" ? pool.count : 1;
  const [least = count, most = count] = [range.at("min-nodes").number(), range.at("max-nodes").number()];
  if (least === count && most === count) return pool;
  const unfit = explainUnfit(pool, least, most);
  if (unfit !== undefined) {
    range.note("decide", `This is left out, so the pool keeps its count of ${count}. ${unfit}`);
    return pool;
  }
  if (least === most) {
    range.noteBeside("change", `This becomes the pool's count, ${most}, since it leaves no room to scale.`);
    return { ...pool, count: most };
  }
  range.noteBeside(
    "decide",
    `This becomes count: ${most} and autoscale.minCount: ${least}. All ${most} nodes are built, and those that the load does not need sleep. Each of those still costs its disk and takes its quota and address, so lower count if the pool never grew that far.`,
  );
  return { ...pool, count: most, autoscale: { minCount: least } };
}

/** Gives the pools with their ranges, and `addons.standby`. The checks later take out each flag that they refuse. */
export function importAutoscaler(
  model: Apimodel,
  given: Readonly<Record<string, JsonObject>>,
): { pools: JsonObject; standby: JsonObject } {
  const addon = autoscalerIn(model);
  // aks-engine had it off unless it was turned on.
  if (addon?.at("enabled").boolean() !== true) {
    addon?.note("harmless", `The add-on ${quoted(AUTOSCALER)} was off, so no pool gets autoscale.`);
    return { pools: given, standby: {} };
  }
  for (const entry of addon.at("pools").items()) {
    if (!Object.hasOwn(given, entry.at("name").text() ?? ""))
      entry.note("harmless", "This is left out, since no pool has this name.");
  }
  const pools = mapValues(given, (pool, name) => {
    const range = named(addon.at("pools"), name)?.at("config");
    return range ? withRange(pool, range) : pool;
  });
  if (!Object.values(pools).some((pool) => "autoscale" in pool)) {
    addon.note(
      "change",
      `The add-on ${quoted(AUTOSCALER)} is left out, since no pool has a range in which it could scale.`,
    );
    return { pools, standby: {} };
  }
  const config = addon.at("config");
  if (!config.at("skip-nodes-with-local-storage").isSet) {
    addon.noteBeside(
      "change",
      "A pod with an emptyDir or hostPath volume now keeps its node awake. To drain such pods as aks-engine did, set skip-nodes-with-local-storage: false in addons.standby.autoscalerFlags.",
    );
  }
  const flags = Object.entries(config.textMap()).filter(([, value]) => value !== "");
  return { pools, standby: compact({ autoscalerFlags: Object.fromEntries(flags) }) };
}
