// What a rule about Calico's values is, and what it may ask.
import type { ClusterSpec } from "../../description";
import type { Path, Report } from "../../support/problems";
import type { IpPool } from "./pools";

export interface Facts {
  readonly spec: ClusterSpec;
  /**
   * A value by its dotted name, after merging. A Pulumi output is returned as an object, so it equals no text or
   * number.
   */
  readonly value: (name: string) => unknown;
  /** Absent if only Pulumi knows them. */
  readonly pools?: readonly IpPool[];
  readonly hasWindows: boolean;
  /** The CNI plugin, and the one that gives out addresses. */
  readonly cni: unknown;
  readonly ipam: unknown;
  readonly bgp: unknown;
  /** Whether the operator installs Calico for Windows. It does by default, even with no Windows pool. */
  readonly runsOnWindows: boolean;
  readonly isAtLeast: (calicoVersion: string) => boolean;
}

type Message<Subject> = string | ((subject: Subject, facts: Facts) => string);

/** `at` is a dotted name. A list gives the same rule for each. */
export type Rule<Subject> = {
  readonly at: string | readonly string[];
  readonly when: (subject: Subject, facts: Facts) => boolean;
} & ({ readonly error: Message<Subject> } | { readonly warn: Message<Subject> });

/** Reports the first rule that holds for each name. */
export function applyRules<Subject>(
  rules: readonly Rule<Subject>[],
  find: (name: string) => { subject: Subject; path: Path },
  facts: Facts,
  report: Report,
): void {
  const reported = new Set<string>();
  for (const rule of rules) {
    for (const name of [rule.at].flat()) {
      const { subject, path } = find(name);
      if (reported.has(name) || !rule.when(subject, facts)) continue;
      reported.add(name);
      const [kind, message] = "error" in rule ? (["error", rule.error] as const) : (["warn", rule.warn] as const);
      report[kind](path, typeof message === "string" ? message : message(subject, facts));
    }
  }
}

export const isOneOf = (value: unknown, ...values: readonly unknown[]): boolean => values.includes(value);

/** Whether a value is text, and none of these. False for one that only Pulumi knows. */
export const isOther = (value: unknown, ...values: readonly unknown[]): boolean =>
  typeof value === "string" && !values.includes(value);

export const hasOtherCni = ({ cni }: Facts): boolean => isOther(cni, "Calico");
