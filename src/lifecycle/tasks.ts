import { packTask } from "../bootstrap/pack-task";
import type { NodeTask } from "../bootstrap/tasks";
import type { Api } from "../kube/api";
import { runJob, type TaskTarget } from "../kube/jobs";
import type { Platform } from "../platform";

/** Sends a task to a node, with the scripts that do it. Gives its output when asked to `read` it. */
export function runTask(
  api: Api,
  platforms: readonly Platform[],
  node: TaskTarget,
  task: NodeTask,
  seconds: number,
  read = false,
): Promise<string> {
  // Leftover Jobs are deleted by name. The snapshot before a restore has its own name, so that cleaning up cannot
  // delete the Job of a `hybrid-k8s backup`.
  const purpose = task.kind === "store-snapshot" && task.reason === "before-restore" ? task.reason : undefined;
  return runJob(api, node, { kind: task.kind, purpose, ...packTask(platforms, node.os, task) }, seconds, read);
}
