// A Ledger's outputs decide what other resources may do, so they must be known during a preview. They are therefore worked
// out in `check`, whose result a preview passes on as the outputs. So `check` is given the program's inputs, and every
// other method the record that `check` made of them.
import type { dynamic } from "@pulumi/pulumi";
import {
  checkClusterLedger,
  type ClusterLedgerInputs,
  judgeForCluster,
  updateClusterLedger,
} from "../../lifecycle/cluster-ledger";
import type { Context } from "../../lifecycle/context";
import { REFUSED_EARLY } from "../../lifecycle/guard";
import { IRREPLACEABLE } from "../../lifecycle/leave";
import { hasLedgerChanged, type LedgerRecord, type Verdict } from "../../lifecycle/ledger-record";
import {
  checkPoolLedger,
  cleanUpPool,
  judgeForPool,
  type PoolLedgerInputs,
  type PoolRecord,
  updatePoolLedger,
} from "../../lifecycle/pool-ledger";
import type { Outline } from "../../plan/changes";
import { dotted, type Problem } from "../../support/problems";
import { advised } from "./failures";
import { onRow } from "./rows";
import { isKnown, isUnknown, pendingIn } from "./unknown";

/** For a resource that does not exist yet, Pulumi passes an object without the record's fields. */
const storedIn = <Stored extends LedgerRecord>(olds: Partial<Stored>) => olds.boots && (olds as Stored);

const lineOf = ({ path, message }: Problem) => `${dotted(path)}: ${message}`;

const asCheckResult = <Stored extends LedgerRecord>({
  record,
  problems,
}: Verdict<Stored>): dynamic.CheckResult<Stored> => ({
  inputs: record,
  failures: problems.map((problem) => ({ property: "", reason: lineOf(problem) })),
});

/**
 * Before Pulumi deletes a resource in order to replace it, it calls `diff` on those that depend on it, with the inputs
 * that come from it unknown. That is before their `check`, and before any step. An error stops the run there.
 */
function differOf<Stored extends LedgerRecord>(
  context: Context,
  irreplaceable: readonly (keyof Stored)[],
  judge: (context: Context, stored: Stored, wanted: Outline) => Promise<Problem[]>,
) {
  async function diff(olds: Stored, news: Stored): Promise<dynamic.DiffResult> {
    const { memory } = context;
    if (memory.of(olds.access).current !== undefined) return { changes: hasLedgerChanged(olds, news) };
    const isUndermined = irreplaceable.some((input) => isUnknown(news[input]));
    // A refresh and a targeted destroy also call this, and must get no error. An update can call it before the Run is
    // read too, when it replaces a resource of the user's. In those cases the Members' deletes refuse instead.
    if (memory.program === undefined) {
      memory.of(olds.access).isUndermined ||= isUndermined;
      return { changes: false };
    }
    if (isUndermined) throw new Error(IRREPLACEABLE);
    const question = isUnknown(news.guard) ? memory.questions.get(olds.guard ?? "") : undefined;
    // The stored inputs are newer than the outputs, which change only in an update.
    const problems = question ? await judge(context, { ...news, guard: olds.guard }, question) : [];
    if (problems.length > 0) throw new Error([...problems.map(lineOf), REFUSED_EARLY].join("\n"));
    return { changes: false };
  }
  return (_id: string, olds: Stored, news: Stored) => advised(diff(olds, news));
}

const withKnownStore = (news: ClusterLedgerInputs): ClusterLedgerInputs =>
  news.restoreFrom === undefined || isKnown(news.restoreFrom.store)
    ? news
    : { ...news, restoreFrom: { ...news.restoreFrom, store: undefined } };

export const ledgerProvider = (context: Context): dynamic.ResourceProvider<LedgerRecord, LedgerRecord> => ({
  async check(olds, given) {
    const news = withKnownStore(given as unknown as ClusterLedgerInputs);
    return asCheckResult(await checkClusterLedger(context, storedIn(olds), news, pendingIn(news)));
  },
  diff: differOf(context, ["fixed", "access"], judgeForCluster),
  create: (inputs) => Promise.resolve({ id: "ledger", outs: inputs }),
  update: (_id, olds, news) =>
    advised(updateClusterLedger(onRow(context, news.access, "Ledger"), olds, news)).then(() => ({ outs: news })),
});

export const poolLedgerProvider = (context: Context): dynamic.ResourceProvider<PoolRecord, PoolRecord> => ({
  async check(olds, given) {
    const news = given as unknown as PoolLedgerInputs;
    return asCheckResult(await checkPoolLedger(context, storedIn(olds), news, pendingIn(news)));
  },
  diff: differOf(context, ["fixed"], judgeForPool),
  create: (news) =>
    advised(updatePoolLedger(onRow(context, news.access, "Ledger"), undefined, news)).then(() => ({
      id: "ledger",
      outs: news,
    })),
  update: (_id, olds, news) =>
    advised(updatePoolLedger(onRow(context, news.access, "Ledger"), olds, news)).then(() => ({ outs: news })),
  delete: (_id, olds) => cleanUpPool(context, olds),
});
