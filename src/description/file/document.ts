import { isAlias, isMap, isScalar, isSeq, visit, type Alias, type ParsedNode, type Scalar, type YAMLMap } from "yaml";
import type { Path, Problem } from "../../support/problems";
import { mapValues, type Json, type JsonObject } from "../../support/values";
import { beyondLimit, limits } from "./limits";
import { refuseFile, type FileProblem } from "./problems";
import { parseSyntax, QUOTE_IT, type Syntax } from "./syntax";
import { readText } from "./text";

/** A scalar without quotes, which YAML would read as `value`. */
export interface BareScalar {
  readonly written: string;
  readonly value: string | number | boolean | null;
}

/** Decides what a bare scalar means at its place. */
export type ScalarRule = (scalar: BareScalar, path: Path, refuse: (message: string) => void) => Json;

export interface SourceDocument {
  readonly value: JsonObject;
  /** Mistakes that did not stop the reading, such as a repeated key. */
  readonly errors: readonly FileProblem[];
  /** Adds the line of the problem's path or, for what is missing, of the nearest block around it. */
  readonly locate: (problem: Problem) => FileProblem;
}

interface Located {
  readonly value: Json;
  readonly line: number;
  readonly children?: ReadonlyMap<string, Located>;
}

/** Each alias's target, in one pass: the library searches the whole document for every alias. */
function aliasTargets({ document }: Syntax): Map<Alias, ParsedNode | undefined> {
  const anchors = new Map<string, ParsedNode>();
  const targets = new Map<Alias, ParsedNode | undefined>();
  visit(document, {
    Node(_, node) {
      if (isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node as ParsedNode);
    },
  });
  return targets;
}

/** Turns syntax into plain values that remember their lines. */
class Expander {
  readonly errors: FileProblem[] = [];
  readonly #targets: Map<Alias, ParsedNode | undefined>;
  #values = 0;
  #characters = 0;

  constructor(
    private readonly file: string,
    private readonly syntax: Syntax,
    private readonly rule: ScalarRule,
  ) {
    this.#targets = aliasTargets(syntax);
  }

  expand(written: ParsedNode | null, path: Path, line: number, depth: number): Located {
    if (depth > limits.depth) refuseFile(this.file, beyondLimit.depth, line);
    if (++this.#values > limits.values) refuseFile(this.file, beyondLimit.values, line);
    const node = this.#follow(written);
    if (isMap(node)) {
      const children = this.#entries(node, path, depth);
      return { line, children, value: mapValues(Object.fromEntries(children), ({ value }) => value) };
    }
    if (isSeq(node)) {
      const items = node.items.map((item, index) => this.expand(item, [...path, index], this.#line(item), depth + 1));
      const children = new Map(items.map((item, index) => [String(index), item]));
      return { line, children, value: items.map(({ value }) => value) };
    }
    return { line, value: isScalar(node) ? this.#scalar(node, path, line) : null };
  }

  #line(node: ParsedNode): number {
    return this.syntax.lineAt(node.range[0]);
  }

  #follow(node: ParsedNode | null): ParsedNode | null {
    if (!isAlias(node)) return node;
    const message = `A value that starts with * is a YAML alias, and no anchor before it has that name. ${QUOTE_IT}`;
    return this.#targets.get(node) ?? refuseFile(this.file, message, this.#line(node));
  }

  #text(node: Scalar.Parsed): string {
    this.#characters += node.source.length;
    if (this.#characters > limits.bytes) refuseFile(this.file, beyondLimit.values, this.#line(node));
    if (node.source.includes("\uFFFD")) {
      refuseFile(this.file, "This line is not UTF-8 or UTF-16 text. Save the file as UTF-8.", this.#line(node));
    }
    return node.source;
  }

  #scalar(node: Scalar.Parsed, path: Path, line: number): Json {
    const written = this.#text(node);
    const value = node.value as BareScalar["value"];
    const refuse = (message: string): void => void this.errors.push({ path, line, message });
    if (node.type !== "PLAIN" || node.tag) return value;
    if (node.anchor && written === "") refuse(`A value that starts with & is a YAML anchor. ${QUOTE_IT}`);
    return this.rule({ written, value }, path, refuse);
  }

  #entries(map: YAMLMap.Parsed, path: Path, depth: number): Map<string, Located> {
    const entries = new Map<string, Located>();
    const firstLines = new Map<string, number>();
    for (const pair of map.items) {
      const line = this.#line(pair.key);
      const keyNode = this.#follow(pair.key);
      if (!isScalar(keyNode)) refuseFile(this.file, `A list or a map stands where a key should. ${QUOTE_IT}`, line);
      const key = this.#text(keyNode);
      const refuse = (message: string): void => void this.errors.push({ path: [...path, key], line, message });
      const first = firstLines.get(key);
      firstLines.set(key, first ?? line);

      if (first !== undefined) refuse(`This key is repeated: it is also on line ${first}. Keep one of them.`);
      else if (key === "__proto__") refuse("JavaScript reserves this key. Choose another.");
      else if (key === "<<" && keyNode.type === "PLAIN") this.#merge(pair.value, entries, path, line, depth);
      else entries.set(key, this.expand(pair.value, [...path, key], line, depth + 1));
    }
    return entries;
  }

  /** A map's own keys win over merged ones, and earlier merged maps over later ones. */
  #merge(written: ParsedNode | null, entries: Map<string, Located>, path: Path, line: number, depth: number): void {
    const node = this.#follow(written);
    for (const source of isSeq(node) ? node.items : [node]) {
      if (!isMap(this.#follow(source))) refuseFile(this.file, "<< merges maps only. Write `<<: *anchor`.", line);
      for (const [key, entry] of this.expand(source, path, line, depth + 1).children ?? []) {
        if (!entries.has(key)) entries.set(key, entry);
      }
    }
  }
}

function lineOf(root: Located, path: Path): number {
  let place = root;
  for (const key of path.map(String)) {
    const child = place.children?.get(key);
    if (!child) break;
    place = child;
  }
  return place.line;
}

/** Reads a YAML or JSON file that holds a map. Throws InvalidFileError when it cannot be read at all. */
export function readDocument(file: string, rule: ScalarRule): SourceDocument {
  const syntax = parseSyntax(file, readText(file));
  const { contents } = syntax.document;
  const line = syntax.lineAt(contents?.range[0] ?? 0);
  if (!isMap(contents)) refuseFile(file, "The file must hold a map of fields. Check that it is the right file.", line);

  const expander = new Expander(file, syntax, rule);
  const root = expander.expand(contents, [], line, 0);
  return {
    value: root.value as JsonObject,
    errors: expander.errors,
    locate: (problem) => ({ ...problem, line: lineOf(root, problem.path) }),
  };
}
