import type { Path, Problem } from "../support/problems";
import { isRecord, type Json } from "../support/values";
import type { Note, Rank } from "./notes";

export interface Findings {
  readonly errors: Problem[];
  readonly notes: Note[];
}

/** Templates leave fields empty for their user to fill. Such a field holds nothing that could be lost. */
function isBlank(value: Json | undefined): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).every(isBlank);
  return value === undefined || value === null || value === "";
}

/**
 * A place in an apimodel, which may be absent. It remembers whether it was read, so that whatever no rule carries
 * over, including fields that we have never heard of, can be reported.
 */
export class Field {
  #children: Field[] | undefined;
  #settled = false;

  constructor(
    private readonly value: Json | undefined,
    readonly path: Path,
    private readonly findings: Findings,
  ) {}

  get key(): string {
    return String(this.path.at(-1));
  }

  /** Whether it is written at all, even if blank. */
  get exists(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  get isSet(): boolean {
    return !isBlank(this.value);
  }

  get isFalse(): boolean {
    return this.value === false;
  }

  /** The field below this one. Names ignore case, as they do in aks-engine. */
  at(name: string, ...deeper: string[]): Field {
    const [found, twin] = this.entries().filter(({ key }) => key.toLowerCase() === name.toLowerCase());
    twin?.refuse("This field is repeated in another case. Keep one of them.");
    const child = found ?? new Field(undefined, [...this.path, name], this.findings);
    const [next, ...rest] = deeper;
    return next === undefined ? child : child.at(next, ...rest);
  }

  entries(): Field[] {
    return this.#open(isRecord(this.value), "a map of fields", String);
  }

  items(): Field[] {
    return this.#open(Array.isArray(this.value), "a list", Number);
  }

  /** Undefined when blank. */
  text(): string | undefined {
    return this.#take("text", (value) => (typeof value === "object" ? undefined : String(value)));
  }

  number(): number | undefined {
    const isNumber = (value: Json): boolean =>
      typeof value === "number" || (typeof value === "string" && /^-?\d+(\.\d+)?(e[-+]?\d{1,2})?$/i.test(value));
    return this.#take("a number", (value) => (isNumber(value) ? Number(value) : undefined));
  }

  boolean(): boolean | undefined {
    return this.#take("true or false", (value) => (typeof value === "boolean" ? value : undefined));
  }

  /** A map of the user's own keys, whose case counts, to text. */
  textMap(): Record<string, string> {
    return Object.fromEntries(this.entries().map((entry) => [entry.key, entry.text() ?? ""]));
  }

  /** Says what became of this field and of everything in it. */
  note(rank: Rank, message: string, until?: Note["until"]): void {
    this.#settled = true;
    this.noteBeside(rank, message, until);
  }

  /** Adds a remark. Whatever in the field is still unread gets its own note later. */
  noteBeside(rank: Rank, message: string, until?: Note["until"]): void {
    this.findings.notes.push({ path: this.path, message, rank, until });
  }

  refuse(message: string): void {
    this.#settled = true;
    this.findings.errors.push({ path: this.path, message });
  }

  /** The outermost fields that hold something and were never read. */
  unread(): Field[] {
    if (this.#settled || !this.isSet) return [];
    return this.#children?.flatMap((child) => child.unread()) ?? [this];
  }

  #open(fits: boolean, expected: string, asKey: (key: string) => string | number): Field[] {
    if (!fits) {
      if (this.isSet) this.refuse(`This has the wrong type. Write ${expected}.`);
      return [];
    }
    return (this.#children ??= Object.entries(this.value as Record<string, Json>).map(
      ([key, value]) => new Field(value, [...this.path, asKey(key)], this.findings),
    ));
  }

  #take<T>(expected: string, convert: (value: Json) => T | undefined): T | undefined {
    this.#settled = true;
    if (this.value === undefined || !this.isSet) return undefined;
    const converted = convert(this.value);
    if (converted === undefined) this.refuse(`This has the wrong type. Write ${expected}.`);
    return converted;
  }
}
