import type { NodePlan } from "../plan/types";
import type { Platform } from "../platform";

/** For a plan that comes from Pulumi's state, without its description. */
export function platformOfNode(platforms: readonly Platform[], node: NodePlan): Platform {
  const found = platforms.find(({ name, bootstrap }) =>
    node.platform === undefined ? bootstrap.recognises?.(node) : name === node.platform,
  );
  if (found !== undefined) return found;
  throw new Error(`${node.name} is on a platform that this release does not know. Install the release that built it.`);
}
