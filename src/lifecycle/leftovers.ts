// The Jobs, Secrets and join tokens that a run leaves when it is killed, or loses the API.
import { setupSecretOf } from "../bootstrap/types";
import type { Api } from "../kube/api";
import { jobNameOf, removeTask } from "../kube/jobs";
import { persist } from "../kube/wait";
import { withdrawRecordedToken } from "./admit";
import type { Survey } from "./survey";

/** Without the tasks of `hybrid-k8s logs` and `backup`, which somebody may be running now. */
const OWN_TASKS = ["change", "after-join", "check-etcd", "remove-etcd-member", "set-keys", "before-restore"] as const;

export const leftoversOf = ({ tasks }: Survey, node: string): string[] =>
  [setupSecretOf(node).name, ...OWN_TASKS.map((kind) => jobNameOf(kind, node))].filter((name) => tasks.has(name));

/** The caller must be sure that no step of this run is working on these nodes. */
export async function removeLeftovers(api: Api, survey: Survey, nodes: readonly string[]): Promise<void> {
  for (const node of nodes) {
    const record = survey.records.get(node);
    if (record?.untracked) await withdrawRecordedToken(api, record);
    await persist(api, `what an earlier run left of ${node} to be deleted`, async () => {
      for (const name of leftoversOf(survey, node)) await removeTask(api, name);
    });
  }
}
