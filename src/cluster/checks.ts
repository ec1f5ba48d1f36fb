// What a component's resources wait for, so that a refusal touches none of them.
import * as pulumi from "@pulumi/pulumi";
import type { NodePoolSpec } from "../description/node-pool";
import { isNodePool } from "../description/node-pool/kind";
import { asInNodePool } from "../description/node-pool/paths";
import type { ClusterSpec } from "../description/schema";
import { type Outline, refusalsOf } from "../plan/changes";
import { fixedValuesOf, outlineOfNode, planMachine } from "../plan/outline";
import { poolVersionsOf } from "../plan/pool-versions";
import { restoreIdOf } from "../plan/restore";
import type { NodePlan } from "../plan/types";
import type { FixedValues } from "../platform";
import { digestOf } from "../support/digest";
import { InvalidInputError } from "../support/problems";
import { messageOf } from "../support/text";
import { programError } from "./inputs";
import { Guard, piecemeal, Run } from "./resources";
import { knownValue } from "./unknown";

/** Older engines can corrupt the state when a replacement fails. */
export const OLDEST_PULUMI = "3.248.0";

/** Use these only in `dependsOn`. A resource with an input from the Guard would be replaced along with it. */
export interface Checks {
  /** For the keys, and for the resources that the Ledger itself needs: those that give the API its address. */
  readonly guarded: pulumi.Output<pulumi.Resource[]>;
  /** For every other resource. */
  readonly approved: pulumi.Output<pulumi.Resource[]>;
}

export interface OwnChecks extends Checks {
  readonly guard: Guard;
  /** Values that can never change, keyed by their dotted path. */
  readonly fixed: FixedValues;
  readonly approveWith: (ledger: pulumi.Resource, alsoAfter?: Resources) => void;
}

type Resources = pulumi.Input<pulumi.Resource[]>;

/** A `dependsOn` that waits for both. */
export const allOf = (one: Resources, other: Resources | undefined): pulumi.Output<pulumi.Resource[]> =>
  other === undefined ? pulumi.output(one) : pulumi.all([one, other]).apply((lists) => lists.flat());

function requireCurrentPulumi(): Promise<pulumi.Resource[]> {
  return pulumi.requirePulumiVersion(`>=${OLDEST_PULUMI}`).then(
    () => [],
    (error: unknown) => {
      throw programError(
        `pulumi-hybrid-k8s needs the Pulumi CLI ${OLDEST_PULUMI} or later, since an older one can corrupt the state. Nothing of the cluster was changed. Update the CLI.\n${messageOf(error)}`,
      );
    },
  );
}

const fixedValuesOfPool = (spec: NodePoolSpec) => ({
  name: spec.poolName,
  ...poolVersionsOf(spec),
  ...spec.platform.nodePool?.fixedValues?.(spec),
});

/** Only a master's generation can be a reason to refuse. */
function outlinesOf(spec: ClusterSpec, nodes: readonly NodePlan[]) {
  const generationOf = (node: NodePlan) =>
    node.role === "controlPlane" ? pulumi.unsecret(pulumi.output(planMachine(spec, node)).apply(digestOf)) : "";
  const watched = nodes.filter(({ role, address }) => role === "controlPlane" || address !== undefined);
  return Object.fromEntries(
    watched.map((node) => [node.name, { ...outlineOfNode(node), generation: generationOf(node) }]),
  );
}

/** A Guard that is not targeted checks nothing, and gives the last outline that it accepted. So the program compares them. */
function refuseUntargeted(name: string, spec: ClusterSpec, accepted: Partial<Outline>, wanted: Outline): void {
  const problems = accepted.fixed ? refusalsOf(accepted as Outline, wanted) : [];
  if (problems.length === 0) return;
  const { message } = new InvalidInputError(isNodePool(spec) ? problems.map(asInNodePool) : problems);
  throw programError(
    `The arguments of ${name} were refused.\n${message}\nA targeted update cannot ask the cluster. If this is wrong, run \`pulumi up\` without --target.`,
  );
}

export function createChecks(
  name: string,
  spec: ClusterSpec,
  nodes: readonly NodePlan[],
  opts: pulumi.ResourceOptions,
): OwnChecks {
  const fixed = isNodePool(spec) ? fixedValuesOfPool(spec as NodePoolSpec) : fixedValuesOf(spec);
  const { kubernetesVersion } = spec;
  const wanted = {
    kubernetesVersion,
    restore: restoreIdOf(spec),
    fixed: piecemeal<Outline["fixed"]>(fixed),
    nodes: piecemeal<Outline["nodes"]>(outlinesOf(spec, nodes)),
  };
  const run = new Run(name, { ...opts, dependsOn: requireCurrentPulumi() });
  // Never protected, since it must be free to replace itself. The resources that depend on it still keep a protected
  // cluster from being destroyed.
  const guard = new Guard(name, { ...wanted, component: name }, { ...opts, dependsOn: run, protect: false });
  const accepted = {
    kubernetesVersion: guard.kubernetesVersion,
    fixed: guard.fixed,
    nodes: guard.nodes,
    restore: knownValue(guard.restore),
  };
  const guarded = pulumi.output({ accepted, wanted }).apply((known): pulumi.Resource[] => {
    refuseUntargeted(name, spec, known.accepted, known.wanted);
    return [guard];
  });
  const [approved, resolve] = pulumi.deferredOutput<pulumi.Resource[]>();
  return {
    guard,
    fixed,
    guarded,
    approved,
    approveWith: (ledger, alsoAfter) => {
      resolve(allOf([ledger], alsoAfter));
    },
  };
}
