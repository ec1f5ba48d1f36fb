// What a generated sequence acts on: the model of the engine, or the real one.
import type { SimulatedCluster } from "../cluster/simulated-cluster";
import type { Props } from "../providers/provider";
import type { Ending } from "./engine";
import type { Options } from "./snapshot";

/** The node pool has a stack of its own. */
export type StackName = "cluster" | "pool";

export interface Command extends Options {
  verb: "up" | "destroy" | "refresh";
  stack: StackName;
  /** `up` is run with `--skip-preview` otherwise. */
  preview?: boolean;
}

export interface Outcome {
  ending: Ending;
  errors: string[];
}

export interface World {
  readonly cluster: SimulatedCluster;
  /** How many calls have changed something in the cloud, other than a machine's setup command. */
  readonly cloudCalls: number;
  /** What the cloud refuses to do with any machine. */
  refuses?: "create" | "delete";
  /** The resources in a stack's state, each as `Type::name`. */
  resourcesOf(stack: StackName): Promise<string[]>;
  run(command: Command, description: Props): Promise<Outcome>;
  /** Ends the running command without warning. */
  kill(): void;
  /** Does what the manual says after a run was killed. */
  recover(stack: StackName): Promise<void>;
  /** Deletes a machine behind Pulumi's back. */
  vanish(node: string): Promise<void>;
  close(): Promise<void>;
}

export const CLOUD_REFUSAL = "The cloud refuses this for now.";
