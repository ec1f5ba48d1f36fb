// Takes nodes out of service and puts them back, within the rollout's limits. A node is out while it holds Leases.
import type { Api } from "../kube/api";
import { uncordon } from "../kube/drain";
import { leaseHolders, releaseLeases, takeLeases } from "../kube/leases";
import { persist } from "../kube/wait";
import { stepSeconds } from "../plan/steps";
import { reclaimLeases } from "./evicted";
import type { Member } from "./member";
import { isSettled, readRecord } from "./node-record";
import { isServiceHolder, reclaimFromService } from "./standby-service";

export async function isOutOfService({ api, node }: Member): Promise<boolean> {
  return (await persist(api, "the Leases", () => leaseHolders(api))).has(node.name);
}

/**
 * Uncordons a node and releases its Leases, but only if its record says that its last change has finished. Otherwise it
 * stays out of service, and blocks the rollout, until a later run has fixed it.
 */
export async function putBackIfSettled(api: Api, name: string, { wasOut = true } = {}): Promise<void> {
  const record = await readRecord(api, name);
  // The first release kept no records. Without one, a node is as it was when this run found it.
  if (record === undefined ? wasOut : !isSettled(record)) return;
  await uncordon(api, name);
  await releaseLeases(api, name);
}

/**
 * Enforces `rollout.timeBudgetSeconds`. The first node of a run always goes ahead, so repeated runs finish however
 * short the budget is.
 */
function keepToBudget({ context: { clock, memory }, node, pace, access }: Member): void {
  if (!memory.of(access).disrupted || clock.elapsedSeconds() < (pace.timeBudgetSeconds ?? Infinity)) return;
  throw new Error(
    `Stopped before ${node.name}, because rollout.timeBudgetSeconds is used up. Nothing is wrong: run \`pulumi up\` again to go on.`,
  );
}

/** Waits for the node's Leases, and does `work`. After a success, it is for the caller to put the node back. */
export async function whileOutOfService(member: Member, work: () => Promise<void>): Promise<void> {
  const { context, api, node, pace, poolLimit, access } = member;
  // A node that an earlier run left out of service is finished whatever the budget.
  const resuming = await isOutOfService(member);
  try {
    const inSteps = stepSeconds(node, "beforeJoin") + stepSeconds(node, "afterJoin");
    const longestAbsence = pace.drainSeconds + pace.joinSeconds + pace.readySeconds + inSteps;
    if (!resuming) keepToBudget(member);
    // A node that this run replaces keeps its Leases for its successor.
    const isIdle = (holder: string) => !context.memory.of(access).replacing?.has(holder);
    const limits = { pool: poolLimit, cluster: pace.maxUnavailable };
    await takeLeases(api, node, limits, longestAbsence, async (holders) => {
      await reclaimFromService(api, holders);
      await reclaimLeases(
        api,
        holders.filter((holder) => isIdle(holder) && !isServiceHolder(holder)),
      );
    });
    if (!resuming) keepToBudget(member);
    context.memory.of(access).disrupted = true;
    await work();
  } catch (error) {
    await putBackIfSettled(api, node.name, { wasOut: resuming }).catch(() => undefined);
    throw error;
  }
}
