// etcd and Calico keep data in a form that belongs to their minor version, so they cannot take every change of version.
// The other add-ons keep none, and may go back. docs/operations.md gives the sources.
import type { ClusterSpec } from "../description";
import type { Problem } from "../support/problems";
import { compareVersions, minorNumberOf, minorOf } from "../support/versions";
import { calicoVersions, pinnedFor } from "./addon-versions";
import { defaultEtcdOf } from "./versions";

/** The dotted paths of the arguments that pin them. */
export const ETCD = "versions.etcd";
export const CALICO = "addons.calico.version";

/** The first Calico whose definitions are a Helm release of their own. Removing that release deletes every object. */
export const CALICO_WITH_DEFINITIONS = "3.32";

/** By those paths, the versions that have had a cluster's data. Masters differ in the middle of an upgrade. */
export type RunningVersions = Readonly<Record<string, readonly string[] | undefined>>;

interface Rule {
  readonly title: string;
  readonly whyNotBack: (running: string, wanted: string) => string;
  /** What to pin in order to stay. */
  readonly stay: (running: string) => string;
  readonly oneMinorAtATime?: boolean;
}

const losesDefinitions = (running: string, wanted: string) =>
  compareVersions(wanted, CALICO_WITH_DEFINITIONS) < 0 && compareVersions(running, CALICO_WITH_DEFINITIONS) >= 0;

const rules: Readonly<Record<string, Rule>> = {
  [ETCD]: {
    title: "etcd",
    whyNotBack: () => "It does not start on the data of a later minor version.",
    stay: (running) => running,
    oneMinorAtATime: true,
  },
  [CALICO]: {
    title: "Calico",
    whyNotBack: (running, wanted) =>
      losesDefinitions(running, wanted)
        ? "Going back would delete every Calico object, with the network policies and the record of pods' addresses."
        : "Its operator would install older definitions, and Calico's objects would lose the fields that those lack.",
    stay: (running) => `a release of ${minorOf(running)}`,
  },
};

export const isStatefulVersion = (path: string): boolean => Object.hasOwn(rules, path);

/** A patch release of Kubernetes may bring another tag, but none has brought another minor version. */
export const defaultEtcdTag = (kubernetesVersion: string): string => defaultEtcdOf(kubernetesVersion).tag;

/** With the defaults filled, since removing a pin changes a version too. */
export function statefulVersionsOf({ kubernetesVersion, versions, addons }: ClusterSpec): Record<string, string> {
  const { enabled, version = pinnedFor(calicoVersions, kubernetesVersion) } = addons.calico;
  return { [ETCD]: versions.etcd ?? defaultEtcdTag(kubernetesVersion), ...(enabled ? { [CALICO]: version } : {}) };
}

/** An image's tag may be any text, and then says nothing of the version. */
export const namesRelease = (version: string | undefined): version is string => /^v?\d+\.\d+/.test(version ?? "");

function explain(path: string, rule: Rule, running: readonly string[], wanted: string): string | undefined {
  const sorted = running.toSorted(compareVersions);
  const [oldest = wanted, newest = wanted] = [sorted[0], sorted.at(-1)];
  const from = (version: string) =>
    `The cluster has ${rule.title} ${minorOf(version)}, and this description gives it ${minorOf(wanted)}.`;
  if (compareVersions(minorOf(wanted), minorOf(newest)) < 0)
    return `${from(newest)} ${rule.whyNotBack(newest, wanted)} Set ${path} to ${rule.stay(newest)}, or build another cluster.`;
  const next = minorOf(oldest).replace(/\d+$/, String(minorNumberOf(oldest) + 1));
  if (!rule.oneMinorAtATime || compareVersions(minorOf(wanted), next) <= 0) return undefined;
  return `${from(oldest)} An upgrade cannot skip a minor version. Set ${path} to a release of ${next} first, in an update of its own.`;
}

/**
 * `before` and `after` hold the versions by path, among other values.
 *
 * @param running What the cluster tells. It wins over `before`, which may be of an update that failed.
 */
export function statefulRefusals(
  before: Readonly<Record<string, string>>,
  after: Readonly<Record<string, string>>,
  running: RunningVersions = {},
): Problem[] {
  return Object.entries(rules).flatMap(([path, rule]) => {
    const [had, wanted] = [running[path] ?? [before[path]], after[path]];
    const message = namesRelease(wanted) ? explain(path, rule, had.filter(namesRelease), wanted) : undefined;
    return message === undefined ? [] : [{ path: path.split("."), message }];
  });
}
