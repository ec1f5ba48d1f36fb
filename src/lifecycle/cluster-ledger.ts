// The Ledger of a cluster. It remembers whether the cluster has been bootstrapped and with which settings, and refuses
// unsafe changes.
import type { Access, Api } from "../kube/api";
import { persist } from "../kube/wait";
import { type Outline, refusalsOf } from "../plan/changes";
import { changesPoolVersions } from "../plan/pool-upgrades";
import { restoreRefusals, resumeRefusals } from "../plan/restore";
import { isStatefulVersion } from "../plan/stateful-versions";
import { differ } from "../support/differ";
import type { Problem } from "../support/problems";
import { messageOf } from "../support/text";
import {
  FORGETFUL,
  KEEPS_STANDBY,
  keyRefusals,
  NOTHING_TO_RESTORE,
  refusals,
  standbyRefusals,
} from "./cluster-refusals";
import { apiOf, type Context } from "./context";
import { beginFounding, isFounded, saveOutline } from "./founding";
import { nodeRefusals, prepareNodes } from "./ledger-checks";
import {
  announce,
  knownOutline,
  type LedgerInputs,
  type LedgerRecord,
  nextRecord,
  type Pending,
  type Verdict,
} from "./ledger-record";
import { placeNodes, withoutMoved } from "./places";
import {
  beginRestore,
  type RestoreSource,
  type RestoreStatus,
  restoreStatus,
  withoutCancelled,
  withRestore,
} from "./restore";
import { readRunningVersions } from "./running-versions";
import { glance, readSurvey, type Survey } from "./survey";

export interface ClusterLedgerInputs extends LedgerInputs {
  /** The same as in `access`. It is repeated because in a preview all of `access` is unknown when any part is. */
  readonly caCertificate: string;
  readonly restoreFrom?: RestoreSource;
}

async function surveyFor(api: Api, wanted: Outline): Promise<Survey> {
  const survey = await readSurvey(api);
  return { ...survey, stateful: await readRunningVersions(api, survey, wanted.fixed) };
}

/** Undefined when the API does not answer, or `kubeadm init` has not finished. */
function lookAtCluster(context: Context, access: Access, wanted: Outline): Promise<Survey | undefined> {
  const look = async (api: Api) => ((await isFounded(api)) ? surveyFor(api, wanted) : undefined);
  return (context.memory.of(access).survey = glance(context, access, look).catch(() => undefined));
}

/**
 * A run that could not reach the cluster may have stored a description that was never applied (see founding.ts). This
 * replaces it with the outline that is saved in the cluster. Such a run has rebuilt no machine that had joined.
 */
function withSavedOutline(
  old: LedgerRecord,
  news: Pick<LedgerInputs, "nodes">,
  survey: Survey | undefined,
): LedgerRecord {
  if (old.founded || survey?.founding === undefined) return old;
  const { boots, ...outline } = survey.founding;
  // A node without a `boot` is set up again on every run, so its stored value is the true one.
  const kept = Object.entries(boots).filter(([name]) => news.nodes[name]?.boot !== undefined);
  const leaving = [...old.leaving, ...Object.keys(old.nodes)];
  return { ...old, ...outline, leaving, boots: { ...old.boots, ...Object.fromEntries(kept) } };
}

/** The new credentials if they are known and lead to the same cluster, since the stored certificate may have expired. */
function accessTo(stored: LedgerRecord, news: LedgerInputs, pending: Pending): Access {
  const isSameCluster = !pending.access && !differ(stored.access, news.access, ["server", "caCertificate"]);
  return isSameCluster ? news.access : stored.access;
}

/** Does not read the cluster, which is about to be replaced, or holds the snapshot's outdated data. */
function checkWhileRestoring(
  context: Context,
  stored: LedgerRecord,
  described: ClusterLedgerInputs,
  pending: Pending,
  status: Required<Pick<RestoreStatus, "restores" | "current">>,
): Verdict<LedgerRecord> {
  const access = accessTo(stored, described, pending);
  const { stage, restoring } = status.current;
  Object.assign(context.memory.of(access), {
    survey: Promise.resolve(undefined),
    restoring: { id: restoring.id, stage },
  });
  // A cluster that has a snapshot was bootstrapped, even if no run has reached its API.
  const old = { ...stored, founded: true };
  const { inputs: news, problems: ofPlaces } = placeNodes(old, described, undefined);
  announce(context, stored.access, { ...news, access });
  const wanted = { ...knownOutline(old, news, pending), restore: restoring.id };
  const ofRestore = [
    ...restoreRefusals(old, wanted, stage === "due"),
    ...(stored.restoring?.id === restoring.id ? resumeRefusals(old, wanted) : []),
    ...(old.standby && !news.standby ? [KEEPS_STANDBY] : []),
  ];
  const problems = ofRestore.length > 0 ? ofRestore : refusalsOf(old, wanted);
  return {
    record: withRestore(nextRecord(old, news, undefined), old, status, news),
    problems: [...problems, ...ofPlaces, ...keyRefusals(old, news, pending)],
  };
}

export async function checkClusterLedger(
  context: Context,
  stored: LedgerRecord | undefined,
  described: ClusterLedgerInputs,
  pending: Pending = {},
): Promise<Verdict<LedgerRecord>> {
  const access = stored ? accessTo(stored, described, pending) : described.access;
  let status: RestoreStatus = { restores: [] };
  try {
    if (stored) status = await restoreStatus(context, access, stored, described);
  } catch (error) {
    const problem = { path: ["restore", "snapshot"], message: `${messageOf(error)} Nothing was changed.` };
    return { record: nextRecord(stored, described, undefined), problems: [problem] };
  }
  const { restores, current, due } = status;
  if (due) {
    context.memory.of(access).dueRestore = due;
    context.log(due.notice);
  }
  context.memory.of(access).hasRestores = restores.length > 0 || current !== undefined;
  if (stored && current) return checkWhileRestoring(context, stored, described, pending, { restores, current });
  const survey = stored || !pending.access ? await lookAtCluster(context, access, described) : undefined;
  const old = stored && withSavedOutline(withoutCancelled(stored, status), described, survey);
  const { inputs: news, problems: ofPlaces } = placeNodes(old, described, survey);
  const record = withRestore(nextRecord(old, news, survey), old, status, news);
  announce(context, stored?.access ?? access, { ...news, access });
  if (!record.founded) beginFounding(context.memory, access, record);
  if (old === undefined)
    return { record, problems: survey ? [FORGETFUL] : described.restore === undefined ? [] : [NOTHING_TO_RESTORE] };
  // Once a restore is over, `restore` no longer exempts any change from the checks.
  const wanted = { ...knownOutline(old, news, pending), restore: undefined };
  const problems = [...refusals(old, wanted, survey), ...nodeRefusals(old, wanted, survey)];
  return {
    record,
    problems: [...problems, ...ofPlaces, ...standbyRefusals(old, news, survey), ...keyRefusals(old, news, pending)],
  };
}

/** Answers the Guard's question. */
export async function judgeForCluster(context: Context, stored: LedgerRecord, wanted: Outline): Promise<Problem[]> {
  const mayRestore = wanted.restore !== undefined && !stored.restores?.includes(wanted.restore);
  if (mayRestore) return refusalsOf(withoutMoved(stored), wanted);
  const survey = await glance(context, stored.access, (api) => surveyFor(api, wanted)).catch(() => undefined);
  return refusals(withoutMoved(withSavedOutline(stored, wanted, survey)), { ...wanted, restore: undefined }, survey);
}

const troubleWith = (context: Context, record: LedgerRecord) =>
  glance(context, record.access, (api) => surveyFor(api, record)).then(
    () => `${record.access.server} did not answer when this run began.`,
    messageOf,
  );

/**
 * A check passes a cluster that does not answer, so that a preview works from anywhere. But before machines or versions
 * change, it must answer. Any other edit goes ahead, since it may be the one that opens the way to the API.
 */
export async function updateClusterLedger(context: Context, old: LedgerRecord, news: LedgerRecord): Promise<void> {
  if (!news.founded) return;
  const { restoring } = context.memory.of(news.access);
  if (restoring?.stage === "due" && news.restoring) return beginRestore(context, news, news.restoring);
  const api = apiOf(context, news.access);
  const checked = await context.memory.of(news.access).survey;
  if (checked === undefined) {
    const versions = Object.keys(old.fixed).filter((path) => isStatefulVersion(path) && path in news.fixed);
    const changesVersion = differ(old.fixed, news.fixed, versions) || changesPoolVersions(old, news);
    const changesStandby = differ(old, news, ["standby"]);
    if (!differ(old, news, ["kubernetesVersion", "nodes"]) && !changesVersion && !changesStandby) return;
    throw new Error(
      `No machine or version is changed, because the cluster could not be checked. ${await troubleWith(context, news)} Run \`pulumi up\` again once it answers. If a part of this edit is needed to reach the API, apply only that part first.`,
    );
  }
  await prepareNodes(api, old, news, checked);
  await persist(api, "the API server", () => saveOutline(api, news));
}
