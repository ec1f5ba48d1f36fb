// The nodes of one component, from their Ledger to their Members. A cluster and a node pool both have them.
import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import type { Account } from "../bootstrap/types";
import { memberPlanOf } from "../plan/member-plan";
import { outlineOfNode, planMachine } from "../plan/outline";
import { planTurns } from "../plan/turns";
import type { NodePlan } from "../plan/types";
import { isNodePool } from "../description/node-pool/kind";
import type { ClusterSpec, PoolSpec } from "../description/schema";
import { digestOf } from "../support/digest";
import { mapValues } from "../support/values";
import { checkedAccount, nodeAccounts } from "./accounts";
import type { ClusterNode } from "./outputs";
import type { Boot, Machine, MachineBuilder } from "./infrastructure";
import type { Access } from "../kube/api";
import type { LedgerInputs } from "../lifecycle/ledger-record";
import { type Inputs, type Ledger, Member } from "./resources";

export interface FleetArgs extends Pick<Boot, "keys" | "facts"> {
  readonly spec: ClusterSpec;
  readonly nodes: readonly NodePlan[];
  readonly builder: MachineBuilder;
  readonly access: pulumi.Output<Access>;
  /** Values that can never change, keyed by their dotted path. */
  readonly fixed: Readonly<Record<string, pulumi.Input<string>>>;
  readonly createLedger: (inputs: Inputs<LedgerInputs>) => Ledger;
}

export interface Fleet {
  readonly machines: readonly Machine[];
  readonly members: readonly Member[];
  /** The Members of the nodes that were in the cluster before this run. */
  readonly joined: pulumi.Output<Member[]>;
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
  const { spec, nodes, builder, keys, facts, access } = args;
  // Identifies this run of the program. Under the Automation API, one process has many.
  const run = randomBytes(6).toString("hex");
  const accounts = nodeAccounts(name, spec, builder.pullIdentity);
  const password = nodes.some(({ os }) => os === "windows") ? builder.windowsPassword : "";
  const settings = blindDigest(keys, [digestOf(nodes), password, accounts, ...(builder.changedInTurn ?? [])]);
  const ledger = args.createLedger({ ...ledgerInputs(args, accounts && blindDigest(keys, [accounts])), run, settings });
  // Filled in below, before the Ledger's outputs can arrive and ask for it.
  const members = new Map<string, Member>();
  const membersNamed = (names: readonly (string | undefined)[]) =>
    names.flatMap((node) => members.get(node ?? "") ?? []);
  const turns = ledger.roster.apply((roster) => planTurns(nodes, new Set(roster), poolLimitsOf(spec)));
  const boot: Boot = {
    keys,
    facts,
    accounts,
    founding: ledger.foundingRun.apply((foundingRun) => foundingRun === run),
    attempt: (node) => ledger.boots.apply((boots) => boots[node.name] ?? ""),
    turn: (node) => turns.apply((before) => membersNamed([before.get(node.name)])),
  };
  const machines = builder.createMachines(boot);
  createMembers(name, args, { machines, boot, members }, opts);
  const instances = pulumi.output(Object.fromEntries(machines.map(({ node, instanceId }) => [node.name, instanceId])));
  return {
    machines,
    members: [...members.values()],
    joined: ledger.roster.apply(membersNamed),
    watched: { access, settings, machines: instances, seconds: spec.timeouts.readySeconds },
    nodes: describeNodes(machines),
  };
}

/** A secret of the stack's is mixed in, so that the digest is no help in guessing a password. */
const blindDigest = ({ salt }: FleetArgs["keys"], values: unknown[]): pulumi.Output<string> =>
  pulumi.unsecret(pulumi.output([salt, ...values]).apply(digestOf));

/** Pulumi resolves the outputs within an input one by one. In `pulumi.output`, one unknown would hide all the rest. */
const piecemeal = <T>(inputs: pulumi.Inputs) => inputs as pulumi.Input<T>;

function ledgerInputs({ spec, nodes, builder, fixed, access }: FleetArgs, ofAccounts?: pulumi.Output<string>) {
  const bootOf = (node: NodePlan) => {
    const digest = builder.bootDigest?.(node);
    return digest && ofAccounts && node.role === "controlPlane" ? ofAccounts.apply((more) => digest + more) : digest;
  };
  const outlineOf = (node: NodePlan) => ({
    ...outlineOfNode(node),
    generation: builder.generation(node),
    boot: bootOf(node),
  });
  return {
    kubernetesVersion: spec.kubernetesVersion,
    fixed: piecemeal<LedgerInputs["fixed"]>(fixed),
    nodes: piecemeal<LedgerInputs["nodes"]>(Object.fromEntries(nodes.map((node) => [node.name, outlineOf(node)]))),
    access,
    pace: paceOf(spec),
    poolLimits: poolLimitsOf(spec),
  };
}

/** etcd takes one new member at a time, so masters join in turn. New agents then join all at once. */
function createMembers(
  name: string,
  { spec, keys, access, builder }: FleetArgs,
  { machines, boot, members }: { machines: readonly Machine[]; boot: Boot; members: Map<string, Member> },
  opts: pulumi.ResourceOptions,
): void {
  const [pace, poolLimits] = [paceOf(spec), poolLimitsOf(spec)];
  const domainAccounts = mapValues<PoolSpec, pulumi.Output<Account> | undefined>(
    spec.pools,
    ({ domain }, pool) =>
      domain && checkedAccount(name, [...(isNodePool(spec) ? ["pool"] : ["pools", pool]), "domain"], domain),
  );
  let lastMaster: Member[] = [];
  for (const { node, vm, instanceId, booted } of machines) {
    const inputs = {
      node: JSON.stringify(memberPlanOf(node)),
      machine: planMachine(spec, node),
      machineId: instanceId,
      resourceId: vm.id,
      access,
      token: keys.joinToken(node.name),
      ...(node.os === "windows" ? { windowsPassword: builder.windowsPassword } : {}),
      ...(boot.accounts ? { accounts: boot.accounts } : {}),
      ...(node.domain ? { domainAccount: domainAccounts[node.pool] } : {}),
      pace,
      poolLimit: poolLimits[node.pool] ?? 1,
    };
    // Pulumi searches all that an output holds for unknowns, so the other resources stay outside it. It flattens the list.
    const dependsOn = [booted, ...lastMaster, boot.turn(node)] as pulumi.Input<pulumi.Resource>[];
    const member = new Member(`${name}-${node.name}`, inputs, { ...opts, dependsOn });
    members.set(node.name, member);
    if (node.role === "controlPlane") lastMaster = [member];
  }
}

function describeNodes(machines: readonly Machine[]): pulumi.Output<Record<string, ClusterNode>> {
  const entries = machines.map(({ node: { name, pool, role, os, zone, windows }, facts }) => {
    return [name, { name, pool, role, os, zone, windowsBuild: windows?.build, ...facts }] as const;
  });
  return pulumi.output(Object.fromEntries(entries));
}
