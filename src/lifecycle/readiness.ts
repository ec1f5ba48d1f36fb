// The last step of an update. It makes `pulumi up` succeed only when every node is Ready and has finished its changes.
// A sleeping node is not waited for. Nor is an evicted one, which is named instead.
import { X509Certificate } from "node:crypto";
import type { Access } from "../kube/api";
import { EXPIRY_ANNOTATION, isMasterNode, type KubeNode, NODES, whyNotReady } from "../kube/nodes";
import { persist, waitFor } from "../kube/wait";
import { differ } from "../support/differ";
import { apiOf, type Context } from "./context";
import { explainAbsence } from "./evicted";
import { leftoversOf, removeLeftovers } from "./leftovers";
import { listRecords } from "./node-record";
import { isResting, listStates } from "./standby-state";
import { firstSurvey, glance, readSurvey, type Survey } from "./survey";

export interface ReadinessInputs {
  readonly access: Access;
  /** Each node's name, and the id of its machine. */
  readonly machines: Readonly<Record<string, string>>;
  /** Changes with any node's settings. */
  readonly settings: string;
  /** False when the user brings a CNI, which can only be installed once the cluster's outputs exist. */
  readonly hasCni: boolean;
  readonly seconds: number;
}

const NAMED_NODES = 10;

/** The day on which the first certificate of a master or of the administrator expires. Masters renew their own. */
export function nextExpiry({ nodes }: Survey, { clientCertificate }: Access): string {
  const dates = [...nodes.values()]
    .filter(isMasterNode)
    .flatMap(({ metadata }) => metadata.annotations?.[EXPIRY_ANNOTATION] ?? []);
  const own = clientCertificate === undefined ? [] : [new X509Certificate(clientCertificate).validTo];
  const times = [...dates, ...own].map(Date.parse).filter(Number.isFinite);
  return new Date(Math.min(...times)).toISOString().slice(0, 10);
}

type Seen = Pick<Survey, "nodes" | "records" | "states">;

const absenceOf = ({ nodes, records }: Seen, name: string) =>
  explainAbsence(nodes.get(name), records.get(name)?.preemptible);

function reportAbsences({ log }: Context, seen: Seen, { machines }: ReadinessInputs): void {
  for (const name of Object.keys(machines)) {
    const absence = absenceOf(seen, name);
    if (absence !== undefined) log(`${name} is out of service. ${absence}`);
  }
}

function laggingIn(seen: Seen, { machines, hasCni }: ReadinessInputs): string[] {
  return Object.keys(machines).flatMap((name) => {
    const state = seen.states.get(name);
    if (absenceOf(seen, name) !== undefined || isResting(state)) return [];
    const reason = whyNotReady(seen.nodes.get(name), { withoutCni: !hasCni });
    if (reason === undefined) return [];
    return [`${name} is not Ready: ${state?.phase === "retired" ? "repair has given up, and stopped it" : reason}.`];
  });
}

/** Waits for the nodes, and deletes what earlier runs left. Gives the cluster as it then is. */
export async function complete(context: Context, inputs: ReadinessInputs): Promise<Survey> {
  const api = apiOf(context, inputs.access);
  const advice =
    "Run `pulumi up` again once that is fixed. Replace a node by raising its revision, and run `pulumi refresh` first if its machine is gone.";
  // The Members have finished, so these no longer change.
  let records: Seen["records"] | undefined;
  await waitFor(api, { what: "every node to be Ready", seconds: inputs.seconds, advice }, async () => {
    const nodes = new Map((await api.list<KubeNode>(NODES)).map((node) => [node.metadata.name, node]));
    if (laggingIn({ nodes, records: new Map(), states: new Map() }, inputs).length === 0) return undefined;
    records ??= await listRecords(api);
    const states = [...records.values()].some(({ standby }) => standby)
      ? await listStates(api)
      : new Map<never, never>();
    const lagging = laggingIn({ nodes, records, states }, inputs);
    const more = lagging.length > NAMED_NODES ? [`${lagging.length - NAMED_NODES} more nodes are not Ready.`] : [];
    return lagging.length === 0 ? undefined : [...lagging.slice(0, NAMED_NODES), ...more].join("\n");
  });
  const survey = await persist(api, "the API server", () => readSurvey(api));
  await removeLeftovers(api, survey, Object.keys(inputs.machines));
  reportAbsences(context, survey, inputs);
  return survey;
}

/** `isStale` may find a further reason in the cluster. */
export async function mustWaitAgain(
  context: Context,
  old: ReadinessInputs,
  news: ReadinessInputs,
  isStale: (survey: Survey) => boolean = () => false,
): Promise<boolean> {
  if (differ(old, news, ["machines", "settings", "access"])) return true;
  const survey = await firstSurvey(context, news.access);
  // A preview or a refresh must work without the API, and reports no change. An update runs the step, which waits for
  // the API.
  if (survey === undefined) return context.memory.program?.isPreview === false;
  const hasLeftovers = Object.keys(news.machines).some((name) => leftoversOf(survey, name).length > 0);
  if (hasLeftovers || laggingIn(survey, news).length > 0 || isStale(survey)) return true;
  if (Object.keys(news.machines).every((name) => absenceOf(survey, name) === undefined)) return false;
  // Read again, since their Members may have tainted or updated the evicted nodes since the run began.
  const now = await glance(context, news.access, readSurvey).catch(() => undefined);
  if (now === undefined || laggingIn(now, news).length > 0) return true;
  reportAbsences(context, now, news);
  return false;
}

/**
 * Readiness is the first of a cluster's resources to be deleted. Pulumi skips that when the whole cluster goes, and in an
 * update it is only ever replaced. That leaves a destroy of some part, which would take the add-ons with it.
 */
export const isPartialDestroy = ({ memory }: Context, access: Access): boolean =>
  memory.of(access).hasReadiness !== true;

export const PARTIAL_DESTROY =
  "This would destroy a part of the cluster, and its add-ons with that. To remove or replace a node, set nodes.INDEX.removed or raise nodes.INDEX.revision, and run `pulumi up`. To destroy the cluster, target its component, or use no --target.";
