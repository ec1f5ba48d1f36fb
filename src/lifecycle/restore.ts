// The Ledger's part in a restore: whether one is due, whether its snapshot will do, and saving the cluster that it ends.
// A restore is due until the cluster or the store says that it has happened. Pulumi's state alone could not tell, since
// the first master goes on when a run is killed.
import { type Access, type Api, hasStatus } from "../kube/api";
import { listMasters, whyNotReady } from "../kube/nodes";
import { persist, remindDuring } from "../kube/wait";
import type { Outline } from "../plan/changes";
import { whyUnrunnable } from "../plan/restore";
import type { StoreAccess } from "../snapshots/store";
import { messageOf } from "../support/text";
import { mapValues } from "../support/values";
import { apiOf, type Context } from "./context";
import type { LedgerRecord, Restoring } from "./ledger-record";
import { markBegun, readPhase, type RestorePhase } from "./restore-marker";
import type { RestoreStage } from "./run";
import { glance } from "./survey";
import { runTask } from "./tasks";

/** What a description's `restore` leads to. No record keeps it. */
export interface RestoreSource {
  readonly snapshot: string;
  readonly pauseImage: string;
  /** Absent in a preview that does not know it yet. */
  readonly store?: StoreAccess;
}

interface Wanted extends Outline {
  readonly restoreFrom?: RestoreSource;
}

export interface RestoreStatus {
  /** The ids of those that are over. */
  readonly restores: readonly string[];
  readonly current?: { readonly stage: RestoreStage; readonly restoring: Restoring };
  /** Only in the stage `due`: what the Ledger's update needs, and what to tell the user. */
  readonly due?: { readonly store?: StoreAccess; readonly wasAlive: boolean; readonly notice: string };
  /** The description no longer names this one, and the cluster that it was to end still answers. */
  readonly cancelled?: Restoring;
}

interface Sighting {
  readonly isAlive: boolean;
  readonly phase?: RestorePhase;
}

/**
 * Looks for the restore's marker. A cluster that answers with 401 or 403 counts as alive, since it still has its data.
 */
const sight = (context: Context, access: Access, id: string): Promise<Sighting> =>
  glance(context, access, (api) => readPhase(api, id)).then(
    (phase) => ({ isAlive: true, phase }),
    (error: unknown) => ({ isAlive: hasStatus(error, 401) || hasStatus(error, 403) }),
  );

/** The store's client gives up when it gets no data for 30 s. A download that goes on has no limit. */
const STORE_LIMIT = "no limit while data arrives";

const verifyInStore = (context: Context, store: StoreAccess, snapshot: string) =>
  remindDuring(
    context,
    `Waiting for the store to send ${snapshot}`,
    STORE_LIMIT,
    context.openStore(store).verify(snapshot),
  );

async function verified(context: Context, wanted: Outline, { snapshot, store }: RestoreSource): Promise<string> {
  if (store === undefined) return "";
  const facts = await verifyInStore(context, store, snapshot);
  const cause = whyUnrunnable(facts, wanted);
  if (cause !== undefined) throw new Error(cause);
  return facts.takenAt;
}

/** Whether the store says that this restore has finished. Undefined if a preview cannot read the store. */
async function isNotedInStore(context: Context, { store }: RestoreSource, id: string, hasBegun: boolean) {
  const mayGuess = hasBegun && context.memory.program?.isPreview === true;
  if (store === undefined) return hasBegun ? undefined : false;
  const asked = remindDuring(context, "Waiting for the store", STORE_LIMIT, context.openStore(store).wasRestored(id));
  return mayGuess ? asked.catch(() => undefined) : asked;
}

/** The status of a restore that the last update began, and that the description no longer names. */
async function statusOfUnnamed(context: Context, access: Access, old: LedgerRecord): Promise<RestoreStatus> {
  const { restores = [], restoring } = old;
  if (restoring === undefined) return { restores };
  const { isAlive, phase } = await sight(context, access, restoring.id);
  if (phase === "tidy") return { restores: [...restores, restoring.id] };
  if (phase === "restored") return { restores, current: { stage: "restored", restoring } };
  return isAlive && phase !== "restoring"
    ? { restores, cancelled: restoring }
    : { restores, current: { stage: "unconfirmed", restoring } };
}

/** How far the restore with this id has come. `hasBegun` says that an earlier update began it. */
async function stageOf(
  context: Context,
  { id, source, hasBegun }: { id: string; source: RestoreSource; hasBegun: boolean },
  { isAlive, phase }: Sighting,
): Promise<RestoreStage | "over"> {
  if (phase === "tidy") return "over";
  if (phase === "restored") return hasBegun ? "restored" : "over";
  const isNoted = await isNotedInStore(context, source, id, hasBegun);
  if (isNoted === false) return "due";
  return isNoted && (isAlive || !hasBegun) ? "over" : "unconfirmed";
}

/** What becomes of the data that the restore overwrites. */
function fateOfData({ server }: Access, { isAlive, phase }: Sighting, begun: Restoring | undefined): string {
  if (isAlive && phase !== "restoring") return "Its present data is saved first.";
  if (begun?.isSaved) return "An earlier run began this restore and saved the cluster's data. Nothing is saved now.";
  return isAlive
    ? "An earlier run began this restore. Nothing is saved now."
    : `${server} does not answer, so its present data is not saved.`;
}

/** Throws if the snapshot cannot be used, or the store cannot be read. */
export async function restoreStatus(
  context: Context,
  access: Access,
  old: LedgerRecord,
  wanted: Wanted,
): Promise<RestoreStatus> {
  const { restore: id, restoreFrom: source } = wanted;
  if (id === undefined || source === undefined || old.restores?.includes(id))
    return statusOfUnnamed(context, access, old);
  const begun = old.restoring?.id === id ? old.restoring : undefined;
  const before = begun ? { restores: old.restores ?? [] } : await statusOfUnnamed(context, access, old);
  const { restores } = before;
  const sighting = await sight(context, access, id);
  const stage = await stageOf(context, { id, source, hasBegun: begun !== undefined }, sighting);
  if (stage === "over") return { ...before, restores: [...restores, id] };
  if (begun && stage !== "due") return { restores, current: { stage, restoring: begun } };

  const { snapshot, pauseImage, store } = source;
  // In the phase `restoring`, it is the new cluster that answers.
  const wasAlive = sighting.isAlive && sighting.phase !== "restoring";
  const restoring = {
    id,
    snapshot,
    takenAt: await verified(context, wanted, source),
    isSaved: wasAlive || begun?.isSaved === true,
    pauseImage,
    earlier: (begun ?? before.cancelled)?.earlier ?? { boots: old.boots, rebuilds: old.rebuilds ?? {} },
  };
  const notice = `Every master is replaced, and the cluster goes back to ${snapshot}. ${fateOfData(access, sighting, begun)}`;
  return { restores, current: { stage: "due", restoring }, due: { store, wasAlive, notice } };
}

/** A restore that is called off must leave the masters that it has not reached as they are. */
export const withoutCancelled = (old: LedgerRecord, { cancelled }: RestoreStatus): LedgerRecord => ({
  ...old,
  ...cancelled?.earlier,
});

/** A restore that is due replaces every master at once, and lets this run's first master found the cluster. */
export function withRestore(
  record: LedgerRecord,
  old: LedgerRecord | undefined,
  { restores, current }: RestoreStatus,
  { run, nodes }: { readonly run: string; readonly nodes: Readonly<Record<string, { readonly boot?: string }>> },
): LedgerRecord {
  const kept = {
    ...record,
    ...(restores.length > 0 ? { restores } : {}),
    ...(old?.restoreRun === undefined ? {} : { restoreRun: old.restoreRun }),
    ...(current ? { restoring: current.restoring } : {}),
  };
  if (current?.stage !== "due") return kept;
  const { id } = current.restoring;
  const masters = Object.fromEntries(Object.entries(record.nodes).filter(([, { isMaster }]) => isMaster));
  return {
    ...kept,
    restoreRun: run,
    roster: record.roster.filter((name) => !(name in masters)),
    boots: { ...record.boots, ...mapValues(masters, (_, name) => `${nodes[name]?.boot ?? run}/${id}`) },
    rebuilds: { ...record.rebuilds, ...mapValues(masters, () => `restore-${id}`) },
  };
}

async function sendSnapshot(context: Context, api: Api, pauseImage: string, seconds: number): Promise<string> {
  const masters = await persist(api, "the masters", () => listMasters(api));
  const failures: string[] = [];
  for (const { metadata } of masters.filter((node) => whyNotReady(node, { withoutAddons: true }) === undefined)) {
    const target = { name: metadata.name, os: "linux", pauseImage } as const;
    try {
      const onMaster = api.about(target.name);
      onMaster.progress.step("Saving a snapshot of the present data, before the restore.");
      const task = { kind: "store-snapshot", reason: "before-restore" } as const;
      return (await runTask(onMaster, context.platforms, target, task, seconds, true)).trim().split("\n").at(-1) ?? "";
    } catch (error) {
      failures.push(messageOf(error));
    }
  }
  throw new Error(failures[0] ?? "No master is Ready.");
}

/** The masters send to the store of the last update, and the description may name another. */
async function requireInStore(context: Context, access: Access, saved: string): Promise<void> {
  const store = context.memory.of(access).dueRestore?.store;
  if (store === undefined) return;
  await verifyInStore(context, store, saved).catch((error: unknown) => {
    throw new Error(`${messageOf(error)} If this edit changes the store, do that in an update of its own.`);
  });
}

/** Saves a snapshot of the old cluster, if it answers. This is the last step before the masters are deleted. */
export async function beginRestore(context: Context, { access, pace }: LedgerRecord, restoring: Restoring) {
  const { id, pauseImage } = restoring;
  // The snapshot may have taken minutes to verify.
  const { isAlive, phase } = await sight(context, access, id);
  const isNewCluster = phase !== undefined && phase !== "begun";
  if (isNewCluster || !(isAlive || context.memory.of(access).dueRestore?.wasAlive)) return;
  const api = apiOf(context, access);
  try {
    const saved = await sendSnapshot(context, api, pauseImage, pace.changeSeconds);
    await requireInStore(context, access, saved);
    await persist(api, "the API server", () => markBegun(api, id));
    context.log(`The cluster's present data is saved as ${saved}.`);
  } catch (error) {
    throw new Error(
      `Nothing is restored, because the cluster's present data could not be saved first. ${messageOf(error)} Fix that, and run \`pulumi up\` again. To restore without saving it, power off every master first.`,
      { cause: error },
    );
  }
}
