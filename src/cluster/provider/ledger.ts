// A cluster's memory: whether it has been founded, and as what.
import type { dynamic } from "@pulumi/pulumi";
import { refusalsOf } from "../../plan/changes";
import type { Problem } from "../../support/problems";
import { type Access, Api } from "../../kube/api";
import { beginFounding } from "../../lifecycle/founding";
import { isFounded } from "./gate";
import {
  announce,
  asFailures,
  knownOutline,
  ledgerChanges,
  type LedgerInputs,
  type LedgerRecord,
  type Live,
  PROBE_SECONDS,
  readLive,
  record,
  takenNames,
} from "../../lifecycle/ledger-record";
import { versionOf } from "../../kube/nodes";
import { differ, isKnown } from "./unknown";

export interface ClusterLedgerInputs extends LedgerInputs {
  /** Apart from `access`, all of which is unknown in a preview when any of it is. */
  readonly caCertificate: string;
}

/** Undefined when the API does not answer, or `kubeadm init` has not finished. */
function lookAtCluster(access: Access): Promise<Live | undefined> {
  const api = new Api(access, PROBE_SECONDS);
  return isFounded(api)
    .then((founded) => (founded ? readLive(api) : undefined))
    .catch(() => undefined);
}

function refusals(old: LedgerRecord, news: ClusterLedgerInputs, live: Live | undefined): Problem[] {
  const ownNodes = Object.keys(old.nodes).flatMap((name) => live?.nodes.get(name) ?? []);
  // A master that never joined holds no data, and its settings may still be corrected.
  const nodes = Object.fromEntries(
    Object.entries(old.nodes).filter(([name, { isMaster }]) => !isMaster || !live || live.nodes.has(name)),
  );
  const running = live && [live.version, ...ownNodes.map(versionOf).filter(Boolean)];
  const found = [...refusalsOf({ ...old, nodes }, knownOutline(old, news), running), ...takenNames(old, news, live)];
  if (news.caCertificate === old.access.caCertificate) return found;
  return [
    ...found,
    { path: ["ca"], message: "A new certificate authority would cut every node off. Keep the present one." },
  ];
}

/** Undoes what runs recorded that could not see the founded cluster. They have rebuilt no machine that had joined. */
function corrected(old: LedgerRecord, news: ClusterLedgerInputs, live: Live | undefined): LedgerRecord {
  if (old.founded || live?.founding === undefined) return old;
  const { boots, ...outline } = live.founding;
  // Without a `boot`, those runs did repeat the node's setup.
  const kept = Object.entries(boots).filter(([name]) => news.nodes[name]?.boot !== undefined);
  const leaving = [...old.leaving, ...Object.keys(old.nodes)];
  return { ...old, ...outline, leaving, boots: { ...old.boots, ...Object.fromEntries(kept) } };
}

async function check(
  olds: Partial<LedgerRecord>,
  news: ClusterLedgerInputs,
): Promise<dynamic.CheckResult<LedgerRecord>> {
  const stored = olds.boots && (olds as LedgerRecord);
  // The old certificate may have expired, and the new one is unknown in the preview that renews it.
  const access =
    stored && isKnown(news.access) && !differ(stored.access, news.access, ["server", "caCertificate"])
      ? news.access
      : stored?.access;
  const live = access && (await lookAtCluster(access));
  const old = stored && corrected(stored, news, live);
  const inputs = record(old, news, live);
  announce(access ?? news.access, news);
  if (!inputs.founded) beginFounding(access ?? news.access, inputs);
  return { inputs, failures: asFailures(old && inputs.founded ? refusals(old, news, live) : []) };
}

export const ledger: dynamic.ResourceProvider<LedgerRecord, LedgerRecord> = {
  ...ledgerChanges,
  check: (olds, news) => check(olds, news as unknown as ClusterLedgerInputs),
  create: (inputs) => Promise.resolve({ id: "ledger", outs: inputs }),
};
