// The Ledger is written before the machines, so it learns that the cluster was founded only in a later run. Should the
// API not answer then, it takes the cluster for one that never started. The Members know better, and put that right.
import type { Outline } from "../plan/changes";
import type { Access, Api } from "../kube/api";
import { NAMESPACE } from "../kube/namespace";
import { runOf } from "./run";

const CONFIG_MAPS = `/api/v1/namespaces/${NAMESPACE}/configmaps`;
const NAME = "founded-as";

export interface Founding extends Outline {
  readonly boots: Readonly<Record<string, string>>;
  /** Putting this back makes the Ledger change, and so give out a roster that is no longer empty. */
  readonly foundingRun: string;
}

const underWay = new WeakMap<object, Founding>();

/** Says that the Ledger sees no cluster in this run, and what it would found. */
export function beginFounding(access: Access, { kubernetesVersion, fixed, nodes, boots, foundingRun }: Founding): void {
  underWay.set(runOf(access), { kubernetesVersion, fixed, nodes, boots, foundingRun });
}

/** Keeps what the cluster was founded as, where a mistaken Ledger cannot overwrite it. */
export async function recordFounding(api: Api, access: Access): Promise<void> {
  const founding = underWay.get(runOf(access));
  if (founding === undefined) return;
  const configMap = { metadata: { name: NAME }, data: { outline: JSON.stringify(founding) } };
  await api.create(CONFIG_MAPS, configMap);
}

export async function readFounding(api: Api): Promise<Founding | undefined> {
  const found = await api.find<{ data: { outline: string } }>(`${CONFIG_MAPS}/${NAME}`);
  return found && (JSON.parse(found.data.outline) as Founding);
}

/** For a node that has joined. In a founding run nothing takes turns, and no change has been checked. */
export function refuseWhileFounding(access: Access, node: string): void {
  if (!underWay.has(runOf(access))) return;
  throw new Error(
    `${node} is left as it is, because ${access.server} did not answer when this run began. Run \`pulumi up\` again once it does.`,
  );
}
