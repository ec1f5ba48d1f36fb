// The Ledger of a node pool. Its cluster exists already, and is another component's or not this package's at all.
import { asInNodePool } from "../description/node-pool/paths";
import { type Access, type Api, hasStatus } from "../kube/api";
import { releaseLeases } from "../kube/leases";
import { persist, waitFor } from "../kube/wait";
import { differ } from "../support/differ";
import type { Outline } from "../plan/changes";
import { isPoolVersion } from "../plan/pool-upgrades";
import { InvalidInputError, type Problem } from "../support/problems";
import { messageOf } from "../support/text";
import { apiOf, type Context, probeOf } from "./context";
import { nodeRefusals, outlineRefusals, prepareNodes } from "./ledger-checks";
import {
  announce,
  knownOutline,
  type LedgerInputs,
  type LedgerRecord,
  nextRecord,
  type Pending,
  ownNames,
  type Verdict,
} from "./ledger-record";
import { removeLeftovers } from "./leftovers";
import { placeNodes, withoutMoved } from "./places";
import { type Assumptions, type Host, misfits, readHost } from "./pool-fit";
import { forgetSetup } from "./setup-secret";
import { glance, readSurvey, type Survey } from "./survey";

export interface PoolLedgerInputs extends LedgerInputs {
  readonly assumptions: Assumptions;
}

export interface PoolRecord extends LedgerRecord {
  readonly assumptions: Assumptions;
}

/** Explains an answer that would be the same on a retry. Gives undefined for any other error. */
function explainAnswer(error: unknown): string | undefined {
  if (hasStatus(error, 404))
    return "The cluster has no kubeadm-config ConfigMap. Nodes can join only a cluster that kubeadm built.";
  if (!hasStatus(error, 401) && !hasStatus(error, 403)) return undefined;
  return `${messageOf(error).replace(/\.?$/, ".")} Give a kubeconfig of the cluster's administrator. If its stack has raised access.kubeconfigRevision, take that stack's new kubeconfig output.`;
}

async function lookAtHost({ memory }: Context, access: Access, api: Api): Promise<Host> {
  const host = await readHost(api);
  // In a preview, a cluster of the same program has not had its upgrade or its add-ons yet.
  const planned = memory.ofHost(access).current;
  if (planned === undefined) return host;
  const { kubernetesVersion: version, standby } = planned;
  return { ...host, version, oldestMaster: version, standby };
}

function changeRefusals(old: PoolRecord, wanted: Outline, survey: Survey | undefined): Problem[] {
  const fixed = Object.entries(old.fixed);
  const changed = fixed.filter(([path, value]) => !isPoolVersion(path) && (wanted.fixed[path] ?? value) !== value);
  const versions = Object.fromEntries(fixed.filter(([path]) => isPoolVersion(path)));
  return [
    ...changed.map(([path, value]) => ({
      path: path.split("."),
      message: `This cannot change once the pool exists. Restore ${value}, or add another pool and then remove this one.`,
    })),
    ...outlineRefusals({ ...old, fixed: versions }, wanted, survey),
  ];
}

function refusals(
  { platforms }: Context,
  old: PoolRecord | undefined,
  news: PoolRecord,
  host: Host | undefined,
  pending: Pending = {},
): Problem[] {
  const wanted = old ? knownOutline(old, news, pending) : news;
  return [
    ...(old ? changeRefusals(old, wanted, host) : []),
    ...nodeRefusals(old, wanted, host),
    ...(host ? misfits(platforms, old, { ...wanted, standby: news.standby }, news.assumptions, host) : []),
  ].map(asInNodePool);
}

/** Answers the Guard's question. */
export async function judgeForPool(context: Context, stored: PoolRecord, wanted: Outline): Promise<Problem[]> {
  const survey = await glance(context, stored.access, readSurvey).catch(() => undefined);
  return changeRefusals(withoutMoved(stored), wanted, survey).map(asInNodePool);
}

/** A cluster that does not answer passes, so that a preview works from anywhere. */
export async function checkPoolLedger(
  context: Context,
  old: PoolRecord | undefined,
  described: PoolLedgerInputs,
  pending: Pending = {},
): Promise<Verdict<PoolRecord>> {
  const access = pending.access ? old?.access : described.access;
  const faults: (string | undefined)[] = [];
  if (old && access?.caCertificate !== old.access.caCertificate) {
    faults.push(
      "This leads to a cluster with another certificate authority, and nodes cannot move. Add another pool there.",
    );
  }
  const host =
    access &&
    (await glance(context, access, (api) => lookAtHost(context, access, api)).catch(
      (error: unknown) => void faults.push(explainAnswer(error)),
    ));
  if (access) context.memory.of(access).survey = Promise.resolve(host);
  const { inputs: news, problems } = placeNodes(old, described, host);
  const record = { ...nextRecord(old, news, host), founded: true, foundingRun: "", assumptions: news.assumptions };
  announce(context, old?.access ?? news.access, { ...news, access: access ?? news.access });
  const message = faults.find(Boolean);
  if (message !== undefined) return { record, problems: [{ path: ["cluster", "kubeconfig"], message }] };
  return { record, problems: [...refusals(context, old, record, host, pending), ...problems.map(asInNodePool)] };
}

/** Checks again before any machine is built, and this time the cluster must answer. */
export async function updatePoolLedger(context: Context, old: PoolRecord | undefined, news: PoolRecord): Promise<void> {
  const advice = "The machine that runs Pulumi must be able to reach the server of cluster.kubeconfig.";
  const host = await waitFor(context, { what: "the API server", seconds: 30, advice }, () =>
    lookAtHost(context, news.access, probeOf(context, news.access)),
  );
  const wasGuessed = (await context.memory.of(news.access).survey) === undefined;
  if (wasGuessed && old && news.successors && differ(old, news, ["nodes"]))
    throw new Error("No node is replaced, because the API did not answer when this run began. Run `pulumi up` again.");
  const problems = refusals(context, old, news, host);
  if (problems.length > 0) throw new InvalidInputError(problems);
  if (old) await prepareNodes(apiOf(context, news.access), old, news, host);
}

async function tidyUp(context: Context, record: PoolRecord): Promise<void> {
  const api = probeOf(context, context.memory.of(record.access).access ?? record.access);
  const survey = await readSurvey(api);
  const gone = ownNames(record).filter((name) => !survey.nodes.has(name));
  await removeLeftovers(api, survey, gone);
  for (const name of gone) {
    if (survey.holders.has(name)) await releaseLeases(api, name);
    await persist(api, `the setup of ${name} to be deleted`, () => forgetSetup(api, name));
  }
}

/** Deletes the Leases and setup that a failed join or replacement left. An error is ignored: the cluster may be gone. */
export const cleanUpPool = (context: Context, record: PoolRecord): Promise<void> =>
  tidyUp(context, record).catch(() => undefined);
