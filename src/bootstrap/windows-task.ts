import { win32 } from "node:path";
import { type ChangeTask, type Delivery, type NodeTask, type PackedTask, WINDOWS_TASK_FOLDER } from "./tasks";
import { windowsFileList, windowsScripts, windowsTaskScripts } from "./windows-node";

/** A full path, because the container has the pause image's PATH. */
const POWERSHELL = "C:\\Windows\\System32\\WindowsPowerShell\\v1.0\\powershell.exe";

function pack(script: string, data: Record<string, string> = {}, ...args: number[]): PackedTask {
  const scripts = [...windowsScripts(), ...windowsTaskScripts()];
  // No $(...), which the kubelet would expand, and no double quotes, which the runtime would have to escape.
  const call = `& (Join-Path $env:CONTAINER_SANDBOX_MOUNT_POINT '${WINDOWS_TASK_FOLDER}/${script}')`;
  // A script that cannot start leaves no exit code, which must not pass for success.
  const text = `$ErrorActionPreference = 'Stop'; ${[call, ...args].join(" ")}; exit $LASTEXITCODE`;
  return {
    command: [POWERSHELL, "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-Command", text],
    data: { ...Object.fromEntries(scripts.map(({ path, content }) => [win32.basename(path), content])), ...data },
  };
}

function changeData(
  { windowsPassword, clearCheckpoints }: ChangeTask,
  { scripts, settings }: Delivery,
): Record<string, string> {
  return {
    "delivery.json": windowsFileList([...scripts, ...settings]),
    ...(clearCheckpoints ? { "clear-checkpoints.json": "{}" } : {}),
    // The password is kept out of delivery.json, which is copied to the node's disk.
    ...(windowsPassword === undefined ? {} : { password: windowsPassword }),
  };
}

export function windowsTask(task: NodeTask, delivery: Delivery): PackedTask {
  if (task.kind === "change") return pack("change.ps1", changeData(task, delivery));
  if (task.kind === "after-join") return pack("change.ps1", { "after-join.json": "{}" });
  if (task.kind === "logs") return pack("logs.ps1", {}, task.lines);
  throw new Error(`A Windows node cannot run the task ${task.kind}.`);
}
