import { X509Certificate } from "node:crypto";
import type { dynamic } from "@pulumi/pulumi";
import { CONTROL_PLANE_ROLE } from "../../support/node-labels";
import { type Access, Api, persist, waitFor } from "../../kube/api";
import { NAMESPACE } from "../../kube/namespace";
import { EXPIRY_ANNOTATION, type KubeNode, NODES, whyNotReady } from "../../kube/nodes";
import { runOf } from "../../lifecycle/run";
import { differ, isKnown } from "./unknown";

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

export interface ReadinessOutputs extends ReadinessInputs {
  readonly certificateExpiry: string;
}

/** Exists from the first `up` that succeeded until a destroy begins. */
export const COMPLETED = `/api/v1/namespaces/${NAMESPACE}/configmaps/completed`;

const NAMED_NODES = 10;

async function nextExpiry(api: Api, { clientCertificate }: Access): Promise<string> {
  const masters = await api.list<KubeNode>(NODES, { labelSelector: CONTROL_PLANE_ROLE });
  const dates = masters.flatMap(({ metadata }) => metadata.annotations?.[EXPIRY_ANNOTATION] ?? []);
  const own = clientCertificate === undefined ? [] : [new X509Certificate(clientCertificate).validTo];
  const times = [...dates, ...own].map(Date.parse).filter(Number.isFinite);
  return new Date(Math.min(...times)).toISOString().slice(0, 10);
}

async function awaitNodes({ access, machines, hasCni, seconds }: ReadinessInputs): Promise<void> {
  const api = new Api(access);
  const advice = "Run `pulumi up` again once that is mended.";
  await waitFor({ what: "every node to be Ready", seconds, advice }, async () => {
    const live = new Map((await api.list<KubeNode>(NODES)).map((node) => [node.metadata.name, node]));
    const lagging = Object.keys(machines).flatMap((name) => {
      const reason = whyNotReady(live.get(name), { withoutCni: !hasCni });
      return reason === undefined ? [] : [`${name} is not Ready: ${reason}.`];
    });
    const more = lagging.length > NAMED_NODES ? [`Nor are ${lagging.length - NAMED_NODES} more.`] : [];
    return lagging.length === 0 ? undefined : [...lagging.slice(0, NAMED_NODES), ...more].join("\n");
  });
}

async function complete(inputs: ReadinessInputs): Promise<ReadinessOutputs> {
  const { access } = inputs;
  const api = new Api(access);
  await awaitNodes(inputs);
  return persist("the API server", async () => {
    await api.put(`/api/v1/namespaces/${NAMESPACE}/configmaps`, { metadata: { name: "completed" } });
    return { ...inputs, certificateExpiry: await nextExpiry(api, access) };
  });
}

const hasChanged = (olds: ReadinessInputs, news: ReadinessInputs) =>
  differ(olds, news, ["machines", "settings", "access"]) || !isKnown(news);

/** The last resource of a cluster to be created, and so the first to be deleted. */
export const readiness: dynamic.ResourceProvider<ReadinessInputs, ReadinessOutputs> = {
  async diff(_id, olds, news) {
    if (hasChanged(olds, news)) return { changes: true };
    const expiry = await nextExpiry(new Api(news.access, 8), news.access).catch(() => olds.certificateExpiry);
    return { changes: expiry !== olds.certificateExpiry };
  },
  create: async (inputs) => ({ id: "readiness", outs: await complete(inputs) }),
  update: async (_id, _olds, news) => ({ outs: await complete(news) }),
  async delete(_id, { access }) {
    runOf(access).tearingDown = true;
    // Tells a later run, should this one be cut short. The cluster may be dead.
    await new Api(access, 8).remove(COMPLETED).catch(() => undefined);
  },
};

/** The same for a node pool, whose end is not the cluster's. */
export const poolReadiness: dynamic.ResourceProvider<ReadinessInputs, ReadinessInputs> = {
  diff: (_id, olds, news) => Promise.resolve({ changes: hasChanged(olds, news) }),
  create: (inputs) => awaitNodes(inputs).then(() => ({ id: "readiness", outs: inputs })),
  update: (_id, _olds, news) => awaitNodes(news).then(() => ({ outs: news })),
  delete(_id, { access }) {
    runOf(access).access = access;
    return Promise.resolve();
  },
};
