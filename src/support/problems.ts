/** Keys from the root of a description down to one value. A key may itself contain dots. */
export type Path = readonly (string | number)[];

/** An error, warning or note about one place in a description. */
export interface Problem {
  readonly path: Path;
  /** The cause and the fix, in whole sentences. Never holds a secret value. */
  readonly message: string;
}

const prefixesOf = (path: Path) => path.map((_, index) => JSON.stringify(path.slice(0, index + 1)));

/** Collects problems, so that a user sees all of them at once. The same problem is kept only once. */
export class Report {
  readonly errors: Problem[] = [];
  readonly warnings: Problem[] = [];
  readonly #seen = new Set<string>();
  readonly #refused = new Set<string>();
  readonly #holdsRefused = new Set<string>();

  error(path: Path, message: string): void {
    this.#add(this.errors, { path, message });
  }

  warn(path: Path, message: string): void {
    this.#add(this.warnings, { path, message });
  }

  /** Marks values as already refused, so that later checks do not report on the placeholders that replaced them. */
  distrust(paths: readonly Path[]): void {
    for (const path of paths) {
      this.#refused.add(JSON.stringify(path));
      for (const holder of prefixesOf(path)) this.#holdsRefused.add(holder);
    }
  }

  /** Whether nothing at, above or below this path has been refused. */
  trusts(path: Path): boolean {
    return !this.#holdsRefused.has(JSON.stringify(path)) && !this.#isRefused(path);
  }

  #isRefused(path: Path): boolean {
    return prefixesOf(path).some((prefix) => this.#refused.has(prefix));
  }

  #add(list: Problem[], problem: Problem): void {
    const key = JSON.stringify(problem);
    if (this.#seen.has(key) || this.#isRefused(problem.path)) return;
    this.#seen.add(key);
    list.push(problem);
  }
}

export const dotted = (path: Path): string => path.join(".");

/** Input that was refused. Its message lists every problem. */
export class InvalidInputError extends Error {
  constructor(readonly problems: readonly Problem[]) {
    super(problems.map(({ path, message }) => `${dotted(path)}\n  ${message}`.trimStart()).join("\n"));
    this.name = "InvalidInputError";
  }
}
