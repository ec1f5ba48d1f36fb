// Which nodes have joined and which are out of service when a run begins. The order of the rollout follows from that.
import { hasJoined, isBehind, whyNotReady } from "../kube/nodes";
import { isHeld, isTakenAway } from "../kube/preemption";
import type { Outline } from "../plan/changes";
import type { Standing } from "../plan/turns";
import { isEvicted } from "./evicted";
import { isSettled } from "./node-record";
import { canMendFirst } from "./skew";
import type { Survey } from "./survey";

/** The nodes that earlier runs left out of service, then the masters that are down or have left, and those that missed changes. */
function mendingIn(survey: Survey, nodes: Outline["nodes"]): string[] {
  const names = Object.keys(nodes);
  const isUnfinished = (name: string) => {
    const record = survey.records.get(name);
    return record !== undefined && !isSettled(record) && survey.nodes.has(name);
  };
  const isDown = (name: string) =>
    nodes[name]?.isMaster === true &&
    (survey.nodes.has(name) || survey.records.has(name)) &&
    whyNotReady(survey.nodes.get(name), { withoutAddons: true }) !== undefined;
  const isBack = (name: string) => {
    const live = survey.nodes.get(name);
    return live !== undefined && isHeld(live) && !isTakenAway(live);
  };
  const holders = names.filter((name) => survey.holders.has(name));
  return [...new Set([...holders, ...names.filter(isDown), ...names.filter(isUnfinished), ...names.filter(isBack)])];
}

/** Without a survey, the nodes of the last outline of a `founded` cluster are taken to have joined. */
export function standingOf(
  founded: (Outline & Partial<Standing>) | undefined,
  news: Outline,
  survey: Survey | undefined,
): Standing {
  const entries = Object.entries(news.nodes);
  if (survey === undefined) {
    const roster = Object.keys(news.nodes).filter((name) => founded?.nodes[name] !== undefined);
    return { roster, mending: [], upgrading: false };
  }
  // An evicted node may have lost its Node. Its setup must not run again, since there is no machine to run it.
  const joined = entries.filter(([name, { isMaster }]) => {
    const live = survey.nodes.get(name);
    // A restore forgets the agents that joined after its snapshot.
    const isForgotten = !isMaster && !survey.records.has(name) && founded?.roster?.includes(name) === true;
    return isForgotten || hasJoined(live, isMaster) || isEvicted(live, survey.records.get(name));
  });
  const mending = mendingIn(survey, news.nodes);
  return {
    roster: joined.map(([name]) => name),
    mending,
    upgrading:
      !canMendFirst(survey, news, mending) &&
      joined.some(([name, { isMaster }]) => isMaster && isBehind(survey.nodes.get(name), news.kubernetesVersion)),
  };
}
