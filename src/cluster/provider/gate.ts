import type { dynamic } from "@pulumi/pulumi";
import { type Access, Api, waitFor } from "../../kube/api";
import { NAMESPACE } from "../../kube/namespace";
import { differ } from "./unknown";

export interface GateInputs {
  readonly access: Access;
  readonly seconds: number;
}

interface GateOutputs {
  readonly server: string;
}

/** `kubeadm init` makes this ConfigMap last. Some CNIs have users delete it, but by then a Member has made our namespace. */
export async function isFounded(api: Api): Promise<boolean> {
  const found =
    (await api.find(`/api/v1/namespaces/${NAMESPACE}`)) ??
    (await api.find("/api/v1/namespaces/kube-system/configmaps/kube-proxy"));
  return found !== undefined;
}

async function open({ access, seconds }: GateInputs): Promise<GateOutputs> {
  const api = new Api(access);
  const advice = "The machine that runs Pulumi must be able to reach that address: check the allow-list and the route.";
  await waitFor({ what: "the API server", seconds, advice }, async () => {
    await api.text("GET", "/readyz");
    return (await isFounded(api)) ? undefined : "kubeadm init has not finished.";
  });
  return { server: access.server };
}

/** Holds the kubeconfig back until the API answers: the Kubernetes provider tries only once. */
export const gate: dynamic.ResourceProvider<GateInputs, GateOutputs> = {
  diff: (_id, olds, { access }) => Promise.resolve({ changes: differ(olds, access, ["server"]) }),
  create: async (inputs) => ({ id: "gate", outs: await open(inputs) }),
  update: async (_id, _olds, news) => ({ outs: await open(news) }),
};
