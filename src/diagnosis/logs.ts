// A node's logs, or else whatever the cluster knows of it, and where to look.
import { platformOfNode } from "../bootstrap/platform-of-node";
import type { NodePlan } from "../plan/types";
import type { Platform } from "../platform";
import { nodePaths, type Os } from "../support/node-paths";
import { messageOf } from "../support/text";
import type { Api } from "../kube/api";
import { isSilent, NODES } from "../kube/nodes";
import { readReports } from "../lifecycle/setup-reports";
import { isResting, readState } from "../lifecycle/standby-state";
import { runTask } from "../lifecycle/tasks";
import { type LiveNode, osOf, pauseImageOf } from "./objects";

const TASK_SECONDS = 180;

export type NodeLogs =
  { readonly logs: string } | { readonly reason: string; readonly setupReport?: string; readonly advice: string };

const systems = {
  linux: { title: "Linux", read: `tail -n 50 ${nodePaths.linux.setupLog}` },
  windows: { title: "Windows", read: `Get-Content ${nodePaths.windows.setupLog} -Tail 50` },
} as const;

/** Without a plan or a provider id to tell, the node may be on any platform. */
function possiblePlatforms(platforms: readonly Platform[], planned?: NodePlan, providerId?: string) {
  if (planned) return [platformOfNode(platforms, planned)];
  const named = platforms.find(({ name }) => providerId?.startsWith(`${name}://`));
  return named ? [named] : platforms;
}

function whereToLook(name: string, os: Os, platforms: readonly Platform[], providerId?: string): string {
  const { title, read } = systems[os];
  const ways = platforms.map(({ diagnosis }) => `  ${diagnosis.howToRun({ name, os, providerId }, read)}`);
  return [`A ${title} node's setup log is ${nodePaths[os].setupLog}.`, ...ways].join("\n");
}

export async function gatherLogs(
  api: Api,
  platforms: readonly Platform[],
  name: string,
  lines: number,
  planned?: NodePlan,
): Promise<NodeLogs> {
  const node = await api.find<LiveNode>(`${NODES}/${name}`);
  const without = async (reason: string): Promise<NodeLogs> => {
    const known = node ? osOf(node) : planned?.os;
    const candidates: readonly Os[] = known ? [known] : ["linux", "windows"];
    const providerId = node?.spec?.providerID;
    const possible = possiblePlatforms(platforms, planned, providerId);
    const advice = candidates.map((os) => whereToLook(name, os, possible, providerId)).join("\n");
    return { reason, setupReport: (await readReports(api, name)).at(-1), advice };
  };
  if (node === undefined) {
    const isAsleep = isResting(await readState(api, name));
    return without(isAsleep ? `${name} is asleep. Start its VM to read its logs.` : `${name} is not in the cluster.`);
  }
  if (isSilent(node)) return without(`The kubelet of ${name} has stopped reporting.`);
  const pauseImage = pauseImageOf(node) ?? planned?.pauseImage;
  if (pauseImage === undefined)
    return without(`${name} does not list its pause image. Give the cluster file that describes it, with --file.`);
  try {
    return {
      logs: await runTask(
        api,
        platforms,
        { name, os: osOf(node), pauseImage },
        { kind: "logs", lines },
        TASK_SECONDS,
        true,
      ),
    };
  } catch (error) {
    return without(messageOf(error));
  }
}
