import type { Platform } from "../platform";
import type { Os } from "../support/node-paths";
import { scriptFiles, settingsFiles } from "./index";
import { linuxTask } from "./linux-task";
import { platformOfNode } from "./platform-of-node";
import type { ChangeTask, Delivery, NodeTask, PackedTask } from "./tasks";
import { windowsTask } from "./windows-task";

function deliveryOf(platforms: readonly Platform[], { node, facts, accounts }: ChangeTask): Delivery {
  const { bootstrap } = platformOfNode(platforms, node);
  return { scripts: scriptFiles(bootstrap, node), settings: settingsFiles(bootstrap, node, { facts, accounts }) };
}

/** A task as the command and the data of a Job. */
export function packTask(platforms: readonly Platform[], os: Os, task: NodeTask): PackedTask {
  const delivery = task.kind === "change" ? deliveryOf(platforms, task) : { scripts: [], settings: [] };
  return os === "linux" ? linuxTask(task, delivery) : windowsTask(task, delivery);
}
