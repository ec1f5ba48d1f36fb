import type { Json, JsonObject } from "../support/values";
import { sortedEntries } from "../support/values";
import { type KubeletSource, nameOf, type ResolvedKubelet, type Setting } from "./types";

const precedence: readonly KubeletSource[] = ["default", "hardening", "cluster", "pool", "required"];

export const byPrecedence = (a: Setting, b: Setting): number =>
  precedence.indexOf(a.source) - precedence.indexOf(b.source);

type Tree = Map<string, Tree | Setting>;

function put(tree: Tree, setting: Setting, depth: number): void {
  const key = setting.keys[depth] ?? "";
  if (depth === setting.keys.length - 1) {
    tree.set(key, setting);
    return;
  }
  const existing = tree.get(key);
  const branch: Tree = existing instanceof Map ? existing : new Map<string, Tree | Setting>();
  tree.set(key, branch);
  put(branch, setting, depth + 1);
}

const settingsIn = (node: Tree | Setting): Setting[] =>
  node instanceof Map ? [...node.values()].flatMap(settingsIn) : [node];

/** Keys are sorted, so that reordering a description changes no node's file. */
const objectOf = (tree: Tree): JsonObject =>
  Object.fromEntries(sortedEntries(Object.fromEntries(tree)).map(([key, node]) => [key, valueOf(node)]));

const valueOf = (node: Tree | Setting): Json => (node instanceof Map ? objectOf(node) : node.value);

/** The effective settings: for each key, the value from the highest layer. */
export class Merged {
  readonly #tree: Tree = new Map();
  readonly #settings: readonly Setting[];

  constructor(settings: readonly Setting[]) {
    for (const setting of settings.toSorted(byPrecedence)) put(this.#tree, setting, 0);
    this.#settings = settingsIn(this.#tree);
  }

  /** The settings at or below a dotted name. */
  under(name: string): Setting[] {
    return this.#settings.filter((setting) => `${nameOf(setting)}.`.startsWith(`${name}.`));
  }

  value(name: string): Json | undefined {
    return this.#settings.find((setting) => nameOf(setting) === name)?.value;
  }

  resolved(): ResolvedKubelet {
    const entries = Object.entries(objectOf(this.#tree));
    const sources = this.#settings
      .toSorted(byPrecedence)
      .flatMap(({ keys, source }) => keys.map((_, index) => [keys.slice(0, index + 1).join("."), source] as const));
    return {
      config: Object.fromEntries(entries.filter(([key]) => !key.startsWith("--"))),
      flags: entries.flatMap(([key, value]) => (key.startsWith("--") ? [`${key}=${value as string}`] : [])).sort(),
      sources: Object.fromEntries(sortedEntries(Object.fromEntries(sources))),
    };
  }
}
