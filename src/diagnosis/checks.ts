// Everything in which a live cluster differs from its description, or needs care.
import type { ClusterSpec } from "../description";
import { Replacement } from "../description/args";
import { otherNameOf, placeOf } from "../plan/names";
import { namedAsIn } from "../plan/places";
import type { NodePlan } from "../plan/types";
import type { Problem } from "../support/problems";
import { NAMESPACE } from "../kube/namespace";
import { isServiceHolder } from "../lifecycle/standby-service";
import { evictionOf } from "./eviction";
import { nearExpiry, nodeChecks, replaceAdvice } from "./node-checks";
import type { LiveCluster } from "./objects";
import { misplacedPods } from "./pod-checks";
import { skewedVersions } from "./skew-checks";
import { standbyOf, standbyService } from "./standby-checks";
import { storeChecks } from "./store-checks";

function describedNodes(spec: ClusterSpec, planned: readonly NodePlan[], cluster: LiveCluster): Problem[] {
  const live = new Map(cluster.nodes.map((node) => [node.metadata.name, node]));
  return planned.flatMap((plan) => {
    const node = live.get(plan.name);
    const adds = plan.role === "agent" && spec.pools[plan.pool]?.replacement === Replacement.AddFirst;
    const missing = `It is described, but not in the cluster${adds ? `, nor is ${otherNameOf(plan.name)}` : ""}. Run \`pulumi up\`, after \`pulumi refresh\` if its VM was deleted. If its VM runs and does not join, see \`hybrid-k8s logs ${plan.name}\`, or ${replaceAdvice(plan)}`;
    const problems =
      standbyOf(spec, plan, cluster) ??
      (node
        ? (evictionOf(plan, node) ?? nodeChecks.flatMap((check) => check({ spec, plan, node, cluster })))
        : [{ path: [], message: missing }]);
    return problems.map(({ path, message }) => ({ path: ["nodes", plan.name, ...path], message }));
  });
}

function doubles(planned: readonly NodePlan[]): Problem[] {
  const names = new Set(planned.map(({ name }) => name));
  return [...names]
    .filter((name) => name !== placeOf(name) && names.has(placeOf(name)))
    .map((name) => ({
      path: ["nodes", name],
      message: `It and ${placeOf(name)} hold the same place, since one is replacing the other. If no update is running, finish the last one with \`pulumi up\`.`,
    }));
}

function strangers(planned: readonly NodePlan[], { nodes, leaseHolders }: LiveCluster): Problem[] {
  const described = new Set(planned.map(({ name }) => name));
  const live = new Set(nodes.map(({ metadata }) => metadata.name));
  const unexpected = [...live]
    .filter((name) => !described.has(name))
    .map((name) => ({
      path: ["nodes", name],
      message: `It is in the cluster, but not in this description. Run \`pulumi up\` if it was scaled away. If no stack owns it and its VM is gone, run \`kubectl delete node ${name}\`.`,
    }));
  const leases = [...leaseHolders]
    .filter((name) => !isServiceHolder(name) && (!described.has(name) || !live.has(name)))
    .map((name) => ({
      path: ["nodes", name, "lease"],
      message: `It holds a Lease, so other nodes wait for it. If no update is running, run \`pulumi up\`. If it stays, delete it in the namespace ${NAMESPACE}.`,
    }));
  return [...unexpected, ...leases];
}

function clientCertificate({ clientCertificateExpiry, now }: LiveCluster): Problem[] {
  const when = nearExpiry(clientCertificateExpiry, now);
  if (when === undefined) return [];
  const message = `Its client certificate ${when}. Run \`pulumi up\`, which renews it, and save the kubeconfig output again.`;
  return [{ path: ["kubeconfig"], message }];
}

export function diagnose(spec: ClusterSpec, described: readonly NodePlan[], cluster: LiveCluster): Problem[] {
  const planned = namedAsIn(described, cluster.nodes);
  return [
    ...describedNodes(spec, planned, cluster),
    ...standbyService(spec, cluster),
    ...doubles(planned),
    ...strangers(planned, cluster),
    ...skewedVersions(cluster),
    ...misplacedPods(cluster),
    ...clientCertificate(cluster),
    ...storeChecks(spec, cluster),
  ];
}
