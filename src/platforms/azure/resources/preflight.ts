// Runs the preflight with the credentials of the component's provider. It runs in the program and is no resource, so the
// token never reaches the state, and an earlier run's verdict is never taken for this one's.
import * as pulumi from "@pulumi/pulumi";
import type { Vetting } from "../../../cluster/infrastructure";
import { logWarnings, programError } from "../../../cluster/inputs";
import { knownValue } from "../../../cluster/unknown";
import { isNodePool } from "../../../description/node-pool/kind";
import { asInNodePool } from "../../../description/node-pool/paths";
import { surgeOf } from "../../../description/surge";
import { systemClock } from "../../../kube/system-clock";
import { groupPathOf } from "../../../plan/group-path";
import type { NodePlan } from "../../../plan/types";
import { digestOf } from "../../../support/digest";
import { InvalidInputError, type Problem } from "../../../support/problems";
import { ApiAccess } from "../description/args";
import { cloudOf } from "../description/regions";
import type { AzureClusterSpec, AzureGroupSpec } from "../description/schema";
import { azureGroupOf, defaultImage, planAzureMachine } from "../plan/machine";
import { preflight, SWITCH, unasked, type Update } from "../preflight";
import { Arm } from "../preflight/arm";
import { endpointOf, endpoints, httpsTransport } from "../preflight/https";
import type { Place, Reference, Wanted } from "../preflight/types";
import { generationOf } from "./generation";
import { tokenFor } from "./token";

export interface PreflightArgs {
  readonly name: string;
  readonly spec: AzureClusterSpec;
  readonly nodes: readonly NodePlan[];
  readonly parent: pulumi.Resource;
  readonly subscriptionId: pulumi.Input<string>;
  readonly group: pulumi.Input<string>;
  /** The preflight waits for the Guard, which gives a clearer error for a changed region or subnet. */
  readonly guarded: pulumi.Output<unknown>;
}

/**
 * Whether this input comes from another resource, which the update may still create or change after the preview has
 * looked at it.
 */
const mayChange = (input: unknown) => pulumi.runtime.isDryRun() && typeof input !== "string";

function referencesOf(group: AzureGroupSpec): Promise<Reference[]> {
  const given = [
    { field: ["diskEncryptionSetId"], id: group.diskEncryptionSetId },
    { field: ["capacityReservationGroupId"], id: group.capacityReservationGroupId },
    ...(group.identityIds ?? []).map((id, index) => ({ field: ["identityIds", index], id })),
  ].filter(({ id }) => id !== undefined);
  return Promise.all(
    given.map(async ({ field, id }) => ({ field, id: await knownValue(id), mayChange: mayChange(id) })),
  );
}

async function wantedOf(spec: AzureClusterSpec, node: NodePlan): Promise<Wanted> {
  const plan = planAzureMachine(spec, node);
  const { name, os, role } = node;
  const wanted = {
    ...plan,
    name,
    os,
    isMaster: role === "controlPlane",
    path: groupPathOf(node),
    surge: surgeOf(azureGroupOf(spec, node)),
    generation: await knownValue(generationOf(spec, node)),
    references: await referencesOf(azureGroupOf(spec, node)),
  };
  const { id: given, ...named } = plan.image ?? defaultImage(plan);
  if (given === undefined) return { ...wanted, image: named };
  const id = await knownValue(given);
  return { ...wanted, image: id === undefined ? undefined : { ...named, id }, imageMayCome: mayChange(given) };
}

async function updateOf({ spec, nodes, group }: PreflightArgs): Promise<Update> {
  const { subnetId, apiAccess } = spec.azure;
  const balancer = apiAccess === ApiAccess.Private ? `${spec.name}-api` : undefined;
  return {
    machines: await Promise.all(nodes.map((node) => wantedOf(spec, node))),
    group: await knownValue(group),
    ranges: { ...spec.network, hasProxy: spec.proxy !== undefined },
    subnet:
      subnetId === undefined ? undefined : { id: await knownValue(subnetId), mayChange: mayChange(subnetId), balancer },
  };
}

async function placeOf({ spec, parent, subscriptionId }: PreflightArgs): Promise<Place> {
  const { location } = spec.azure;
  const cloud = cloudOf(location) ?? spec.azure.cloud;
  const endpoint = endpointOf(cloud, process.env);
  const id = await knownValue(subscriptionId);
  const token = await tokenFor(endpoints[cloud], parent);
  if (!token || !id) throw new Error("the provider's settings are not known before the update");
  const arm = new Arm({ endpoint, token, transport: httpsTransport(process.env), clock: systemClock });
  return { arm, subscription: `/subscriptions/${id}`, location };
}

/** Undefined when it is turned off, and under Pulumi's mocks, where there is no engine and no provider to ask. */
export function startPreflight(args: PreflightArgs): Vetting | undefined {
  const { name, spec, parent } = args;
  if (!spec.azure.preflight || pulumi.runtime.getEngine() === undefined) return undefined;
  const placed = (problems: readonly Problem[]) => (isNodePool(spec) ? problems.map(asInNodePool) : problems);
  const shown = new Set<string>();
  const warn = (warnings: readonly Problem[]) => {
    logWarnings(placed(warnings.filter((warning) => !shown.has(digestOf(warning)))), parent);
    for (const warning of warnings) shown.add(digestOf(warning));
  };
  const prepared = (async () => {
    await knownValue(args.guarded.apply(() => true));
    const update = await updateOf(args);
    const place = await placeOf(args).catch((error: unknown) => {
      warn([{ path: SWITCH, message: unasked("the machines", error) }]);
      return undefined;
    });
    return { update, place };
  })();

  async function judge(rebuilds?: Update["rebuilds"]): Promise<pulumi.Resource[]> {
    const { update, place } = await prepared;
    if (place === undefined) return [];
    const { errors, warnings } = await preflight(place, { ...update, rebuilds });
    warn(warnings);
    if (errors.length === 0) return [];
    // The preview does not know the resource group's name. The VMs may already exist there, so these errors are only
    // warnings.
    if (update.group === undefined && spec.azure.resourceGroupName !== undefined) {
      warn(errors);
      return [];
    }
    const { message } = new InvalidInputError(placed(errors));
    throw programError(
      `Azure would not build the machines of ${name}, so no node was touched.\n${message}\nIf this is wrong, set azure.preflight to false.`,
    );
  }

  return {
    vetted: pulumi.output(judge()),
    vetRebuilds: async (rebuilds) => {
      const known = (await knownValue(rebuilds)) ?? {};
      return Object.keys(known).length > 0 ? judge(known) : [];
    },
  };
}
