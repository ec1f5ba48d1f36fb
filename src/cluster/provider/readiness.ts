import type { dynamic } from "@pulumi/pulumi";
import type { Context } from "../../lifecycle/context";
import {
  complete,
  mustWaitAgain,
  nextExpiry,
  type ReadinessInputs,
  isPartialDestroy,
  PARTIAL_DESTROY,
} from "../../lifecycle/readiness";
import type { Survey } from "../../lifecycle/survey";
import { advised, forUser } from "./failures";
import { onRow } from "./rows";
import { isKnown } from "./unknown";

export interface ReadinessOutputs extends ReadinessInputs {
  readonly certificateExpiry: string;
  /** Absent in the state of the first release, whose Readiness is deleted in a teardown too. */
  readonly skipsTeardown?: boolean;
}

/** The last resource of a cluster to be created, and so the first to be deleted. */
export function readinessProvider(context: Context): dynamic.ResourceProvider<ReadinessInputs, ReadinessOutputs> {
  async function finish(inputs: ReadinessInputs): Promise<ReadinessOutputs> {
    const survey = await advised(complete(onRow(context, inputs.access, "Readiness"), inputs));
    return { ...inputs, certificateExpiry: nextExpiry(survey, inputs.access), skipsTeardown: true };
  }
  return {
    check(_olds, inputs) {
      if (isKnown(inputs.access)) context.memory.of(inputs.access).hasReadiness = true;
      return Promise.resolve({ inputs });
    },
    async diff(_id, olds, news) {
      const isOutdated = !olds.skipsTeardown && context.memory.program !== undefined;
      const hasExpiryMoved = (survey: Survey) => nextExpiry(survey, news.access) !== olds.certificateExpiry;
      return {
        changes: isOutdated || !isKnown(news) || (await mustWaitAgain(context, olds, news, hasExpiryMoved)),
      };
    },
    create: async (inputs) => ({ id: "readiness", outs: await finish(inputs) }),
    update: async (_id, _olds, news) => ({ outs: await finish(news) }),
    delete: (_id, { skipsTeardown, access }) =>
      skipsTeardown && isPartialDestroy(context, access) ? Promise.reject(forUser(PARTIAL_DESTROY)) : Promise.resolve(),
  };
}

/** The same for a node pool, any part of which may be destroyed. */
export const poolReadinessProvider = (
  context: Context,
): dynamic.ResourceProvider<ReadinessInputs, ReadinessInputs> => ({
  diff: async (_id, olds, news) => ({ changes: !isKnown(news) || (await mustWaitAgain(context, olds, news)) }),
  create: (inputs) =>
    advised(complete(onRow(context, inputs.access, "Readiness"), inputs)).then(() => ({
      id: "readiness",
      outs: inputs,
    })),
  update: (_id, _olds, news) =>
    advised(complete(onRow(context, news.access, "Readiness"), news)).then(() => ({ outs: news })),
  delete(_id, { access }) {
    // A destroy checks no Ledger, so this is where the Members' deletes get the latest credentials from.
    context.memory.of(access).access ??= access;
    return Promise.resolve();
  },
});
