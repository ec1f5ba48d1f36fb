// The state of a stack, as the model of the engine keeps it.
import type { dynamic } from "@pulumi/pulumi";
import type { Props } from "../providers/provider";

/** What a program asks for. */
export interface Goal {
  /** Its type and its name, as in `Member::cluster-demo-lin-0`. */
  name: string;
  /** The key of its provider. */
  type: string;
  inputs: Props;
  /** All its dependencies, those of `sources` too. */
  dependsOn: string[];
  /** The resources that each input comes from. */
  sources?: Record<string, string[]>;
  deletedWith?: string;
  deleteFirst?: boolean;
  trigger?: string;
  isRead?: boolean;
}

export interface Resource extends Goal {
  id: string;
  outputs: Props;
  hasInitErrors?: boolean;
  /** It was deleted, and its replacement has not been created. */
  isPendingReplacement?: boolean;
  /** It was replaced, and has not been deleted. */
  isCondemned?: boolean;
}

export interface Registered extends Pick<Resource, "name" | "id" | "outputs"> {
  hasSucceeded: boolean;
}

export interface Options {
  targets?: string[];
  withDependents?: boolean;
  replace?: string;
  continueOnError?: boolean;
}

export type Providers = Record<string, dynamic.ResourceProvider<Props, Props>>;

/** The state during one command: what it has stored, followed by what is left from before. */
export class Snapshot {
  #olds: Resource[];
  readonly #news: Resource[] = [];

  constructor(resources: readonly Resource[]) {
    this.#olds = structuredClone([...resources]);
  }

  get olds(): readonly Resource[] {
    return this.#olds;
  }

  get resources(): Resource[] {
    return structuredClone([...this.#news, ...this.#olds]);
  }

  findOld(name: string): Resource | undefined {
    return this.#olds.find((it) => it.name === name && !it.isCondemned);
  }

  store(resource: Resource, inPlaceOf?: Resource): void {
    this.#news.push(resource);
    if (inPlaceOf) this.drop(inPlaceOf);
  }

  drop(resource: Resource): void {
    this.#olds = this.#olds.filter((it) => it !== resource);
  }

  /** At any depth, in the state's order. */
  dependentsOf(roots: readonly Resource[]): Resource[] {
    const reached = new Set(roots.map(({ name }) => name));
    return this.#olds.filter((it) => {
      const depends = !roots.includes(it) && it.dependsOn.some((name) => reached.has(name));
      return depends && reached.add(it.name);
    });
  }

  dependenciesOf(roots: readonly Resource[]): Resource[] {
    const reached = new Set(roots.flatMap(({ dependsOn }) => dependsOn));
    return this.#olds
      .toReversed()
      .filter((it) => reached.has(it.name) && it.dependsOn.map((name) => reached.add(name)));
  }

  /** First those that depend on no other, then those that depend only on these, and so on. */
  static levelsOf(resources: readonly Resource[]): Resource[][] {
    const levels: Resource[][] = [];
    const depths = new Map<string, number>();
    for (const resource of resources) {
      const depth = Math.max(-1, ...resource.dependsOn.map((name) => depths.get(name) ?? -1)) + 1;
      depths.set(resource.name, depth);
      (levels[depth] ??= []).push(resource);
    }
    return levels;
  }
}
