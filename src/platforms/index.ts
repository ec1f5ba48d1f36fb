// The platforms that the package builds on. Nothing here loads Pulumi.
import { checkClusterOn, type CheckedCluster } from "../bootstrap/check-cluster";
import { type ClusterFile, readClusterFile } from "../description/file";
import type { ClusterSpec } from "../description/schema";
import type { Platform } from "../platform";
import { azure } from "./azure";
import { vsphere } from "./vsphere";

export const platforms: readonly Platform[] = [azure, vsphere];

/** Checks and plans a description on any of them, or on the `expected` one. */
export const checkCluster = <Spec extends ClusterSpec>(
  input: unknown,
  expected?: Platform<Spec>,
): CheckedCluster<Spec> => checkClusterOn(platforms, input, expected);

/** Reads, checks and plans a cluster file. */
export const readCluster = (file: string): ClusterFile<CheckedCluster> =>
  readClusterFile(file, platforms, checkCluster);
