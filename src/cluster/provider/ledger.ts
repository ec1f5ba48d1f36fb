// A Ledger's outputs decide what other resources may do, so they must be known during a preview. They are therefore worked
// out in `check`, whose result a preview passes on as the outputs. So `check` is given the program's inputs, and every
// other method the record that `check` made of them.
import type { dynamic } from "@pulumi/pulumi";
import { checkClusterLedger, type ClusterLedgerInputs } from "../../lifecycle/cluster-ledger";
import type { Context } from "../../lifecycle/context";
import { hasLedgerChanged, type LedgerRecord, recoverNodes, type Verdict } from "../../lifecycle/ledger-record";
import {
  checkPoolLedger,
  cleanUpPool,
  type PoolLedgerInputs,
  type PoolRecord,
  requireFit,
} from "../../lifecycle/pool-ledger";
import { dotted } from "../../support/problems";
import { pendingIn } from "./unknown";

/** For a resource that does not exist yet, Pulumi passes an object without the record's fields. */
const storedIn = <Stored extends LedgerRecord>(olds: Partial<Stored>) => olds.boots && (olds as Stored);

const asCheckResult = <Stored extends LedgerRecord>({
  record,
  problems,
}: Verdict<Stored>): dynamic.CheckResult<Stored> => ({
  inputs: record,
  failures: problems.map(({ path, message }) => ({ property: "", reason: `${dotted(path)}: ${message}` })),
});

const diff = (_id: string, olds: LedgerRecord, news: LedgerRecord) =>
  Promise.resolve({ changes: hasLedgerChanged(olds, news) });

export const ledgerProvider = (context: Context): dynamic.ResourceProvider<LedgerRecord, LedgerRecord> => ({
  async check(olds, given) {
    const news = given as unknown as ClusterLedgerInputs;
    return asCheckResult(await checkClusterLedger(context, storedIn(olds), news, pendingIn(news)));
  },
  diff,
  create: (inputs) => Promise.resolve({ id: "ledger", outs: inputs }),
  async update(_id, olds, news) {
    await recoverNodes(context, olds, news);
    return { outs: news };
  },
});

export const poolLedgerProvider = (context: Context): dynamic.ResourceProvider<PoolRecord, PoolRecord> => ({
  async check(olds, given) {
    const news = given as unknown as PoolLedgerInputs;
    return asCheckResult(await checkPoolLedger(context, storedIn(olds), news, pendingIn(news)));
  },
  diff,
  async create(inputs) {
    await requireFit(context, undefined, inputs);
    return { id: "ledger", outs: inputs };
  },
  async update(_id, olds, news) {
    await requireFit(context, olds, news);
    await recoverNodes(context, olds, news);
    return { outs: news };
  },
  delete: (_id, olds) => cleanUpPool(context, olds),
});
