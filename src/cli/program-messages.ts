// What passes between the command and the process in which it runs a Pulumi program.
import type { FileProblem } from "../description/file";
import type { Path } from "../support/problems";
import type { JsonObject } from "../support/values";

/** The text that a program gets for what only a deployment knows. No user's text holds it, so it shows wherever it ends up. */
export const PLACEHOLDER = "hybrid-k8s-placeholder";

/** The answer has a pipe of its own, since a program may print anything. */
export const ANSWER_DESCRIPTOR = 3;

/** On the child's standard input. */
export interface Request {
  readonly project: string;
  readonly organization?: string;
  /** Absent where the project has no stack. */
  readonly stack?: string;
  /** As Pulumi's runner takes it: a file of the working folder, or `.`. */
  readonly entry: string;
  /** By `NAMESPACE:KEY`. An encrypted value, or such a part of one, is `PLACEHOLDER`. */
  readonly config: Readonly<Record<string, string>>;
}

export interface Component {
  readonly type: string;
  readonly platform: string;
  readonly name: string;
  /** Its arguments, as `exportClusterFile` writes them. */
  readonly description: JsonObject;
  /** The arguments that were made from a placeholder. */
  readonly placeholders: readonly Path[];
  /** The cluster file that its arguments come from, unchanged. */
  readonly file?: string;
}

export interface Failure {
  /** Absent where the error names no file of the project. */
  readonly file?: string;
  readonly problems: readonly FileProblem[];
}

export interface Answer {
  readonly components: Component[];
  /** What the program asked for as a plain value and got a placeholder for, such as "the secret config demo:token". */
  readonly withheld: string[];
  failure?: Failure;
  /** The program's own code ran to its end. */
  reachedEnd?: true;
  exitCode?: number;
}
