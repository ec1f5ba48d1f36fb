import type { dynamic } from "@pulumi/pulumi";
import type { Access } from "../../kube/api";
import type { Context } from "../../lifecycle/context";
import { awaitApi } from "../../lifecycle/gate";
import { lacksGrant } from "../../lifecycle/revocation";
import { advised } from "./failures";
import { onRow } from "./rows";

export interface GateInputs {
  readonly access: Access;
  readonly seconds: number;
  /** `access.kubeconfigRevision`, if it is above 0. */
  readonly revision?: number;
}

export interface GateOutputs {
  readonly server: string;
  readonly revision?: number;
}

/** Holds the kubeconfig back until the API answers and it has its rights: the Kubernetes provider tries only once. */
export function gateProvider(context: Context): dynamic.ResourceProvider<GateInputs, GateOutputs> {
  async function open({ access, seconds, revision }: GateInputs): Promise<GateOutputs> {
    await advised(awaitApi(onRow(context, access, "Gate"), access, seconds, revision));
    return { server: access.server, ...(revision ? { revision } : {}) };
  }
  return {
    async diff(_id, olds, { access, revision }) {
      if (olds.server !== access.server || olds.revision !== revision) return { changes: true };
      return { changes: revision !== undefined && (await lacksGrant(context, { access, revision })) };
    },
    create: async (inputs) => ({ id: "gate", outs: await open(inputs) }),
    update: async (_id, _olds, news) => ({ outs: await open(news) }),
  };
}
