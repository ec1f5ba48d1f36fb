// The changes that a cluster's Ledger refuses, beside those that it shares with a node pool's.
import { hasJoined, isMasterNode, isSilent } from "../kube/nodes";
import { addressClashes, checkVersion, fixedChanges, MASTER_KEYS, type Outline } from "../plan/changes";
import { droppedIssuers } from "../plan/issuers";
import { statefulRefusals } from "../plan/stateful-versions";
import type { Problem } from "../support/problems";
import { compareVersions } from "../support/versions";
import { builtNames, outlineRefusals } from "./ledger-checks";
import type { LedgerInputs, LedgerRecord, Pending } from "./ledger-record";
import type { Survey } from "./survey";

const firstMasterOf = ({ nodes }: Outline) =>
  Object.keys(nodes)
    .filter((name) => nodes[name]?.isMaster)
    .sort()[0];

/**
 * For a cluster whose API no run has reached, though machines may exist. It refuses little but what could bootstrap a
 * second cluster or lose data.
 */
function unseenRefusals(old: Outline, wanted: Outline): Problem[] {
  const message = "A first master with a new name could bootstrap a second cluster. Restore its earlier name.";
  const renamed =
    firstMasterOf(old) === firstMasterOf(wanted) ? [] : [{ path: ["controlPlane", "namePrefix"], message }];
  const fixed = fixedChanges(old, wanted);
  // An earlier version may be the correction of one that does not exist.
  const isLater = compareVersions(wanted.kubernetesVersion, old.kubernetesVersion) > 0;
  const skipped = isLater ? checkVersion([old.kubernetesVersion], wanted.kubernetesVersion) : [];
  // Such a correction takes the default etcd and Calico back too. If the cluster is there, its nodes refuse it.
  const isCorrection = compareVersions(wanted.kubernetesVersion, old.kubernetesVersion) < 0;
  const losses = [
    ...(isCorrection ? [] : statefulRefusals(old.fixed, wanted.fixed)),
    ...droppedIssuers(old.fixed, wanted.fixed),
  ];
  return (
    fixed.length > 0 ? fixed : [...renamed, ...(skipped.length > 0 ? skipped : losses), ...addressClashes(old, wanted)]
  ).map((problem) => ({
    ...problem,
    message: `${problem.message} If the cluster never came up, run \`pulumi destroy\` first.`,
  }));
}

/** Refuses an upgrade while a master is dead: its replacement would have the new version, at which it cannot join. */
function deadMasterRefusals({ nodes, version }: Survey, { kubernetesVersion }: Outline): Problem[] {
  const dead = [...nodes.values()].find((node) => isMasterNode(node) && isSilent(node));
  if (dead === undefined || compareVersions(version, kubernetesVersion) >= 0) return [];
  const message = `${dead.metadata.name} does not report, and cannot be replaced in the middle of an upgrade. Start or replace it first, at ${version}.`;
  return [{ path: ["kubernetesVersion"], message }];
}

export function refusals(old: LedgerRecord, wanted: Outline, survey: Survey | undefined): Problem[] {
  if (!old.founded && survey === undefined) return unseenRefusals(old, wanted);
  // A master that never joined holds no data, and its settings may still be corrected.
  const nodes = Object.fromEntries(
    Object.entries(old.nodes).filter(([name, { isMaster }]) => !isMaster || !survey || survey.nodes.has(name)),
  );
  for (const name of old.leaving) {
    if (hasJoined(survey?.nodes.get(name), true))
      nodes[name] ??= { pool: "controlPlane", isMaster: true, generation: wanted.nodes[name]?.generation ?? "" };
  }
  const found = outlineRefusals({ ...old, nodes }, wanted, survey);
  return found.length > 0 || !survey ? found : deadMasterRefusals(survey, wanted);
}

/** Without the service, the sleeping nodes of other components could not be woken. */
export function standbyRefusals(old: LedgerRecord, news: LedgerInputs, survey: Survey | undefined): Problem[] {
  if (news.standby !== undefined || old.standby === undefined || survey === undefined) return [];
  const own = builtNames(old, survey);
  const [, user] = [...survey.records].find(([name, { standby }]) => standby && !own.has(name)) ?? [];
  if (user?.standby === undefined) return [];
  const message = `The node pool ${user.standby.pool} has autoscale or repair, which need this. Set it to true, or turn those off first.`;
  return [{ path: ["addons", "standby", "enabled"], message }];
}

export function keyRefusals(old: LedgerRecord, news: { readonly caCertificate: string }, pending: Pending): Problem[] {
  if (news.caCertificate !== old.access.caCertificate)
    return [{ path: ["ca"], message: "A new certificate authority would cut every node off. Keep the present one." }];
  // The first release's Ledger does not depend on every key, so Pulumi does not ask it before replacing one.
  if (MASTER_KEYS in old.fixed || !pending.fixed?.has(MASTER_KEYS)) return [];
  return [{ path: [MASTER_KEYS], message: "A new master would get other keys than its peers. Keep the present ones." }];
}

export const FORGETFUL: Problem = {
  path: ["name"],
  message:
    "This cluster exists, and replacing its Ledger would lose what the stack remembers of it. Run `pulumi up` without --replace.",
};

export const NOTHING_TO_RESTORE: Problem = {
  path: ["restore"],
  message:
    "This stack has no cluster yet, and a snapshot can be decrypted only with keys from the state of the stack that took it. Bring that state back with `pulumi stack import`, or remove this to build an empty cluster.",
};

export const KEEPS_STANDBY: Problem = {
  path: ["addons", "standby", "enabled"],
  message:
    "Node pools of other stacks may need the standby service, and the cluster cannot be asked. Restore first, with this set to true, and remove the service in the next update.",
};
