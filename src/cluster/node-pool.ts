// Joins a platform's machines to a cluster that exists. Nothing here knows which platform it is.
import * as pulumi from "@pulumi/pulumi";
import { planChecked } from "../bootstrap/check-cluster";
import type { NodePlan } from "../plan/types";
import { checkNodePoolSpec, type NodePoolSpecs } from "../description/node-pool";
import { asInNodePool } from "../description/node-pool/paths";
import { Report } from "../support/problems";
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

type PoolSpec = NodePoolSpecs[keyof NodePoolSpecs];

/** Checks and plans a node pool's description. Throws `InvalidInputError` with everything that is wrong with it. */
export function checkNodePool<Name extends keyof NodePoolSpecs>(input: unknown, platform: Name) {
  const report = new Report();
  return planChecked<NodePoolSpecs[Name]>(checkNodePoolSpec[platform](input, report), report, asInNodePool);
}

function fixedValuesOf(spec: PoolSpec): Record<string, pulumi.Input<string>> {
  if (!("azure" in spec)) return { name: spec.poolName };
  const { location, resourceGroupName, subnetId } = spec.azure;
  return {
    name: spec.poolName,
    "azure.location": location,
    "azure.resourceGroupName": resourceGroupName,
    "azure.subnetId": subnetId,
  };
}

function assumptionsOf(spec: PoolSpec) {
  const { podCidr, serviceCidr, dnsServiceIp, clusterDomain } = spec.network;
  const outsideSecurityGroup = "azure" in spec && spec.azure.applicationSecurityGroupId === undefined;
  const cloud = spec.cluster.cloudController ? ({ cloud: "azure" in spec ? "azure" : "vsphere" } as const) : {};
  return { podCidr, serviceCidr, dnsServiceIp, clusterDomain, ...cloud, outsideSecurityGroup };
}

/** Gives the `nodes` output. */
export function createNodePool(
  name: string,
  spec: PoolSpec,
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
      fixed: fixedValuesOf(spec),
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
