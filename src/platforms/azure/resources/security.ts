// Security groups go on the network interfaces, so that a user's own subnet is left as it is.
import { ApplicationSecurityGroup } from "@pulumi/azure-native/network/applicationSecurityGroup";
import { NetworkSecurityGroup } from "@pulumi/azure-native/network/networkSecurityGroup";
import { SecurityRule, type SecurityRuleArgs } from "@pulumi/azure-native/network/securityRule";
import * as pulumi from "@pulumi/pulumi";
import { API_PORT } from "../../../bootstrap/types";
import type { Role } from "../../../plan/types";
import type { AzureClusterSpec } from "../description/schema";
import { ApiAccess } from "../description/args";
import type { Network } from "./network";
import type { Scope } from "./scope";

export interface Security {
  /** Every node's interface is in this group, which is how the rules know a node from its neighbours. */
  readonly nodesGroupId: pulumi.Output<string>;
  readonly groups: Readonly<
    Record<Role, { id: pulumi.Output<string>; name: pulumi.Output<string>; rules: pulumi.Resource[] }>
  >;
}

type Rule = Partial<SecurityRuleArgs> & { priority: number };
type Rules = Readonly<Record<string, Rule | false>>;

const anyPort = { protocol: "*", destinationPortRange: "*" };
const apiPort = { protocol: "Tcp", destinationPortRange: String(API_PORT) };

/** SSH, RPC, SMB, remote desktop, VXLAN, Typha, WinRM and the kubelet. */
const managementPorts = ["22", "135", "445", "3389", "4789", "5473", "5985-5986", "10250"];

/** The cloud controller adds rules for Services from priority 500 on. */
function rulesByRole(
  { azure, addons, network }: AzureClusterSpec,
  { natAddress }: Network,
  nodesGroupId: pulumi.Output<string>,
) {
  const isPublic = azure.apiAccess === ApiAccess.Public;
  const nodes = [{ id: nodesGroupId }];
  const everyNode: Rules = {
    nodes: { priority: 100, ...anyPort, sourceApplicationSecurityGroups: nodes },
    // A user's own CNI may route pod traffic without encapsulation.
    pods: !addons.calico.enabled && { priority: 110, ...anyPort, sourceAddressPrefix: network.podCidr },
    admin: azure.adminAllowedCidrs.length > 0 && {
      priority: 120,
      protocol: "Tcp",
      destinationPortRanges: ["22", "3389"],
      sourceAddressPrefixes: azure.adminAllowedCidrs,
    },
  };
  const apiClients = azure.apiAllowedCidrs
    ? { sourceAddressPrefixes: azure.apiAllowedCidrs }
    : { sourceAddressPrefix: isPublic ? "Internet" : "VirtualNetwork" };
  const controlPlane: Rules = {
    ...everyNode,
    api: { priority: 130, ...apiPort, ...apiClients },
    "api-from-nat": isPublic &&
      natAddress !== undefined && { priority: 140, ...apiPort, sourceAddressPrefix: natAddress },
    "api-probe": { priority: 150, ...apiPort, sourceAddressPrefix: "AzureLoadBalancer" },
    "deny-others": { priority: 4096, ...anyPort, access: "Deny", sourceAddressPrefix: "*" },
  };
  // Other ports keep Azure's default, the virtual network only, which internal LoadBalancer Services rely on.
  const agent: Rules = {
    ...everyNode,
    "deny-management": {
      priority: 400,
      access: "Deny",
      protocol: "*",
      destinationPortRanges: managementPorts,
      sourceAddressPrefix: "VirtualNetwork",
      destinationApplicationSecurityGroups: nodes,
    },
  };
  return { controlPlane, agent };
}

/**
 * Each rule is a separate resource. An inline list on the group would erase the rules that the cloud controller adds.
 */
function createGroup({ name, cluster, placed, opts }: Scope, purpose: string, rules: Rules) {
  const group = new NetworkSecurityGroup(
    `${name}-${purpose}`,
    { ...placed, networkSecurityGroupName: `${cluster}-${purpose}` },
    opts,
  );
  const created: SecurityRule[] = [];
  const createRule = (securityRuleName: string, rule: Rule) => {
    const args = {
      resourceGroupName: placed.resourceGroupName,
      networkSecurityGroupName: group.name,
      securityRuleName,
      direction: "Inbound",
      access: "Allow",
      protocol: "*",
      sourcePortRange: "*",
      ...(rule.destinationApplicationSecurityGroups ? {} : { destinationAddressPrefix: "*" }),
      ...rule,
    };
    // Azure turns away a second change to a group while one is under way.
    return new SecurityRule(`${name}-${purpose}-${securityRuleName}`, args, { ...opts, dependsOn: created.slice(-1) });
  };
  for (const [ruleName, rule] of Object.entries(rules)) if (rule) created.push(createRule(ruleName, rule));
  return { id: group.id, name: group.name, rules: created };
}

export function createSecurity(scope: Scope, spec: AzureClusterSpec, network: Network): Security {
  const args = { ...scope.placed, applicationSecurityGroupName: `${scope.cluster}-nodes` };
  const nodesGroupId = pulumi.output(new ApplicationSecurityGroup(scope.name, args, scope.opts).id);
  const rules = rulesByRole(spec, network, nodesGroupId);
  const groups = {
    controlPlane: createGroup(scope, "masters", rules.controlPlane),
    agent: createGroup(scope, "agents", rules.agent),
  };
  return { nodesGroupId, groups };
}
