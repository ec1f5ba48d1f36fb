import * as pulumi from "@pulumi/pulumi";
import { createAddons } from "../../../addons";
import { createChecks, type OwnChecks } from "../../../cluster/checks";
import { checkLater, windowsPassword } from "../../../cluster/inputs";
import type { Infrastructure, MachineBuilder } from "../../../cluster/infrastructure";
import type { NodePlan } from "../../../plan/types";
import type { VSphereClusterSpec } from "../description/schema";
import { explainCredential } from "../../../description/shape/fields";
import { createVSphereAddons } from "./addons";
import { findSites } from "./inventory";
import { bootDigest, createMachines, generationOf, resourcePoolsOf } from "./machines";
import * as sdk from "./sdk";

function createProvider(name: string, { vsphere }: VSphereClusterSpec, opts: pulumi.ResourceOptions): sdk.Provider {
  const checked = (key: "username" | "password") => checkLater(name, ["vsphere", key], vsphere[key], explainCredential);
  const settings = {
    vsphereServer: vsphere.port === 443 ? vsphere.server : `${vsphere.server}:${vsphere.port}`,
    user: checked("username"),
    password: checked("password"),
    // Always stated, so that no environment variable turns verification off.
    allowUnverifiedSsl: vsphere.insecure,
  };
  return new sdk.Provider(name, settings, opts);
}

interface Checked {
  /**
   * These checks also wait for the vCenter lookups, so that the Ledger never stores a description that the lookups
   * refuse.
   */
  readonly checks: OwnChecks;
}

export function machineBuilder(
  name: string,
  spec: VSphereClusterSpec,
  nodes: readonly NodePlan[],
  parent: pulumi.Resource,
): MachineBuilder & Checked {
  const provider = parent.getProvider(sdk.VM_TYPE) ?? createProvider(name, spec, { parent });
  const scope = { name, spec, opts: { parent, provider } };
  const sites = findSites(scope, nodes);
  const checks = createChecks(name, spec, nodes, { parent });
  const around = {
    ...scope,
    nodes,
    sites,
    windowsPassword: windowsPassword(name, spec.admin, { parent }),
  };
  return {
    checks: { ...checks, guarded: pulumi.output(sites.then(() => checks.guarded)) },
    windowsPassword: around.windowsPassword,
    generation: (node) => generationOf(spec, node),
    bootDigest: (node) => bootDigest(around, node),
    changedInTurn: resourcePoolsOf(around),
    createMachines: (boot) => createMachines({ ...around, nodes: boot.nodes }, boot),
  };
}

export function infrastructureOf(
  name: string,
  spec: VSphereClusterSpec,
  nodes: readonly NodePlan[],
  parent: pulumi.Resource,
): Infrastructure & Checked {
  const apiHost = spec.vsphere.controlPlaneVip;
  const context = { spec, nodes, apiHost };
  return {
    ...machineBuilder(name, spec, nodes, parent),
    apiHost: pulumi.output(apiHost),
    createAddons: (opts, ofStandby) => [
      ...createAddons(name, context, opts),
      ...createVSphereAddons(name, context, opts, ofStandby),
    ],
  };
}
