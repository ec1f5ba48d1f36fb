// What each version of the kubelet knows. scripts/kubelet-tables writes the JSON files.
import { minorNumberOf, minorOf } from "../support/versions";
import ciphers from "./tables/ciphers.json";
import fields from "./tables/fields.json";
import flags from "./tables/flags.json";
import gates from "./tables/gates.json";
import releases from "./tables/releases.json";

export interface Flag {
  /** The type's name in the kubelet's help. */
  readonly type: string;
  /** The dotted configuration field that the flag sets. */
  readonly field?: string;
}

export interface Gate {
  readonly default: boolean;
  readonly stage?: string;
  readonly locked?: boolean;
  /** Gates that must be on when this one is. */
  readonly needs?: readonly string[];
}

type Run<T> = readonly [firstMinor: number, lastMinor: number, value: T];

export const supportedMinors: readonly string[] = releases.map(minorOf);

const oldest = Math.min(...releases.map(minorNumberOf));
const newest = Math.max(...releases.map(minorNumberOf));

/** An unsupported version is refused elsewhere. The nearest table still finds the user's other mistakes. */
export const tableMinorOf = (version: string): number =>
  Math.min(Math.max(minorNumberOf(version) || newest, oldest), newest);

export class Table<T> {
  readonly #runs: ReadonlyMap<string, readonly Run<T>[]>;

  constructor(rows: Record<string, unknown[][]>) {
    this.#runs = new Map(Object.entries(rows as unknown as Record<string, Run<T>[]>));
  }

  get(name: string, version: string): T | undefined {
    const minor = tableMinorOf(version);
    return this.#runs.get(name)?.find(([first, last]) => first <= minor && minor <= last)?.[2];
  }

  names(version: string): string[] {
    return [...this.#runs.keys()].filter((name) => this.get(name, version) !== undefined);
  }

  /** For a name that this version lacks: the later minor that brings it. */
  addedIn(name: string, version: string): number | undefined {
    return this.#runs.get(name)?.find(([first]) => first > tableMinorOf(version))?.[0];
  }

  /** For a name that this version lacks: the minor that dropped it. */
  removedIn(name: string, version: string): number | undefined {
    const run = this.#runs.get(name)?.findLast(([, last]) => last < tableMinorOf(version));
    return run && run[1] + 1;
  }
}

/** Windows-only flags. The table generator runs on Linux, and so cannot see them. */
const windowsFlags = {
  "windows-service": [[oldest, newest, { type: "bool" }]],
  "windows-priorityclass": [[oldest, newest, { type: "string" }]],
};

export const tables = {
  /** Types by dotted path, where "*" is any key of a map or item of a list. */
  field: new Table<string>(fields),
  flag: new Table<Flag>({ ...flags, ...windowsFlags }),
  "feature gate": new Table<Gate>(gates),
  cipher: new Table<true>(ciphers),
};
