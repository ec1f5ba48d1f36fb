import { linuxBundle, linuxScripts } from "./linux-node";
import { readScript } from "./scripts";
import type { Delivery, NodeTask, PackedTask } from "./tasks";

function argumentsOf(task: NodeTask): string[] {
  if (task.kind === "change")
    return [
      task.controlPlaneStep,
      String(task.updateKubeProxy),
      ...(task.clearCheckpoints ? ["clear-checkpoints"] : []),
    ];
  if (task.kind === "store-snapshot") return [task.reason];
  if (task.kind === "set-keys") return [...task.keys];
  if (task.kind === "logs") return [String(task.lines)];
  return "member" in task ? [task.member] : [];
}

/** The scripts that only these tasks need. */
const ownFolders: Partial<Record<NodeTask["kind"], string>> = { "set-keys": "keys", "store-snapshot": "store" };

export function linuxTask(task: NodeTask, { scripts, settings }: Delivery): PackedTask {
  const folder = ownFolders[task.kind];
  const own = folder === undefined ? [] : linuxScripts(folder);
  const files = linuxBundle({
    "tasks/": linuxScripts("tasks"),
    "scripts/": task.kind === "change" ? scripts : [...linuxScripts(), ...linuxScripts("master"), ...own],
    "settings/": settings,
  });
  const enterHost = ["/usr/bin/nsenter", "--target", "1", "--mount", "--uts", "--ipc", "--net", "--pid"];
  return {
    // The script is not part of the command, where the kubelet would expand each $(...) in it.
    command: [...enterHost, "/bin/bash", "-c", 'eval "$TASK_LAUNCHER"', "task", task.kind, ...argumentsOf(task)],
    data: { TASK_LAUNCHER: readScript("bootstrap/linux/tasks/launcher.sh"), TASK_FILES: files },
  };
}
