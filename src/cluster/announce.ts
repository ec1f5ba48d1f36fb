// Lets `hybrid-k8s` take descriptions from a program that it runs. Under Pulumi nobody subscribes, and nothing happens.
import { channel } from "node:diagnostics_channel";

export const COMPONENTS = "pulumi-hybrid-k8s:component";
export const FILES = "pulumi-hybrid-k8s:file";

export interface ComponentMessage {
  /** The name of its class, such as `AzureCluster`. */
  readonly type: string;
  readonly platform: string;
  readonly name: string;
  /** A subscriber may put other arguments here. */
  args: unknown;
}

export interface FileMessage {
  readonly file: string;
  /** What `loadClusterFile` made of it. */
  readonly args: unknown;
}

/** Gives the arguments that the component is to use. */
export function announceComponent(message: ComponentMessage): unknown {
  channel(COMPONENTS).publish(message);
  return message.args;
}

export function announceFile(message: FileMessage): void {
  channel(FILES).publish(message);
}
