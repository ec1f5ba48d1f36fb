// Calls the dynamic providers as the engine does in `pulumi up`, on a cluster in memory. No engine or cloud takes part.
import type { dynamic } from "@pulumi/pulumi";
import type { MemoryCluster } from "../rig/cluster/memory-cluster";
import { createProviders } from "../src/cluster/provider";
import type { ClusterLedgerInputs } from "../src/lifecycle/cluster-ledger";
import type { Context } from "../src/lifecycle/context";
import type { LedgerRecord } from "../src/lifecycle/ledger-record";
import { memberPlanOf, withoutSources } from "../src/plan/member-plan";
import { fixedValuesOf, outlineOfNode, planMachine } from "../src/plan/outline";
import { planTurns } from "../src/plan/turns";
import type { NodePlan } from "../src/plan/types";
import { checkCluster } from "../src/platforms";
import { digestOf } from "../src/support/digest";

const machineOf = ({ name }: NodePlan) => `machine-of-${name}`;

const tokenOf = ({ name }: NodePlan) => digestOf(name).replace(/^(.{6}).*/, "$1.0123456789abcdef");

/** What `createFleet` gives the Ledger, each Member and Readiness. */
function programOf(description: object, { access }: MemoryCluster, run: string) {
  const { spec, plan } = checkCluster(description);
  const byNode = <T>(valueOf: (node: NodePlan) => T) =>
    Object.fromEntries(plan.nodes.map((node) => [node.name, valueOf(node)]));
  const pace = { ...spec.rollout, ...spec.timeouts };
  const poolLimits = Object.fromEntries(Object.entries(spec.pools).map(([name, pool]) => [name, pool.maxUnavailable]));
  const settings = digestOf(plan.nodes.map(withoutSources));
  const ledger: ClusterLedgerInputs = {
    kubernetesVersion: spec.kubernetesVersion,
    fixed: fixedValuesOf(spec) as ClusterLedgerInputs["fixed"],
    nodes: byNode((node) => ({ ...outlineOfNode(node), generation: digestOf(planMachine(spec, node)) })),
    caCertificate: access.caCertificate,
    access,
    pace,
    poolLimits,
    run,
    settings,
  };
  const member = (node: NodePlan) => ({
    node: JSON.stringify(memberPlanOf(node)),
    machineId: machineOf(node),
    resourceId: machineOf(node),
    token: tokenOf(node),
    ...(node.os === "windows" ? { windowsPassword: "A-pa55word" } : {}),
    access,
    pace,
    poolLimit: poolLimits[node.pool] ?? 1,
  });
  const readiness = { access, settings, machines: byNode(machineOf), seconds: pace.readySeconds, hasCni: true };
  return { nodes: plan.nodes, poolLimits, ledger, member, readiness };
}

/** A stack that can create its nodes and change them in place. */
export class AdapterStack {
  readonly #state = new Map<string, { inputs: unknown; outs: unknown }>();

  constructor(private readonly cluster: MemoryCluster) {}

  async up(description: object, context: Context): Promise<void> {
    const providers = createProviders(context);
    const program = programOf(description, this.cluster, context.randomId());
    await providers.run.read!("run", { isPreview: false });
    const ledger: LedgerRecord = await this.#register("ledger", providers.ledger, program.ledger);
    const turns = planTurns(program.nodes, ledger, program.poolLimits);
    const members = new Map<string, Promise<unknown>>();
    const takeTurn = async (node: NodePlan) => {
      // By then `members` has every node.
      await Promise.resolve();
      await Promise.all(turns.get(node.name)!.map((name) => members.get(name)!));
      if (!this.#state.has(node.name)) await this.cluster.start(node, tokenOf(node));
      await this.#register(node.name, providers.member, program.member(node));
    };
    for (const node of program.nodes) members.set(node.name, takeTurn(node));
    await Promise.all(members.values());
    await this.#register("readiness", providers.readiness, program.readiness);
  }

  /** `check` is given the stored inputs, and `diff` and `update` the stored outputs. */
  async #register<Inputs, Outputs>(id: string, provider: dynamic.ResourceProvider<Inputs, Outputs>, given: object) {
    const old = this.#state.get(id) as { inputs: Inputs; outs: Outputs } | undefined;
    const checked = await provider.check?.(old?.inputs ?? ({} as Inputs), given as Inputs);
    if (checked?.failures?.length) throw new Error(checked.failures.map(({ reason }) => reason).join("\n"));
    const inputs = checked?.inputs ?? (given as Inputs);
    const step = async () => {
      if (!old) return provider.create(inputs);
      const { changes, replaces } = await provider.diff!(id, old.outs, inputs);
      if (replaces?.length) throw new Error(`${id} would be replaced.`);
      return changes ? provider.update!(id, old.outs, inputs) : old;
    };
    const { outs } = await step();
    this.#state.set(id, { inputs, outs });
    return outs!;
  }
}
