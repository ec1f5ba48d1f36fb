// The merged settings as the kubelet reads them, for the rules that span several of them.
import type { Path, Report } from "../support/problems";
import type { Json } from "../support/values";
import { type Gates, isGateOn } from "./gates";
import { byPrecedence, type Merged } from "./merged";
import type { KubeletContext } from "./types";
import { amountOf, secondsOf } from "./units";

/** A message, and the settings behind it. It is reported at the one from the highest layer. */
export type Conflict = readonly [message: string, ...names: string[]];
export type Check = (view: View) => Iterable<Conflict>;

export const isZero = (value: Json): boolean =>
  !value || (Array.isArray(value) && value.length === 0) || (typeof value === "string" && secondsOf(value) === 0);

export const gateSettings = (gate: string): string[] =>
  [gate, "AllAlpha", "AllBeta"].map((name) => `featureGates.${name}`);

export class View {
  constructor(
    readonly merged: Merged,
    readonly context: KubeletContext,
    readonly report: Report,
  ) {}

  isSet = (name: string) => this.merged.under(name).some(({ value }) => !isZero(value));
  is = (name: string, value: Json) => this.merged.value(name) === value;
  number = (name: string, fallback: number) => Number(this.merged.value(name) ?? fallback);
  seconds = (name: string) => secondsOf(this.text(name) || "0");
  amount = (name: string) => amountOf(this.text(name) || "0");
  keys = (name: string) => this.merged.under(name).map(({ keys }) => keys[1] ?? "");

  text(name: string): string {
    const value = this.merged.value(name);
    return typeof value === "string" ? value : "";
  }

  list(name: string): Json[] {
    const value = this.merged.value(name);
    return Array.isArray(value) ? value : [];
  }

  gates = (): Gates =>
    Object.fromEntries(this.merged.under("featureGates").map(({ keys, value }) => [keys[1] ?? "", value]));

  /** A gate that is missing from the table counts as on: it has graduated, or guards a field in `allowUnknown`. */
  gate = (name: string) => isGateOn(name, this.gates(), this.context.kubernetesVersion) ?? true;

  /** Where the user wrote one of these settings, preferring the highest layer. Undefined if the user wrote none. */
  placeOf(names: readonly string[]): Path | undefined {
    const written = names.flatMap((name) => this.merged.under(name)).filter(({ path }) => path.length > 0);
    return written.sort((a, b) => byPrecedence(b, a))[0]?.path;
  }

  refuse([message, ...names]: Conflict): void {
    const path = this.placeOf(names);
    if (path) this.report.error(path, message);
  }

  warn([message, ...names]: Conflict): void {
    const path = this.placeOf(names);
    if (path) this.report.warn(path, message);
  }
}
