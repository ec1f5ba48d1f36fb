import type { dynamic } from "@pulumi/pulumi";
import type { Access } from "../../kube/api";
import type { Context } from "../../lifecycle/context";
import { awaitApi } from "../../lifecycle/gate";
import { advised } from "./failures";

export interface GateInputs {
  readonly access: Access;
  readonly seconds: number;
}

export interface GateOutputs {
  readonly server: string;
}

/** Holds the kubeconfig back until the API answers: the Kubernetes provider tries only once. */
export function gateProvider(context: Context): dynamic.ResourceProvider<GateInputs, GateOutputs> {
  async function open({ access, seconds }: GateInputs): Promise<GateOutputs> {
    await advised(awaitApi(context, access, seconds));
    return { server: access.server };
  }
  return {
    diff: (_id, olds, { access }) => Promise.resolve({ changes: olds.server !== access.server }),
    create: async (inputs) => ({ id: "gate", outs: await open(inputs) }),
    update: async (_id, _olds, news) => ({ outs: await open(news) }),
  };
}
