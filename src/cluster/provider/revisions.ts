// The resources that bring a cluster to a revision: of its kubeconfig, or of the key that encrypts Secrets.
import type { dynamic } from "@pulumi/pulumi";
import type { Access, Api } from "../../kube/api";
import type { Context } from "../../lifecycle/context";
import { isRevoked, revoke } from "../../lifecycle/revocation";
import { isRotated, rotate, type RotationInputs } from "../../lifecycle/rotation";
import { glance } from "../../lifecycle/survey";
import { advised } from "./failures";
import { onRow } from "./rows";
import { isKnown } from "./unknown";

export interface Revision {
  readonly revision: number;
}

/** The cluster says whether there is work to do, since a restore takes it back to an earlier revision. */
function revisionProvider<Inputs extends Revision & { readonly access: Access }>(
  context: Context,
  isReached: (api: Api, revision: number) => Promise<boolean>,
  reach: (context: Context, inputs: Inputs) => Promise<void>,
): dynamic.ResourceProvider<Inputs, Revision> {
  const apply = (inputs: Inputs) => advised(reach(context, inputs)).then(() => ({ revision: inputs.revision }));
  return {
    async diff(_id, olds, { access, revision }) {
      if (olds.revision !== revision) return { changes: true };
      const { program } = context.memory;
      if (program === undefined || !isKnown(access)) return { changes: false };
      // If the API does not answer, a preview reports no change. An update runs the step, which waits for the API.
      const look = glance(context, access, (api) => isReached(api, revision));
      return { changes: !(await look.catch(() => program.isPreview)) };
    },
    create: async (inputs) => ({ id: "revision", outs: await apply(inputs) }),
    update: async (_id, _olds, news) => ({ outs: await apply(news) }),
  };
}

export const revocationProvider = (context: Context) => revisionProvider(context, isRevoked, revoke);

export const rotationProvider = (context: Context) =>
  revisionProvider(context, isRotated, (_, inputs: RotationInputs) =>
    rotate(onRow(context, inputs.access, "Rotation"), inputs),
  );
