// The nodes, with the names and addresses that the Ledger has given them. Under `addFirst` a node's name depends on
// earlier runs, so its resources are declared only once the Ledger has answered. A preview gets that answer too.
import * as pulumi from "@pulumi/pulumi";
import { movedNode } from "../plan/places";
import type { NodePlan } from "../plan/types";
import { programError } from "./inputs";
import type { Ledger } from "./resources";
import { isUnknown, knownValue } from "./unknown";

export interface PlacedNodes {
  readonly nodes: readonly NodePlan[];
  readonly successors: readonly string[];
}

export async function placedNodes(ledger: Ledger, described: readonly NodePlan[]): Promise<PlacedNodes> {
  // With `--continue-on-error` the program goes on, and Pulumi would delete each node that it declared under another name.
  if (!pulumi.runtime.isDryRun() && (await isUnknown(ledger.moved)))
    throw programError("No node is changed, because the Ledger failed. Run `pulumi up` again once that is fixed.");
  const [moved, successors = []] = await Promise.all([knownValue(ledger.moved), knownValue(ledger.successors)]);
  return { nodes: described.map((node) => movedNode(node, moved?.[node.name])), successors };
}
