// The nodes of one component, from their Ledger to their Members. A cluster and a node pool both have them.
import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import type { Account } from "../bootstrap/types";
import { memberPlanOf, withoutSources } from "../plan/member-plan";
import { needsApprover } from "../description/serving-certificates";
import { certificateNamesOf } from "../plan/metrics-server";
import { placeOf } from "../plan/names";
import { outlineOfNode, planMachine } from "../plan/outline";
import { headroomsOf } from "../plan/places";
import { standbyPolicyOf, standbyUseOf } from "../plan/standby";
import type { NodePlan } from "../plan/types";
import { isNodePool } from "../description/node-pool/kind";
import type { ClusterSpec, PoolSpec } from "../description/schema";
import { digestOf } from "../support/digest";
import { mapValues } from "../support/values";
import { checkedAccount, masterAccounts, nodeAccounts } from "./accounts";
import type { ClusterNode } from "./outputs";
import type { Boot, Machine, MachineBuilder } from "./infrastructure";
import type { Access } from "../kube/api";
import type { LedgerInputs } from "../lifecycle/ledger-record";
import { allOf, type OwnChecks } from "./checks";
import { placedNodes } from "./places";
import { type Inputs, type Ledger, Member, piecemeal } from "./resources";
import { restoreOfRun } from "./restore";
import { replacementTriggers } from "./triggers";
import { createTurns, type Turns } from "./turns";

export interface FleetArgs extends Pick<Boot, "keys" | "facts"> {
  readonly spec: ClusterSpec;
  readonly nodes: readonly NodePlan[];
  readonly builder: MachineBuilder;
  readonly access: pulumi.Output<Access>;
  readonly checks: OwnChecks;
  /** Digests of the keys, which can never change either. */
  readonly fixedKeys: Readonly<Record<string, pulumi.Input<string>>>;
  readonly createLedger: (inputs: Inputs<LedgerInputs>, opts: pulumi.ResourceOptions) => Ledger;
  /** The cluster's anchor (see `JoinKeys`), if this program has it. Pulumi calls no Member's delete when that goes too. */
  readonly deletedWith: pulumi.Resource | undefined;
}

export interface Fleet {
  readonly members: Promise<Member[]>;
  /** What boots each machine, and the Members of the nodes that were in the cluster before this run. */
  readonly underWay: Promise<pulumi.Output<pulumi.Resource[]>>;
  /** The same, of the masters alone. */
  mastersUnderWay(): Fleet["underWay"];
  /** What a Readiness watches. */
  readonly watched: {
    readonly access: pulumi.Output<Access>;
    readonly settings: pulumi.Output<string>;
    readonly machines: pulumi.Output<Record<string, string>>;
    readonly seconds: number;
  };
  readonly nodes: pulumi.Output<Record<string, ClusterNode>>;
}

const paceOf = ({ rollout, timeouts }: ClusterSpec) => ({ ...rollout, ...timeouts });

const poolLimitsOf = ({ pools }: ClusterSpec) => mapValues<PoolSpec, number>(pools, (pool) => pool.maxUnavailable);

export function createFleet(name: string, args: FleetArgs, opts: pulumi.ResourceOptions): Fleet {
  const { spec, nodes, builder, keys, facts, access, checks } = args;
  // Identifies this run of the program. Under the Automation API, one process has many.
  const run = randomBytes(6).toString("hex");
  const agentAccounts = nodeAccounts(name, spec, builder.pullIdentity);
  const accounts = masterAccounts(name, spec, agentAccounts, builder.storeIdentity);
  const password = nodes.some(({ os }) => os === "windows") ? builder.windowsPassword : "";
  const settings = blindDigest(keys, [
    digestOf(nodes.map(withoutSources)),
    password,
    accounts,
    ...(builder.changedInTurn ?? []),
  ]);
  const owner = blindDigest(keys, []);
  const ledger = args.createLedger(
    { ...ledgerInputs(args, accounts && blindDigest(keys, [accounts])), run, settings, owner },
    { ...opts, dependsOn: allOf(checks.guarded, builder.vetting?.vetted) },
  );
  checks.approveWith(ledger, builder.vetting?.vetRebuilds(ledger.rebuilds));
  const restore = restoreOfRun(ledger, spec, run);
  const answers = Promise.all([placedNodes(ledger, nodes), replacementTriggers(ledger, nodes, builder), restore]);
  const built = answers.then(([placed, triggerOf, { permit }]) => {
    const members = new Map<string, Member>();
    const turns = createTurns(ledger, placed.nodes, poolLimitsOf(spec), placed.successors, members);
    const boot: Boot = {
      nodes: placed.nodes,
      keys,
      facts,
      accounts,
      founding: ledger.foundingRun.apply((foundingRun) => foundingRun === run || permit !== undefined),
      restore: permit,
      // A targeted update may build a node that the Ledger has not heard of.
      attempt: (node) => ledger.boots.apply((boots) => boots?.[node.name] ?? builder.bootDigest?.(node) ?? ""),
      machineOptions: (node) => ({
        dependsOn: turns.ofMachine(node),
        replacementTrigger: triggerOf(node),
        deleteBeforeReplace: true,
      }),
    };
    const machines = builder.createMachines(boot);
    createMembers(name, args, { machines, boot, members, turns, owner, agentAccounts }, opts);
    return { machines, members };
  });
  const instances = built.then(({ machines }) =>
    Object.fromEntries(machines.map(({ node, instanceId }) => [node.name, instanceId])),
  );
  const underWayAmong = async (isWanted: (node: NodePlan) => boolean) => {
    const { machines, members } = await built;
    const wanted = machines.filter(({ node }) => isWanted(node));
    const restored = (await restore).isOpen ? nodes.filter(({ role }) => role === "controlPlane") : [];
    return ledger.roster.apply((roster = []) => {
      const joined = new Set([...roster, ...restored.map((node) => node.name)]);
      const ofJoined = wanted.flatMap(({ node }) => (joined.has(node.name) ? (members.get(node.name) ?? []) : []));
      return [...wanted.map(({ booted }) => booted), ...ofJoined];
    });
  };
  return {
    members: built.then(({ members }) => [...members.values()]),
    underWay: underWayAmong(() => true),
    mastersUnderWay: () => underWayAmong(({ role }) => role === "controlPlane"),
    watched: { access, settings, machines: pulumi.output(instances), seconds: spec.timeouts.readySeconds },
    nodes: pulumi.output(built.then(({ machines, members }) => describeNodes(machines, members))),
  };
}

/** A secret of the stack's is mixed in, so that the digest is no help in guessing a password. */
const blindDigest = ({ salt }: FleetArgs["keys"], values: unknown[]): pulumi.Output<string> =>
  pulumi.unsecret(pulumi.output([salt, ...values]).apply(digestOf));

function ledgerInputs(
  { spec, nodes, builder, checks, fixedKeys, access }: FleetArgs,
  ofAccounts?: pulumi.Output<string>,
) {
  const bootOf = (node: NodePlan) => {
    const digest = builder.bootDigest?.(node);
    return digest && ofAccounts && node.role === "controlPlane" ? ofAccounts.apply((more) => digest + more) : digest;
  };
  const outlineOf = (node: NodePlan) => ({
    ...outlineOfNode(node),
    generation: builder.generation(node),
    boot: bootOf(node),
    zone: node.zone,
  });
  return {
    kubernetesVersion: spec.kubernetesVersion,
    fixed: piecemeal<LedgerInputs["fixed"]>({ ...checks.fixed, ...fixedKeys }),
    guard: checks.guard.component,
    nodes: piecemeal<LedgerInputs["nodes"]>(Object.fromEntries(nodes.map((node) => [node.name, outlineOf(node)]))),
    access,
    pace: paceOf(spec),
    poolLimits: poolLimitsOf(spec),
    headrooms: headroomsOf(spec),
    standby: standbyUseOf(spec),
  };
}

interface Built {
  readonly machines: readonly Machine[];
  readonly boot: Boot;
  /** To be filled in. */
  readonly members: Map<string, Member>;
  readonly turns: Turns;
  readonly owner: pulumi.Output<string>;
  readonly agentAccounts: Boot["accounts"];
}

function createMembers(
  name: string,
  { spec, nodes, keys, access, builder, deletedWith }: FleetArgs,
  { machines, boot, members, turns, owner, agentAccounts }: Built,
  opts: pulumi.ResourceOptions,
): void {
  const [pace, poolLimits] = [paceOf(spec), poolLimitsOf(spec)];
  const domainAccounts = mapValues<PoolSpec, pulumi.Output<Account> | undefined>(
    spec.pools,
    ({ domain }, pool) =>
      domain && checkedAccount(name, [...(isNodePool(spec) ? ["pool"] : ["pools", pool]), "domain"], domain),
  );
  const described = new Map(nodes.map((node) => [node.name, node]));
  for (const { node, vm, instanceId, joinToken, booted, facts, reportsAddresses } of machines) {
    const certificateNames = () => pulumi.output(facts.addresses).apply((all) => certificateNamesOf(node, all));
    const standby = standbyPolicyOf(spec, node);
    const accounts = node.role === "controlPlane" ? boot.accounts : agentAccounts;
    const inputs = {
      node: JSON.stringify(memberPlanOf(node)),
      machine: planMachine(spec, node),
      machineId: instanceId,
      resourceId: vm.id,
      access,
      token: keys.joinToken(node.name),
      joinToken,
      owner,
      // As the Ledger has it.
      generation: builder.generation(described.get(placeOf(node.name)) ?? node),
      ...(node.os === "windows" ? { windowsPassword: builder.windowsPassword } : {}),
      ...(accounts ? { accounts } : {}),
      ...(node.domain ? { domainAccount: domainAccounts[node.pool] } : {}),
      ...(needsApprover(spec) ? { certificateNames: certificateNames() } : {}),
      ...(standby ? { standby, vmId: facts.vmId } : {}),
      ...(standby && reportsAddresses ? { lastAddresses: pulumi.output(facts.addresses) } : {}),
      pace,
      poolLimit: poolLimits[node.pool] ?? 1,
    };
    // Pulumi searches all that an output holds for unknowns, so the other resources stay outside it. It flattens the list.
    const dependsOn = [booted, turns.ofMember(node)] as pulumi.Input<pulumi.Resource>[];
    members.set(node.name, new Member(`${name}-${node.name}`, inputs, { ...opts, dependsOn, deletedWith }));
  }
}

/**
 * Falls back on the Member's stored addresses only when the machine reports none, since a preview does not know the
 * outputs of a Member that changes.
 */
function addressesOf({ addresses }: Machine["facts"], member: Member | undefined) {
  const last = member?.lastAddresses?.apply((kept) => kept ?? []);
  return last ? pulumi.output(addresses).apply((now) => (now.length > 0 ? pulumi.output(now) : last)) : addresses;
}

function describeNodes(
  machines: readonly Machine[],
  members: ReadonlyMap<string, Member>,
): pulumi.Output<Record<string, ClusterNode>> {
  const entries = machines.map(({ node: { name, pool, index, role, os, zone, windows }, facts }) => {
    const addresses = addressesOf(facts, members.get(name));
    return [name, { name, pool, index, role, os, zone, windowsBuild: windows?.build, ...facts, addresses }] as const;
  });
  return pulumi.output(Object.fromEntries(entries));
}
