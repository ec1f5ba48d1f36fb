// Corrects the node records, Leases and Jobs that a snapshot brought back, before any Member reads them.
import type { Api } from "../kube/api";
import { jobNameOf, removeTask } from "../kube/jobs";
import { releaseLeases } from "../kube/leases";
import { NODES } from "../kube/nodes";
import { persist, waitFor } from "../kube/wait";
import { nodePaths } from "../support/node-paths";
import { removeLeftovers } from "./leftovers";
import type { Joining } from "./member";
import { type NodeRecord, removeRecord, writeRecord } from "./node-record";
import { markTidy, readPhase } from "./restore-marker";
import { removeState } from "./standby-state";
import { readSurvey, type Survey } from "./survey";

/** The nodes of one component that a restore has brought back, though their machines were deleted since the snapshot. */
export const straysIn = ({ records }: Survey, owner: string | undefined, described: object): string[] =>
  [...records].flatMap(([name, record]) =>
    record.restoredAt !== undefined && record.owner === owner && !(name in described) ? name : [],
  );

/** The record goes last, so that a killed run finds the node again. */
export async function removeStray(api: Api, name: string): Promise<void> {
  await removeState(api, name);
  await persist(api, `the Node ${name} to be deleted`, () => api.remove(`${NODES}/${name}`));
  await removeRecord(api, name);
}

/**
 * Marks a record as restored, and drops the fields that would make a Ledger rebuild the machine or refuse a
 * description.
 */
const asStale = (record: NodeRecord, restoredAt: number): NodeRecord => ({
  ...record,
  restoredAt,
  departure: undefined,
  untracked: undefined,
  generation: undefined,
  address: undefined,
});

async function tidy({ api, context, access, owner }: Joining): Promise<void> {
  const described = context.memory.of(access).current?.nodes ?? new Map<string, string>();
  const survey = await persist(api, "the API server", () => readSurvey(api));
  await removeLeftovers(api, survey, [...survey.records.keys()]);
  for (const holder of survey.holders) await releaseLeases(api, holder);
  for (const [name, record] of survey.records) {
    const pool = described.get(name);
    // A snapshot that a task took holds that task's Job.
    const job = jobNameOf("store-snapshot", name);
    if (survey.tasks.has(job)) await persist(api, `the Job ${job} to be deleted`, () => removeTask(api, job));
    if (pool === "controlPlane") await removeRecord(api, name);
    else if (pool === undefined && record.owner === owner) await removeStray(api, name);
    else {
      // The standby policy is dropped, so that the service does not stop a machine while this run adopts it. The nodes
      // of other stacks keep theirs, since their next run may be far off.
      const standby = pool === undefined ? record.standby : undefined;
      await writeRecord(api, name, { ...asStale(record, context.clock.now()), standby });
    }
  }
}

/** During a restore, each master's join begins with this, and the first one does the work. */
export async function finishRestore(member: Joining): Promise<void> {
  const { api, context, access, pace } = member;
  const { id, stage } = context.memory.of(access).restoring ?? {};
  if (id === undefined) return;
  const advice = `The first master's log is ${nodePaths.linux.setupLog}. Keep \`restore\` in the description, or put it back, and run \`pulumi up\` again. If that master was deleted after it had restored the data, raise restore.revision.`;
  const wait = { what: "the snapshot to be restored", seconds: pace.joinSeconds, startingSeconds: pace.joinSeconds };
  const { phase } = await waitFor(api, { ...wait, advice }, async () => {
    const now = await readPhase(api, id);
    const isOver = now === "restored" || now === "tidy" || (now === "begun" && stage === "unconfirmed");
    return isOver ? { phase: now } : "The first master has not finished.";
  });
  if (phase !== "restored") return;
  api.progress.step("The snapshot is restored. Clearing its outdated Jobs, Leases and node records.");
  await tidy(member);
  await persist(api, "the end of the restore to be noted", () => markTidy(api, id));
}
