// The last step of an update, which makes `pulumi up` succeed only when every node is Ready.
import { X509Certificate } from "node:crypto";
import type { Access, Api } from "../kube/api";
import { EXPIRY_ANNOTATION, type KubeNode, NODES, whyNotReady } from "../kube/nodes";
import { persist, waitFor } from "../kube/wait";
import { differ } from "../support/differ";
import { CONTROL_PLANE_ROLE } from "../support/node-labels";
import { apiOf, type Context, probeOf } from "./context";
import { markCompleted } from "./teardown";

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

/** The day on which the first certificate of a master or of the administrator expires. */
async function nextExpiry(api: Api, { clientCertificate }: Access): Promise<string> {
  const masters = await api.list<KubeNode>(NODES, { labelSelector: CONTROL_PLANE_ROLE });
  const dates = masters.flatMap(({ metadata }) => metadata.annotations?.[EXPIRY_ANNOTATION] ?? []);
  const own = clientCertificate === undefined ? [] : [new X509Certificate(clientCertificate).validTo];
  const times = [...dates, ...own].map(Date.parse).filter(Number.isFinite);
  return new Date(Math.min(...times)).toISOString().slice(0, 10);
}

export async function awaitNodes(
  context: Context,
  { access, machines, hasCni, seconds }: ReadinessInputs,
): Promise<void> {
  const api = apiOf(context, access);
  const advice = "Run `pulumi up` again once that is mended.";
  await waitFor(api, { what: "every node to be Ready", seconds, advice }, async () => {
    const live = new Map((await api.list<KubeNode>(NODES)).map((node) => [node.metadata.name, node]));
    const lagging = Object.keys(machines).flatMap((name) => {
      const reason = whyNotReady(live.get(name), { withoutCni: !hasCni });
      return reason === undefined ? [] : [`${name} is not Ready: ${reason}.`];
    });
    const more = lagging.length > NAMED_NODES ? [`Nor are ${lagging.length - NAMED_NODES} more.`] : [];
    return lagging.length === 0 ? undefined : [...lagging.slice(0, NAMED_NODES), ...more].join("\n");
  });
}

/** Waits for the nodes, and marks the cluster as completed. Gives the day on which its first certificate expires. */
export async function completeCluster(context: Context, inputs: ReadinessInputs): Promise<string> {
  const api = apiOf(context, inputs.access);
  await awaitNodes(context, inputs);
  return persist(api, "the API server", async () => {
    await markCompleted(api);
    return nextExpiry(api, inputs.access);
  });
}

export const mustWaitAgain = (old: ReadinessInputs, news: ReadinessInputs): boolean =>
  differ(old, news, ["machines", "settings", "access"]);

/** Masters renew their certificates by themselves. A cluster that does not answer counts as unchanged. */
export async function hasExpiryMoved(context: Context, access: Access, stored: string): Promise<boolean> {
  return (await nextExpiry(probeOf(context, access), access).catch(() => stored)) !== stored;
}
