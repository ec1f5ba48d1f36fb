// What the Ledgers of a cluster and of a node pool both check and do before any machine is touched.
import type { Api } from "../kube/api";
import { drain } from "../kube/drain";
import { releaseLeases } from "../kube/leases";
import { versionOf } from "../kube/nodes";
import { type Outline, refusalsOf } from "../plan/changes";
import { otherNameOf } from "../plan/names";
import { heldPools, leftBehind, poolVersionKey } from "../plan/pool-upgrades";
import { lagsTooFar } from "../plan/pool-versions";
import type { Problem } from "../support/problems";
import { compareVersions } from "../support/versions";
import { rouse } from "./claims";
import { groupPathIn, isUntracked, type LedgerRecord, ownNames } from "./ledger-record";
import { removeLeftovers } from "./leftovers";
import { writeRecord } from "./node-record";
import type { Places } from "./places";
import { removeStray, straysIn } from "./restore-tidy";
import { awaitScaleDown } from "./standby-service";
import { type Survey, versionsOf } from "./survey";

/** With those that a targeted update has built without telling the Ledger. */
export function builtNames(old: LedgerRecord | undefined, { records }: Survey): Set<string> {
  const recorded = [...records].filter(([, { owner }]) => owner !== undefined && owner === old?.owner);
  return new Set([...ownNames(old), ...recorded.map(([name]) => name)]);
}

/** Refuses the name of somebody else's Node, which a Member could mistake for its machine's predecessor, and delete. */
function takenNames(old: LedgerRecord | undefined, news: Outline, survey: Survey): Problem[] {
  const own = builtNames(old, survey);
  const taken = Object.entries(news.nodes).find(([name]) => survey.nodes.has(name) && !own.has(name));
  if (taken === undefined) return [];
  const [name, node] = taken;
  const message = `The cluster already has a node named ${name}, which this component did not build. Set another namePrefix.`;
  return [{ path: [...groupPathIn(node), "namePrefix"], message }];
}

/** The nodes whose machines are about to be deleted. */
const doomedNames = (old: LedgerRecord, news: Outline, survey: Survey) =>
  [...builtNames(old, survey)].filter(
    (name) => (survey.records.get(name)?.generation ?? old.nodes[name]?.generation) !== news.nodes[name]?.generation,
  );

/** Without a Member, nothing would drain such a node or take it out of etcd. */
function untrackedNodes(old: LedgerRecord, news: Outline, survey: Survey): Problem[] {
  const name = doomedNames(old, news, survey).find((doomed) => isUntracked(survey, doomed));
  if (name === undefined) return [];
  const node = old.nodes[name] ?? news.nodes[name];
  const message = `A run was cut short while ${name} joined, so it could not be drained. Run \`pulumi up\` with that run's description first.`;
  return [{ path: node ? groupPathIn(node) : ["pools"], message }];
}

export const nodeRefusals = (old: LedgerRecord | undefined, news: Outline, survey: Survey | undefined): Problem[] =>
  survey ? [...takenNames(old, news, survey), ...(old ? untrackedNodes(old, news, survey) : [])] : [];

/** `kubeadm upgrade` would refuse, after its master had been drained. It counts the nodes of every stack. */
function outrunNodes({ nodes, version }: Survey, { kubernetesVersion: wanted }: Outline): Problem[] {
  const node = [...nodes.values()].find((one) => versionOf(one) && lagsTooFar(versionOf(one), wanted));
  if (node === undefined || compareVersions(wanted, version) <= 0) return [];
  return [leftBehind(node.metadata.name, versionOf(node), wanted)];
}

/** `refusalsOf`, by the versions that really run. `survey` is absent when the cluster did not answer. */
export function outlineRefusals(old: Outline & Places, news: Outline, survey: Survey | undefined): Problem[] {
  if (survey === undefined) return refusalsOf(old, news);
  const versionsIn = (nodes: Outline["nodes"], isWanted: (pool: string) => boolean) =>
    versionsOf(
      survey,
      Object.entries(nodes).flatMap(([name, { pool }]) => (isWanted(pool) ? name : [])),
    );
  const held = heldPools(old, news);
  // A targeted update may have built a node that only the new outline lists.
  const listed = Object.entries({ ...old.nodes, ...news.nodes });
  // A revert removes a successor, so its predecessor's version is the one that counts.
  const isOnTrial = (name: string) => old.successors?.includes(name) === true && survey.nodes.has(otherNameOf(name));
  const all = Object.fromEntries(listed.map(([name, node]) => [isOnTrial(name) ? otherNameOf(name) : name, node]));
  const ofPools = held.map((pool) => [poolVersionKey(pool), versionsIn(all, (other) => other === pool)] as const);
  const isCluster = Object.values(news.nodes).some(({ isMaster }) => isMaster);
  const running = [...(isCluster ? [survey.version] : []), ...versionsIn(old.nodes, (pool) => !held.includes(pool))];
  const found = refusalsOf(old, news, running, { ...survey.stateful, ...Object.fromEntries(ofPools) });
  return found.length === 0 && isCluster ? outrunNodes(survey, news) : found;
}

/**
 * Wakes the pools that no longer autoscale, all at once and before the service can lose its rights or be deleted.
 * Their nodes stay claimed until their Members have run.
 */
async function wakeForGood(api: Api, old: LedgerRecord, news: LedgerRecord, survey: Survey): Promise<void> {
  const doomed = doomedNames(old, news, survey);
  const names = Object.entries(news.nodes).flatMap(([name, { pool }]) =>
    survey.records.get(name)?.standby?.minCount === undefined || news.standby?.autoscaled.includes(pool) ? [] : name,
  );
  const wake = (name: string) => rouse(api, name, news.pace.readySeconds, "start its VM yourself");
  const outcomes = await Promise.allSettled(names.filter((name) => !doomed.includes(name)).map(wake));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  if (names.length > 0) await awaitScaleDown(api, news.pace.drainSeconds + news.pace.readySeconds);
}

/** Cleans up after nodes that no Member's step will handle, and wakes the pools that no longer autoscale. */
export async function prepareNodes(api: Api, old: LedgerRecord, news: LedgerRecord, survey: Survey): Promise<void> {
  const dropped = ownNames(old).filter((name) => !(name in news.nodes));
  await removeLeftovers(api, survey, [...new Set([...dropped, ...doomedNames(old, news, survey)])]);
  for (const name of straysIn(survey, news.owner, { ...old.nodes, ...news.nodes })) await removeStray(api, name);
  // Pulumi deletes these last, so their Leases would hold up every other node for ever.
  for (const name of dropped) if (survey.holders.has(name)) await releaseLeases(api, name);
  // A node that never joined has no Member to clear its record, and the next node with its address would get no certificate.
  for (const name of dropped.filter((it) => !survey.nodes.has(it))) {
    const record = survey.records.get(name);
    if (record?.certificateNames) await writeRecord(api, name, { ...record, certificateNames: undefined });
  }
  // A machine that has left registers again if it restarts.
  const isBack = (name: string) => survey.records.get(name)?.departure === "left" && survey.nodes.has(name);
  for (const name of ownNames(old).filter(isBack)) await drain(api, name, news.pace.drainSeconds, { detach: true });
  await wakeForGood(api, old, news, survey);
}
