import type { Path, Problem } from "../support/problems";

/**
 * How much a note matters, most first.
 *
 * - `decide`: the file is incomplete, or something that workloads may need is lost, until the user acts.
 * - `change`: the new cluster works, but behaves differently.
 * - `harmless`: a setting is spelt differently, or had no effect worth keeping.
 */
export const ranks = ["decide", "change", "harmless"] as const;
export type Rank = (typeof ranks)[number];

export interface Note extends Problem {
  readonly rank: Rank;
  /** A field of the result. The note holds only while that field stays as it was imported. */
  readonly until?: Path;
  /** It only repeats an error or a warning of `validate`. */
  readonly isFromChecks?: true;
}

export const byRank = (a: Note, b: Note): number => ranks.indexOf(a.rank) - ranks.indexOf(b.rank);
