// The Ledger of a cluster: whether it has been founded, as what, and which changes it refuses.
import type { Access } from "../kube/api";
import { refusalsOf } from "../plan/changes";
import { differ } from "../support/differ";
import type { Problem } from "../support/problems";
import { type Context, probeOf } from "./context";
import { beginFounding, isFounded } from "./founding";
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
import { type Live, readLive, versionsOf } from "./live";

export interface ClusterLedgerInputs extends LedgerInputs {
  /** Repeats that of `access`, all of which is pending in a preview when any part is. */
  readonly caCertificate: string;
}

/** Undefined when the API does not answer, or `kubeadm init` has not finished. */
function lookAtCluster(context: Context, access: Access): Promise<Live | undefined> {
  const api = probeOf(context, access);
  return isFounded(api)
    .then((founded) => (founded ? readLive(api) : undefined))
    .catch(() => undefined);
}

function refusals(old: LedgerRecord, news: ClusterLedgerInputs, pending: Pending, live: Live | undefined): Problem[] {
  // A master that never joined holds no data, and its settings may still be corrected.
  const nodes = Object.fromEntries(
    Object.entries(old.nodes).filter(([name, { isMaster }]) => !isMaster || !live || live.nodes.has(name)),
  );
  const running = live && [live.version, ...versionsOf(live, Object.keys(old.nodes))];
  const found = [
    ...refusalsOf({ ...old, nodes }, knownOutline(old, news, pending), running),
    ...takenNames(old, news, live),
  ];
  if (news.caCertificate === old.access.caCertificate) return found;
  return [
    ...found,
    { path: ["ca"], message: "A new certificate authority would cut every node off. Keep the present one." },
  ];
}

/**
 * A run that could not reach the cluster may have stored a description that was never applied (see founding.ts). This
 * replaces it with the outline that the first master saved. Such a run has rebuilt no machine that had joined.
 */
function withSavedOutline(old: LedgerRecord, news: ClusterLedgerInputs, live: Live | undefined): LedgerRecord {
  if (old.founded || live?.founding === undefined) return old;
  const { boots, ...outline } = live.founding;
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

export async function checkClusterLedger(
  context: Context,
  stored: LedgerRecord | undefined,
  news: ClusterLedgerInputs,
  pending: Pending = {},
): Promise<Verdict<LedgerRecord>> {
  const access = stored ? accessTo(stored, news, pending) : news.access;
  const live = stored && (await lookAtCluster(context, access));
  const old = stored && withSavedOutline(stored, news, live);
  const record = nextRecord(old, news, live);
  announce(context, access, news);
  if (!record.founded) beginFounding(context.memory, access, record);
  return { record, problems: old && record.founded ? refusals(old, news, pending, live) : [] };
}
