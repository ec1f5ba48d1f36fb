// The order in which Pulumi takes a component's nodes.
import * as pulumi from "@pulumi/pulumi";
import { planTurns } from "../plan/turns";
import type { NodePlan } from "../plan/types";
import { programError } from "./inputs";
import type { Ledger, Member } from "./resources";
import { isUnknown } from "./unknown";

export interface Turns {
  readonly ofMember: (node: NodePlan) => pulumi.Output<pulumi.Resource[]>;
  /** Nothing for a new node, whose machine is built at once. */
  readonly ofMachine: (node: NodePlan) => pulumi.Output<pulumi.Resource[]>;
}

/** After a failure, only `--continue-on-error` lets a program go on. Pulumi then makes every output that is missing unknown. */
const hasFailed = ({ failure }: Member): Promise<boolean> => isUnknown(failure);

/**
 * With `--continue-on-error`, Pulumi skips each step by the dependencies that its own resource has in the state. So it
 * could skip a Member's drain, and still delete the machine. Only the end of the program prevents that.
 */
async function stopAfterFailure(node: NodePlan, earlier: readonly Member[]): Promise<void> {
  if (pulumi.runtime.isDryRun() || !(await Promise.all(earlier.map(hasFailed))).includes(true)) return;
  throw programError(
    `Stopped before ${node.name}, because a node before it failed. Run \`pulumi up\` again once that is fixed.`,
  );
}

/** `members` may be filled in later, as long as nothing is awaited before that. */
export function createTurns(
  ledger: Ledger,
  nodes: readonly NodePlan[],
  poolLimits: Readonly<Record<string, number>>,
  successors: readonly string[],
  members: ReadonlyMap<string, Member>,
): Turns {
  const named = (names: readonly string[] = []) => names.flatMap((name) => members.get(name) ?? []);
  const order = pulumi
    .all([ledger.roster, ledger.mending, ledger.upgrading])
    .apply(([roster = [], mending = [], upgrading = false]) => ({
      before: planTurns(nodes, { roster, mending, upgrading }, poolLimits, successors),
      known: new Set([...roster, ...mending]),
    }));
  return {
    ofMember: ({ name }) => order.apply(({ before }) => named(before.get(name))),
    ofMachine: (node) =>
      order.apply(async ({ before, known }) => {
        const earlier = known.has(node.name) ? named(before.get(node.name)) : [];
        await stopAfterFailure(node, earlier);
        return earlier;
      }),
  };
}

/**
 * A `dependsOn` for the first master, which in a founding run waits until its peers' machines exist. It records no
 * dependency: later runs go the other way round, and Pulumi fails a targeted one whose order contradicts the state.
 */
export const afterPeers = (founding: pulumi.Output<boolean>, peers: readonly pulumi.Resource[]) =>
  founding.apply(async (isFounding): Promise<pulumi.Resource[]> => {
    if (isFounding) await new Promise((resolve) => pulumi.all(peers.map(({ urn }) => urn)).apply(resolve));
    return [];
  });
