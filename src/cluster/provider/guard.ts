import type { dynamic } from "@pulumi/pulumi";
import type { Context } from "../../lifecycle/context";
import { type GuardInputs, mustAskLedger } from "../../lifecycle/guard";
import { knownOutline } from "../../lifecycle/ledger-record";
import { differ } from "../../support/differ";
import { isUnknown, pendingIn } from "./unknown";

export const guardProvider = (context: Context): dynamic.ResourceProvider<GuardInputs, GuardInputs> => ({
  diff(_id, olds, news) {
    // Pulumi is about to replace a resource of the user's that these come from. The Ledger is asked about that too.
    if (isUnknown(news.fixed) || isUnknown(news.nodes)) return Promise.resolve({ changes: true });
    const isDoubtful = mustAskLedger(context, olds, knownOutline(olds, news, pendingIn(news)));
    return Promise.resolve({
      changes: differ(olds, news, ["component", "kubernetesVersion", "fixed", "nodes", "restore"]),
      replaces: isDoubtful ? ["fixed"] : [],
      deleteBeforeReplace: true,
    });
  },
  create: (inputs) => Promise.resolve({ id: "guard", outs: inputs }),
  update: (_id, _olds, news) => Promise.resolve({ outs: news }),
});

export interface RunInputs {
  /** Absent in a refresh, which passes the stored outputs. */
  readonly isPreview?: boolean;
  /** The component's name in Pulumi, and the Run's own URN. See rows.ts. */
  readonly component?: string;
  readonly runUrn?: string;
}

/** Tells the other providers that a program is running. It is only ever read, which Pulumi does whatever is targeted. */
export const runProvider = ({ memory }: Context): dynamic.ResourceProvider<RunInputs, RunInputs> => ({
  read(id, { isPreview, component, runUrn } = {}) {
    if (isPreview !== undefined) memory.program = { isPreview };
    if (component !== undefined && runUrn !== undefined) memory.runUrns.set(component, runUrn);
    return Promise.resolve({ id, props: {} });
  },
  create: () => Promise.reject(new Error("A Run is read, and never created.")),
});
