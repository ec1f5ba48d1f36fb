// The parts of a Mermaid flowchart. Every label goes through `label`, and ids are never made from the user's text.
import { printable } from "../description/file/problems";

const MAX_LINE = 64;

/**
 * Quotes are not enough. Within them Mermaid still acts on HTML, Markdown, `%%{…}%%`, `fa:fa-…`, `style…:#…;` and
 * `direction LR`. So all but a few characters become entities, and those few only where Markdown ignores them.
 */
const special =
  /[^A-Za-z\d ,./_-]|(?<=direction) |^[ -]| $|(?<![\d.])\.|\.(?![\d.])|(?<![A-Za-z\d])_|_(?![A-Za-z\d])/gu;

/**
 * The renderer looks for these after it has decoded the entities: a formula's `$$`, and its own marks for an entity.
 * So they are spelt out, as control characters are.
 */
const inescapable = /\$(?=\$)|ﬂ(?=°)|¶(?=ß)/g;

function escaped(line: string): string {
  const visible = printable(line).replace(inescapable, (mark) => `\\u{${mark.charCodeAt(0).toString(16)}}`);
  const characters = Array.from(visible);
  const short = characters.length > MAX_LINE ? [...characters.slice(0, MAX_LINE - 1), "…"] : characters;
  return short.join("").replace(special, (character) => `#${character.codePointAt(0) ?? 0};`);
}

/** Shows each line as it is, cut to a width that a box can have. Empty lines are left out. */
export const label = (...lines: readonly string[]): string =>
  `"${lines.filter(Boolean).map(escaped).join("<br>") || " "}"`;

export const box = (id: string, lines: readonly string[], style?: string): string =>
  `${id}[${label(...lines)}]${style === undefined ? "" : `:::${style}`}`;

export const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

export const subgraph = (id: string, title: string, direction: "TB" | "LR", lines: readonly string[]): string[] => [
  `subgraph ${id}[${label(title)}]`,
  ...indented([`direction ${direction}`, ...lines]),
  "end",
];

/** The items that get a box each, and the rest, which share the last of `most` boxes. */
export function fitted<T>(items: readonly T[], most: number): { shown: T[]; rest: T[] } {
  const own = items.length > most ? most - 1 : most;
  return { shown: items.slice(0, own), rest: items.slice(own) };
}
