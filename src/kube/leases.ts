// A node is out of service only while it holds a Lease of its pool and one of the cluster. They do not expire: when a
// run is killed, its node is still out of service, and the next run takes up the same Leases.
import type { Api } from "./api";
import { ensureNamespace, NAMESPACE } from "./namespace";
import { persist, waitFor } from "./wait";

const LEASES = `/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases`;
const SCOPE = "hybrid-k8s/scope";

interface Lease {
  readonly metadata: {
    readonly name: string;
    readonly uid?: string;
    readonly labels: Readonly<Record<string, string>>;
  };
  readonly spec: { readonly holderIdentity: string };
}

const allLeases = (api: Api) => api.list<Lease>(LEASES, { labelSelector: SCOPE });

export const leaseHolders = async (api: Api): Promise<Set<string>> =>
  new Set((await allLeases(api)).map(({ spec }) => spec.holderIdentity));

/** Each holder, with the pool whose Lease it has. */
export async function holdersByPool(api: Api): Promise<Map<string, string | undefined>> {
  const holders = new Map<string, string | undefined>();
  for (const { metadata, spec } of await allLeases(api))
    holders.set(
      spec.holderIdentity,
      /^pool-(.+)/.exec(metadata.labels[SCOPE] ?? "")?.[1] ?? holders.get(spec.holderIdentity),
    );
  return holders;
}

/** Gives undefined once the node holds a Lease of this scope, and otherwise the nodes that hold them all. */
async function tryToTake(api: Api, node: string, scope: string, limit: number): Promise<string[] | undefined> {
  const taken = (await allLeases(api)).filter(({ metadata }) => metadata.labels[SCOPE] === scope);
  const holders = taken.map(({ spec }) => spec.holderIdentity).sort();
  if (holders.includes(node)) return undefined;
  if (taken.length >= limit) return holders;
  let slot = 0;
  while (taken.some(({ metadata }) => metadata.name === `${scope}-${slot}`)) slot++;
  const lease: Lease = {
    metadata: { name: `${scope}-${slot}`, labels: { [SCOPE]: scope } },
    spec: { holderIdentity: node },
  };
  return (await api.create(LEASES, lease)) ? undefined : tryToTake(api, node, scope, limit);
}

/** Called with the holders of the Leases that a node waits for. It may release stale ones. */
export type Reclaim = (holders: readonly string[]) => Promise<void>;

/** The time limit starts again whenever the holders change, so a long queue that moves does not time out. */
async function take(api: Api, node: string, scope: string, limit: number, seconds: number, reclaim?: Reclaim) {
  const advice = `If no update is working on those nodes, run \`pulumi up\` in their stack to finish their changes. If that stack is gone, delete their Leases in the namespace ${NAMESPACE}.`;
  let ahead = await persist(api, "a Lease", () => tryToTake(api, node, scope, limit));
  if (ahead !== undefined) api.progress.step(`Waiting for its turn. Out of service: ${ahead.join(", ")}.`);
  while (ahead !== undefined) {
    const waitingFor = ahead.join(", ");
    await waitFor(api, { what: `the turn of ${node}`, status: "Waiting for its turn", seconds, advice }, async () => {
      await reclaim?.(ahead ?? []);
      ahead = await tryToTake(api, node, scope, limit);
      return ahead?.join(", ") === waitingFor ? `Out of service: ${waitingFor}.` : undefined;
    });
  }
}

/** How many nodes may be out of service at once. */
export interface Limits {
  readonly pool: number;
  readonly cluster: number;
}

const scopesOf = (pool: string, limits: Limits) =>
  [
    [`pool-${pool.toLowerCase()}`, limits.pool],
    ["cluster", limits.cluster],
  ] as const;

export async function takeLeases(
  api: Api,
  node: { name: string; pool: string },
  limits: Limits,
  seconds: number,
  reclaim?: Reclaim,
) {
  await persist(api, "the package's namespace", () => ensureNamespace(api));
  for (const [scope, limit] of scopesOf(node.pool, limits)) await take(api, node.name, scope, limit, seconds, reclaim);
}

/** Takes both Leases if they are free now, and otherwise neither. */
export async function tryLeases(api: Api, holder: string, pool: string, limits: Limits): Promise<boolean> {
  for (const [scope, limit] of scopesOf(pool, limits)) {
    if ((await tryToTake(api, holder, scope, limit)) === undefined) continue;
    await releaseLeases(api, holder);
    return false;
  }
  return true;
}

export async function releaseLeases(api: Api, node: string): Promise<void> {
  await persist(api, `the Leases of ${node} to be released`, async () => {
    for (const { metadata } of (await allLeases(api)).filter(({ spec }) => spec.holderIdentity === node)) {
      await api.remove(`${LEASES}/${metadata.name}`, { preconditions: { uid: metadata.uid } });
    }
  });
}
