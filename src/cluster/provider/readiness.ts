import type { dynamic } from "@pulumi/pulumi";
import type { Context } from "../../lifecycle/context";
import {
  awaitNodes,
  completeCluster,
  hasExpiryMoved,
  mustWaitAgain,
  type ReadinessInputs,
} from "../../lifecycle/readiness";
import { beginTeardown } from "../../lifecycle/teardown";
import { isKnown } from "./unknown";

export interface ReadinessOutputs extends ReadinessInputs {
  readonly certificateExpiry: string;
}

const hasChanged = (olds: ReadinessInputs, news: ReadinessInputs) => mustWaitAgain(olds, news) || !isKnown(news);

/** The last resource of a cluster to be created, and so the first to be deleted. */
export function readinessProvider(context: Context): dynamic.ResourceProvider<ReadinessInputs, ReadinessOutputs> {
  const complete = async (inputs: ReadinessInputs) => ({
    ...inputs,
    certificateExpiry: await completeCluster(context, inputs),
  });
  return {
    diff: async (_id, olds, news) => ({
      changes: hasChanged(olds, news) || (await hasExpiryMoved(context, news.access, olds.certificateExpiry)),
    }),
    create: async (inputs) => ({ id: "readiness", outs: await complete(inputs) }),
    update: async (_id, _olds, news) => ({ outs: await complete(news) }),
    delete: (_id, { access }) => beginTeardown(context, access),
  };
}

/** The same for a node pool, whose end is not the cluster's. */
export const poolReadinessProvider = (
  context: Context,
): dynamic.ResourceProvider<ReadinessInputs, ReadinessInputs> => ({
  diff: (_id, olds, news) => Promise.resolve({ changes: hasChanged(olds, news) }),
  create: (inputs) => awaitNodes(context, inputs).then(() => ({ id: "readiness", outs: inputs })),
  update: (_id, _olds, news) => awaitNodes(context, news).then(() => ({ outs: news })),
  delete(_id, { access }) {
    // A destroy checks no Ledger, so this is where the Members' deletes get the latest credentials from.
    context.memory.of(access).access = access;
    return Promise.resolve();
  },
});
