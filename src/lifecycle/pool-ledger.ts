// The Ledger of a node pool. Its cluster exists already, and is another component's or not this package's at all.
import { asInNodePool } from "../description/node-pool/paths";
import { type Access, hasStatus } from "../kube/api";
import { releaseLeases } from "../kube/leases";
import { type KubeNode, NODES } from "../kube/nodes";
import { waitFor } from "../kube/wait";
import { refusalsOf } from "../plan/changes";
import { InvalidInputError, type Problem } from "../support/problems";
import { messageOf } from "../support/text";
import { type Context, probeOf } from "./context";
import {
  announce,
  knownOutline,
  type LedgerInputs,
  type LedgerRecord,
  nextRecord,
  type Pending,
  takenNames,
  type Verdict,
} from "./ledger-record";
import { versionsOf } from "./live";
import { type Assumptions, type Host, misfits, readHost } from "./pool-fit";
import { forgetSetup } from "./setup-secret";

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
  return `${messageOf(error).replace(/\.?$/, ".")} Give a kubeconfig of the cluster's administrator.`;
}

async function lookAtHost(context: Context, access: Access): Promise<Host> {
  const host = await readHost(probeOf(context, access));
  // In a preview, a cluster of the same program has not had its upgrade yet.
  const planned = context.memory.ofHost(access).current?.kubernetesVersion;
  return planned === undefined ? host : { ...host, version: planned, oldestMaster: planned };
}

function refusals(
  { platforms }: Context,
  old: PoolRecord | undefined,
  news: PoolRecord,
  host: Host | undefined,
  pending: Pending = {},
): Problem[] {
  const wanted = old ? knownOutline(old, news, pending) : news;
  const changed = Object.entries(old?.fixed ?? {}).filter(([path, value]) => (wanted.fixed[path] ?? value) !== value);
  return [
    ...changed.map(([path, value]) => ({
      path: path.split("."),
      message: `A pool keeps this for life. Restore ${value}, or add another pool and then remove this one.`,
    })),
    ...(old ? refusalsOf({ ...old, fixed: {} }, wanted, host && versionsOf(host, Object.keys(old.nodes))) : []),
    ...takenNames(old, wanted, host),
    ...(host ? misfits(platforms, old, wanted, news.assumptions, host) : []),
  ].map(asInNodePool);
}

/** A cluster that does not answer passes, so that a preview works from anywhere. */
export async function checkPoolLedger(
  context: Context,
  old: PoolRecord | undefined,
  news: PoolLedgerInputs,
  pending: Pending = {},
): Promise<Verdict<PoolRecord>> {
  const access = pending.access ? old?.access : news.access;
  const faults: (string | undefined)[] = [];
  if (old && access?.caCertificate !== old.access.caCertificate) {
    faults.push(
      "This leads to a cluster with another certificate authority, and nodes cannot move. Add another pool there.",
    );
  }
  const host =
    access && (await lookAtHost(context, access).catch((error: unknown) => void faults.push(explainAnswer(error))));
  const record = { ...nextRecord(old, news, host), founded: true, foundingRun: "", assumptions: news.assumptions };
  announce(context, old?.access ?? news.access, news);
  const message = faults.find(Boolean);
  if (message !== undefined) return { record, problems: [{ path: ["cluster", "kubeconfig"], message }] };
  return { record, problems: refusals(context, old, record, host, pending) };
}

/** Checks again before any machine is built, and this time the cluster must answer. */
export async function requireFit(context: Context, old: PoolRecord | undefined, news: PoolRecord): Promise<void> {
  const advice = "The machine that runs Pulumi must be able to reach the server of cluster.kubeconfig.";
  const host = await waitFor(context, { what: "the API server", seconds: 30, advice }, () =>
    lookAtHost(context, news.access),
  );
  const problems = refusals(context, old, news, host);
  if (problems.length > 0) throw new InvalidInputError(problems);
}

async function removeLeftovers(context: Context, { access: stored, nodes, leaving }: PoolRecord): Promise<void> {
  const api = probeOf(context, context.memory.of(stored).access ?? stored);
  const present = new Set((await api.list<KubeNode>(NODES)).map(({ metadata }) => metadata.name));
  for (const name of [...Object.keys(nodes), ...leaving].filter((node) => !present.has(node))) {
    await releaseLeases(api, name);
    await forgetSetup(api, name);
  }
}

/** Deletes the Leases and setup that a failed join or replacement left. An error is ignored: the cluster may be gone. */
export const cleanUpPool = (context: Context, record: PoolRecord): Promise<void> =>
  removeLeftovers(context, record).catch(() => undefined);
