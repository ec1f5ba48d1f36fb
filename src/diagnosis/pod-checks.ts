// Finds pods that were put on a system that they cannot run on.
import type { Os } from "../support/node-paths";
import type { Problem } from "../support/problems";
import { type LiveCluster, type LivePod, OS_LABEL, osOf } from "./objects";

/** How container runtimes refuse an image of another system. */
const FOREIGN_IMAGE = /no match for platform|no matching manifest for|cannot be used on this platform/;

export const waitingOf = ({ status }: LivePod) =>
  [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])].flatMap(
    ({ state }) => state?.waiting ?? [],
  );

function whyMisplaced(pod: LivePod, os: Os): string | undefined {
  const declared = pod.spec.os?.name ?? pod.spec.nodeSelector?.[OS_LABEL];
  if (declared !== undefined && declared !== os) return `it is meant for ${declared}`;
  const waiting = waitingOf(pod);
  if (waiting.some(({ message = "" }) => FOREIGN_IMAGE.test(message))) return "its image has no build for that node";
  const choseIt = /kubernetes\.io\/(os|windows-build)/.test(JSON.stringify([pod.spec.nodeSelector, pod.spec.affinity]));
  if (os !== "windows" || declared !== undefined || choseIt) return undefined;
  const failure = waiting.find(({ reason = "" }) => /Err|BackOff/.test(reason))?.reason;
  return failure && `it names no system and fails with ${failure}`;
}

export function misplacedPods({ nodes, pods }: LiveCluster): Problem[] {
  const systems = new Map(nodes.map((node) => [node.metadata.name, osOf(node)]));
  return pods.flatMap((pod) => {
    const { nodeName = "" } = pod.spec;
    const os = systems.get(nodeName);
    const reason = os && whyMisplaced(pod, os);
    if (!reason) return [];
    const message = `It is on the ${os} node ${nodeName}, but ${reason}. Give its workload a nodeSelector for ${OS_LABEL} that fits its image.`;
    return [{ path: ["pods", pod.metadata.namespace, pod.metadata.name], message }];
  });
}
