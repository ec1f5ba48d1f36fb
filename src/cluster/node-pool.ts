// Joins a platform's machines to a cluster that exists. Nothing here knows which platform it is.
import * as pulumi from "@pulumi/pulumi";
import type { NodePoolSpec } from "../description/node-pool";
import type { NodePlan } from "../plan/types";
import { quoted } from "../support/text";
import { claim } from "./claims";
import { createFleet } from "./fleet";
import { checkArguments } from "./inputs";
import { createJoinKeys } from "./keys";
import { accessInKubeconfig } from "../kube/kubeconfig";
import type { ClusterNode } from "./outputs";
import type { MachineBuilder } from "./infrastructure";
import { factsOf } from "../kube/api";
import { Ledger, PoolReadiness } from "./resources";

function assumptionsOf(spec: NodePoolSpec) {
  const { podCidr, serviceCidr, dnsServiceIp, clusterDomain } = spec.network;
  const { name, nodePool } = spec.platform;
  const cloud = spec.cluster.cloudController ? { cloud: name } : {};
  return { podCidr, serviceCidr, dnsServiceIp, clusterDomain, ...cloud, ...nodePool?.assumptions?.(spec) };
}

/** Gives the `nodes` output. */
export function createNodePool(
  name: string,
  spec: NodePoolSpec,
  nodes: readonly NodePlan[],
  builder: MachineBuilder,
  opts: pulumi.ResourceOptions,
): pulumi.Output<Record<string, ClusterNode>> {
  const access = pulumi.secret(spec.cluster.kubeconfig).apply((text) => {
    const found = checkArguments(name, () => accessInKubeconfig(text, ["cluster", "kubeconfig"]));
    claim(name, { id: [found.caCertificate], kind: "cluster" }, [
      { path: ["name"], what: `the pool name ${quoted(spec.poolName)}` },
    ]);
    return { ...found, nodePool: spec.poolName };
  });
  const fleet = createFleet(
    name,
    {
      spec,
      nodes,
      builder,
      access,
      keys: createJoinKeys(name, opts),
      facts: pulumi.unsecret(access.apply(factsOf)),
      fixed: { name: spec.poolName, ...spec.platform.nodePool?.fixedValues?.(spec) },
      createLedger: (inputs) => new Ledger(name, { ...inputs, assumptions: assumptionsOf(spec) }, opts),
    },
    opts,
  );
  new PoolReadiness(
    name,
    { ...fleet.watched, hasCni: spec.cluster.hasCni },
    { ...opts, dependsOn: [...fleet.members] },
  );
  return fleet.nodes;
}
