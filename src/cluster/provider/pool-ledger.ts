// A node pool's memory. Its cluster exists already, and is another component's or not this package's at all.
import type { dynamic } from "@pulumi/pulumi";
import { refusalsOf } from "../../plan/changes";
import { asInNodePool } from "../../description/node-pool/paths";
import { InvalidInputError, type Problem } from "../../support/problems";
import { messageOf } from "../../support/text";
import { type Access, Api, hasStatus, waitFor } from "../../kube/api";
import {
  announce,
  asFailures,
  knownOutline,
  ledgerChanges,
  type LedgerInputs,
  type LedgerRecord,
  PROBE_SECONDS,
  record,
  takenNames,
} from "../../lifecycle/ledger-record";
import { releaseLeases } from "../../kube/leases";
import { type KubeNode, NODES, versionOf } from "../../kube/nodes";
import { type Assumptions, type Host, misfits, readHost } from "../../lifecycle/pool-fit";
import { hostRunOf, runOf } from "../../lifecycle/run";
import { forgetSetup } from "../../lifecycle/setup-secret";
import { isKnown } from "./unknown";

export interface PoolLedgerInputs extends LedgerInputs {
  readonly assumptions: Assumptions;
}

interface PoolRecord extends LedgerRecord {
  readonly assumptions: Assumptions;
}

/** What asking again would not mend. */
function explainAnswer(error: unknown): string | undefined {
  if (hasStatus(error, 404))
    return "The cluster has no kubeadm-config ConfigMap. Nodes can join only a cluster that kubeadm built.";
  if (!hasStatus(error, 401) && !hasStatus(error, 403)) return undefined;
  return `${messageOf(error).replace(/\.?$/, ".")} Give a kubeconfig of the cluster's administrator.`;
}

async function lookAtHost(access: Access): Promise<Host> {
  const host = await readHost(new Api(access, PROBE_SECONDS));
  // In a preview, a cluster of the same program has not had its upgrade yet.
  const planned = hostRunOf(access).current?.kubernetesVersion;
  return planned === undefined ? host : { ...host, version: planned, oldestMaster: planned };
}

function refusals(old: PoolRecord | undefined, news: PoolRecord, host: Host | undefined): Problem[] {
  const wanted = old ? knownOutline(old, news) : news;
  const running = Object.keys(old?.nodes ?? {})
    .flatMap((name) => host?.nodes.get(name) ?? [])
    .map(versionOf)
    .filter(Boolean);
  const changed = Object.entries(old?.fixed ?? {}).filter(([path, value]) => (wanted.fixed[path] ?? value) !== value);
  return [
    ...changed.map(([path, value]) => ({
      path: path.split("."),
      message: `A pool keeps this for life. Restore ${value}, or add another pool and then remove this one.`,
    })),
    ...(old ? refusalsOf({ ...old, fixed: {} }, wanted, host && running) : []),
    ...takenNames(old, wanted, host),
    ...(host ? misfits(old, wanted, news.assumptions, host) : []),
  ].map(asInNodePool);
}

async function check(olds: Partial<PoolRecord>, news: PoolLedgerInputs): Promise<dynamic.CheckResult<PoolRecord>> {
  const old = olds.boots && (olds as PoolRecord);
  const access = isKnown(news.access) ? news.access : old?.access;
  const faults: (string | undefined)[] = [];
  if (old && access?.caCertificate !== old.access.caCertificate) {
    faults.push(
      "This leads to a cluster with another certificate authority, and nodes cannot move. Add another pool there.",
    );
  }
  const host = access && (await lookAtHost(access).catch((error: unknown) => void faults.push(explainAnswer(error))));
  const inputs = { ...record(old, news, host), founded: true, foundingRun: "", assumptions: news.assumptions };
  announce(old?.access ?? news.access, news);
  const message = faults.find(Boolean);
  const problems = message === undefined ? refusals(old, inputs, host) : [{ path: ["cluster", "kubeconfig"], message }];
  return { inputs, failures: asFailures(problems) };
}

/** `check` lets a cluster pass that does not answer, for a preview's sake. No machine is built for one. */
async function requireFit(old: PoolRecord | undefined, news: PoolRecord): Promise<void> {
  const advice = "The machine that runs Pulumi must be able to reach the server of cluster.kubeconfig.";
  const host = await waitFor({ what: "the API server", seconds: 30, advice }, () => lookAtHost(news.access));
  const problems = refusals(old, news, host);
  if (problems.length > 0) throw new InvalidInputError(problems);
}

/** A node whose replacement or join failed has left its Leases and its setup in a cluster that lives on. */
async function cleanUp({ access: stored, nodes, leaving }: PoolRecord): Promise<void> {
  const api = new Api(runOf(stored).access ?? stored, PROBE_SECONDS);
  const present = new Set((await api.list<KubeNode>(NODES)).map(({ metadata }) => metadata.name));
  for (const name of [...Object.keys(nodes), ...leaving].filter((node) => !present.has(node))) {
    await releaseLeases(api, name);
    await forgetSetup(api, name);
  }
}

export const poolLedger: dynamic.ResourceProvider<PoolRecord, PoolRecord> = {
  check: (olds, news) => check(olds, news as unknown as PoolLedgerInputs),
  diff: ledgerChanges.diff,
  create: (inputs) => requireFit(undefined, inputs).then(() => ({ id: "ledger", outs: inputs })),
  async update(id, olds, news) {
    await requireFit(olds, news);
    await ledgerChanges.update(id, olds, news);
    return { outs: news };
  },
  // The cluster may be gone.
  delete: (_id, olds) => cleanUp(olds).catch(() => undefined),
};
