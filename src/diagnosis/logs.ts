// A node's logs, or else whatever the cluster knows of it, and where to look.
import type { NodePlan } from "../plan/types";
import { nodePaths, type Os } from "../support/node-paths";
import { messageOf } from "../support/text";
import type { Api } from "../kube/api";
import { runTask } from "../kube/jobs";
import { isSilent, NODES } from "../kube/nodes";
import { readReports } from "../lifecycle/setup-reports";
import { type LiveNode, osOf, pauseImageOf } from "./objects";

const TASK_SECONDS = 180;

export type NodeLogs =
  { readonly logs: string } | { readonly reason: string; readonly setupReport?: string; readonly advice: string };

const systems = {
  linux: { title: "Linux", id: "RunShellScript", read: `tail -n 50 ${nodePaths.linux.setupLog}` },
  windows: { title: "Windows", id: "RunPowerShellScript", read: `Get-Content ${nodePaths.windows.setupLog} -Tail 50` },
} as const;

function whereToLook(name: string, os: Os, planned: NodePlan | undefined): string {
  const { title, id, read } = systems[os];
  const azure = `  On Azure: az vm run-command invoke -g GROUP -n ${name} --command-id ${id} --scripts '${read}'`;
  const vsphere = `  On vSphere, at the VM's console or over SSH: ${read}`;
  const ways = planned ? [planned.guest ? vsphere : azure] : [azure, vsphere];
  return [`A ${title} node's setup log is ${nodePaths[os].setupLog}.`, ...ways].join("\n");
}

export async function gatherLogs(api: Api, name: string, lines: number, planned?: NodePlan): Promise<NodeLogs> {
  const node = await api.find<LiveNode>(`${NODES}/${name}`);
  const without = async (reason: string): Promise<NodeLogs> => {
    const known = node ? osOf(node) : planned?.os;
    const candidates: readonly Os[] = known ? [known] : ["linux", "windows"];
    const advice = candidates.map((os) => whereToLook(name, os, planned)).join("\n");
    return { reason, setupReport: (await readReports(api, name)).at(-1), advice };
  };
  if (node === undefined) return without(`${name} is not in the cluster.`);
  if (isSilent(node)) return without(`The kubelet of ${name} has stopped reporting.`);
  const pauseImage = pauseImageOf(node) ?? planned?.pauseImage;
  if (pauseImage === undefined)
    return without(`${name} does not list its pause image. Give the cluster file that describes it, with --file.`);
  try {
    return {
      logs: await runTask(api, { name, os: osOf(node), pauseImage }, { kind: "logs", lines }, TASK_SECONDS, true),
    };
  } catch (error) {
    return without(messageOf(error));
  }
}
