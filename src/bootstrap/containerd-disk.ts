import type { NodePlan } from "../plan/types";
import type { PlatformBootstrap } from "../platform";
import { scriptsIn } from "./scripts";
import type { NodeFile } from "./types";

/**
 * The scripts that set up containerd's disk, and the platform's script that finds it. Only nodes with that disk get
 * them.
 */
export function containerdDiskScripts(platform: PlatformBootstrap, node: NodePlan): NodeFile[] {
  const { name, os, containerdDiskSizeGb } = node;
  if (containerdDiskSizeGb === undefined) return [];
  if (platform.diskScripts === undefined) throw new Error(`The platform of ${name} has no disk for containerd.`);
  return [...scriptsIn(`bootstrap/${os}/disk`, os), ...platform.diskScripts(os)];
}
