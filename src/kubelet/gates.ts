// Feature gates, which every Kubernetes program reads in the same way.
import { tables } from "./tables";

const table = tables["feature gate"];

/** The gates that a program is given, by name. */
export type Gates = Readonly<Record<string, unknown>>;

/** Undefined for a gate that is neither set nor known to this release. */
export function isGateOn(gate: string, set: Gates, version: string): boolean | undefined {
  const known = table.get(gate, version);
  const ofStage = known?.stage === "alpha" ? set.AllAlpha : known?.stage === "beta" ? set.AllBeta : undefined;
  return [set[gate], ofStage, known?.default].find((value) => typeof value === "boolean");
}

/**
 * Finds gates that are on while a gate that they depend on is off. `causes` lists the explicitly set gates that led to
 * this, the most direct first.
 */
export function unmetNeeds(set: Gates, version: string): { message: string; causes: string[] }[] {
  if (Object.keys(set).length === 0) return [];
  const isOn = (gate: string) => isGateOn(gate, set, version);
  return table
    .names(version)
    .filter(isOn)
    .flatMap((gate) =>
      (table.get(gate, version)?.needs ?? [])
        .filter((needed) => isOn(needed) === false)
        .map((needed) => ({
          message: `The feature gate ${gate} needs ${needed}, which is off. Turn both on, or both off.`,
          causes: [needed, gate, "AllBeta", "AllAlpha"].filter((name) => name in set),
        })),
    );
}
