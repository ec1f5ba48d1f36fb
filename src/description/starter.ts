// What `init` asks about a platform, and the cluster file that it starts from.
import type { Path } from "../support/problems";
import type { Values } from "../support/values";

/** One field of a new cluster file. Its value comes from an option of `init`, or from a prompt. */
export interface Question {
  /** Without its dashes. Two platforms may share one. */
  readonly option: string;
  /** What the option's value is called in the help. */
  readonly value: string;
  /** Serves as the prompt and as the option's help. */
  readonly text: string;
  readonly path: Path;
  /** The field is a list. An answer has commas between its items, and the option may be repeated. */
  readonly list?: true;
  /** The field may stay unset. */
  readonly optional?: true;
  /** Whether a description needs this field. By default, every one does. */
  when?(description: Values): boolean;
}

/** How a new project starts on one platform. */
export interface Starter {
  /** The path of a commented cluster file, in which the questions' fields are null. */
  readonly file: string;
  /** In the order of asking. A field comes after those that it is checked against. */
  readonly questions: readonly Question[];
  /** The commands that give Pulumi access to the platform. */
  readonly signIn: readonly string[];
  /** What else to see to before the first `pulumi up`, each in a sentence or two. */
  readonly reminders: readonly string[];
  /** The outputs to export beside those of every platform. */
  readonly outputs: readonly string[];
  /** Those that a cluster has only with some option. */
  readonly optionalOutputs?: readonly string[];
}
