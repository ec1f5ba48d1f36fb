import { AvailabilitySet } from "@pulumi/azure-native/compute/availabilitySet";
import { VirtualMachine } from "@pulumi/azure-native/compute/virtualMachine";
import { VirtualMachineRunCommandByVirtualMachine as RunCommand } from "@pulumi/azure-native/compute/virtualMachineRunCommandByVirtualMachine";
import { NetworkInterface } from "@pulumi/azure-native/network/networkInterface";
import * as pulumi from "@pulumi/pulumi";
import { isFirstMaster } from "../../../bootstrap";
import { customData, runCommandScript, SECRET_SETTINGS, secretSettings } from "../bootstrap";
import type { PullIdentity } from "../bootstrap/acr";
import { tokenOnNode, tokenParameterName } from "../bootstrap/join-token";
import { keyParameterName } from "../bootstrap/linux-data";
import { toBase64 } from "../../../bootstrap/encoding";
import { type ClusterFacts, type FoundingPermit, masterKeyNames } from "../../../bootstrap/types";
import type { Boot, Machine, MachineBuilder } from "../../../cluster/infrastructure";
import { afterPeers } from "../../../cluster/turns";
import { bootSecret } from "../../../cluster/unknown";
import { acrOf } from "../plan/acr";
import { azureGroupOf, interfaceName, planAzureMachine } from "../plan/machine";
import { standbyPolicyOf } from "../../../plan/standby";
import type { NodePlan } from "../../../plan/types";
import type { AzureClusterSpec } from "../description/schema";
import { GENERATION_TAG, OWN_TAG_PREFIX } from "../description/schema";
import { generationOf } from "./generation";
import type { Principal } from "./identity";
import { reported, siblingSubnet } from "./network";
import type { Scope } from "./scope";
import { grantPower } from "./standby";
import { createSettingsDeployment, neverUpdated, settingsOf } from "./vm-settings";
import { hardwareAndStorage, osProfile } from "./vm-profiles";

/** What a machine is attached to. */
export interface Attachments {
  readonly subnetId: pulumi.Input<string>;
  readonly ipForwarding: boolean;
  readonly applicationSecurityGroupId?: pulumi.Input<string>;
  readonly networkSecurityGroupId?: pulumi.Input<string>;
  /** The rules of that group, which must be in force before the machine boots. */
  readonly rules?: pulumi.Resource[];
  readonly backendPoolId?: pulumi.Input<string>;
  readonly identityId?: pulumi.Input<string>;
  /** The standby service's identity, for a machine that it may run on. */
  readonly standbyIdentityId?: pulumi.Input<string>;
}

export interface Surroundings {
  readonly scope: Scope;
  readonly spec: AzureClusterSpec;
  readonly attachmentsOf: (node: NodePlan) => Attachments;
  readonly windowsPassword: pulumi.Output<string>;
  /** The standby service, if there is one. */
  readonly standby?: Principal;
}

interface Vm {
  readonly node: NodePlan;
  readonly vm: VirtualMachine;
  readonly address: pulumi.Output<string>;
  /** The Run Command's parameter from which this very VM gets its join token. */
  readonly tokenParameter: pulumi.Output<string>;
  /** Applies the settings that change in place, if the VM itself is never updated. */
  readonly deployment?: pulumi.Resource;
  /** The standby service's role on the VM. */
  readonly grant?: pulumi.Resource;
}

const MACHINE_TAG = `${OWN_TAG_PREFIX}Machine`;
const ATTEMPT_TAG = `${OWN_TAG_PREFIX}Attempt`;

const tagPath = (name: string) => `tags[${JSON.stringify(name)}]`;

function pullIdentityOf(
  nodes: readonly NodePlan[],
  { scope, attachmentsOf }: Surroundings,
): pulumi.Output<PullIdentity> | undefined {
  const ids = nodes.flatMap((node) => (acrOf(node) ? [[node.role, attachmentsOf(node).identityId] as const] : []));
  return ids.length > 0 ? pulumi.output({ tenantId: scope.tenantId, ids: Object.fromEntries(ids) }) : undefined;
}

export const machineBuilder = (nodes: readonly NodePlan[], around: Surroundings): MachineBuilder => ({
  windowsPassword: around.windowsPassword,
  pullIdentity: pullIdentityOf(nodes, around),
  generation: (node) => generationOf(around.spec, node),
  vetting: around.scope.vetting,
  createMachines: (boot) => createMachines(boot.nodes, around, boot),
});

function createMachines(nodes: readonly NodePlan[], around: Surroundings, boot: Boot): Machine[] {
  const needsSet = nodes.some((node) => planAzureMachine(around.spec, node).inAvailabilitySet);
  const availabilitySet = needsSet ? createAvailabilitySet(around.scope) : undefined;
  const vms = nodes.map((node) => createVm(node, around, boot, availabilitySet));
  const peers = vms.filter(({ node }) => node.role === "controlPlane" && !isFirstMaster(node));
  return vms.map((machine) => {
    const { node, vm, address, tokenParameter } = machine;
    const booted = createSetupCommand(machine, isFirstMaster(node) ? peers : undefined, around.scope, boot);
    const providerId = vm.id.apply(
      (id) => `azure://${id.replace(/(?<=\/resourceGroups\/)[^/]+/i, (group) => group.toLowerCase())}`,
    );
    return {
      node,
      vm,
      instanceId: vm.vmId,
      joinToken: pulumi
        .all([boot.keys.joinToken(node.name), tokenParameter])
        .apply(([key, parameter]) => tokenOnNode(node.os, key, parameter)),
      booted,
      facts: { addresses: [address], vmId: vm.id, providerId },
    };
  });
}

/** Keeps masters that have no zones on separate racks. Every region has at least two. */
function createAvailabilitySet({ name, cluster, placed, opts }: Scope): AvailabilitySet {
  const domains = { platformFaultDomainCount: 2, platformUpdateDomainCount: 5 };
  const args = { ...placed, ...domains, availabilitySetName: `${cluster}-masters`, sku: { name: "Aligned" } };
  return new AvailabilitySet(`${name}-masters`, args, opts);
}

function createInterface(node: NodePlan, { scope, spec, attachmentsOf }: Surroundings): NetworkInterface {
  const { subnetId, ipForwarding, applicationSecurityGroupId, networkSecurityGroupId, rules, backendPoolId } =
    attachmentsOf(node);
  const machine = planAzureMachine(spec, node);
  const name = interfaceName(node.name, machine);
  const configuration = {
    name: "primary",
    primary: true,
    subnet: { id: machine.subnetName === undefined ? subnetId : siblingSubnet(subnetId, machine.subnetName) },
    privateIPAllocationMethod: "Dynamic",
    ...(applicationSecurityGroupId ? { applicationSecurityGroups: [{ id: applicationSecurityGroupId }] } : {}),
    ...(backendPoolId ? { loadBalancerBackendAddressPools: [{ id: backendPoolId }] } : {}),
  };
  const args = {
    ...scope.placed,
    tags: { ...scope.placed.tags, ...azureGroupOf(spec, node).tags },
    networkInterfaceName: name,
    ...(networkSecurityGroupId ? { networkSecurityGroup: { id: networkSecurityGroupId } } : {}),
    enableIPForwarding: ipForwarding,
    ...(machine.acceleratedNetworking ? { enableAcceleratedNetworking: true } : {}),
    ipConfigurations: [configuration],
  };
  // This overrides the dependency on the Ledger. That is safe, because the security rules depend on the Ledger
  // themselves.
  const opts = rules ? { ...scope.opts, dependsOn: rules } : scope.opts;
  return new NetworkInterface(`${scope.name}-${name}`, args, opts);
}

function createVm(node: NodePlan, around: Surroundings, boot: Boot, availabilitySet?: AvailabilitySet): Vm {
  const { scope, spec } = around;
  const { identityId, standbyIdentityId } = around.attachmentsOf(node);
  const machine = planAzureMachine(spec, node);
  const nic = createInterface(node, around);
  const bootData = bootSecret(() => boot.keys.joinToken(node.name).apply((token) => customData(node, token)));
  const [group, generation] = [azureGroupOf(spec, node), generationOf(spec, node)];
  const tags = { ...scope.placed.tags, ...group.tags, [GENERATION_TAG]: generation };
  const settings = settingsOf(group, identityId, standbyIdentityId);
  const args = {
    ...scope.placed,
    tags,
    vmName: node.name,
    ...hardwareAndStorage(machine),
    ...osProfile(node, bootData, around.windowsPassword),
    ...(machine.inAvailabilitySet && availabilitySet ? { availabilitySet: { id: availabilitySet.id } } : {}),
    networkProfile: { networkInterfaces: [{ id: nic.id, primary: true }] },
    ...settings,
    diagnosticsProfile: { bootDiagnostics: { enabled: true } },
  };
  const inTurn = boot.machineOptions(node);
  const listsDisks = machine.containerdDiskSizeGb !== undefined;
  const isNeverUpdated = listsDisks || standbyPolicyOf(spec, node)?.minCount !== undefined;
  const vm = new VirtualMachine(`${scope.name}-${node.name}`, args, {
    ...scope.opts,
    ...inTurn,
    // Boot data changes with the package, and Azure refuses to change it on a VM. Ignoring only a nested path would
    // make a replacement boot with the old value.
    // A VM that can be updated must never ignore `storageProfile`. A refresh stores the attached volumes there, and an
    // update that sent that list would detach those attached since. Azure keeps the disks when an update names none.
    ignoreChanges: ["osProfile"],
    replaceOnChanges: [`tags.${GENERATION_TAG}`],
    ...(isNeverUpdated ? neverUpdated(args) : {}),
    ...(listsDisks ? { replacementTrigger: pulumi.interpolate`${inTurn.replacementTrigger} ${generation}` } : {}),
  });
  const deployment = isNeverUpdated
    ? createSettingsDeployment(scope, vm, node.name, { ...settings, tags, plan: args.plan })
    : undefined;
  const address = nic.ipConfigurations.apply((all) =>
    reported(all?.[0]?.privateIPAddress, `the address of ${node.name}`),
  );
  const grant =
    around.standby && standbyPolicyOf(spec, node)
      ? grantPower(scope, spec, around.standby, { name: node.name, id: vm.id })
      : undefined;
  return { node, vm, address, tokenParameter: boot.keys.joinToken(node.name, vm.vmId), deployment, grant };
}

/** A master's protected parameters. An agent fetches its accounts from the cluster. */
function secretsOf(node: NodePlan, { keys, facts, accounts }: Boot) {
  const masterKeys = node.role === "controlPlane" ? keys.forMasters : undefined;
  if (masterKeys === undefined) return [];
  const ofMaster = masterKeyNames.map((key) => ({
    name: keyParameterName(key),
    value: pulumi.secret(masterKeys[key].apply(toBase64)),
  }));
  if (accounts === undefined) return ofMaster;
  const files = pulumi.output({ facts, accounts }).apply((context) => secretSettings(node, context));
  return [...ofMaster, { name: SECRET_SETTINGS, value: pulumi.secret(files) }];
}

/**
 * Azure refuses to update or delete the Run Command of a stopped VM. So the command has none of the user's tags, and is
 * replaced only after its VM. `peers`, the other masters, is given only for the first master: it checks that they have
 * no cluster before it runs `kubeadm init`.
 */
function createSetupCommand(
  { node, vm, tokenParameter, deployment, grant }: Vm,
  peers: readonly Vm[] | undefined,
  scope: Scope,
  boot: Boot,
): RunCommand {
  const scriptOf = (facts: ClusterFacts, permit?: FoundingPermit) => runCommandScript(node, { facts, permit });
  const script = peers
    ? pulumi
        .all([boot.facts, boot.founding, pulumi.all(peers.map(({ address }) => address))])
        .apply(([facts, founding, known]) =>
          scriptOf(facts, founding ? { peers: known, restore: boot.restore } : undefined),
        )
    : boot.facts.apply(scriptOf);
  const protectedParameters = [
    { name: tokenParameterName(node.os), value: pulumi.secret(tokenParameter) },
    ...secretsOf(node, boot),
  ];
  // In a preview of any change to the VM, `vmId` is unknown. Making the whole map unknown has the preview show an
  // update of the command, not a replacement.
  const tags = pulumi.output({ [MACHINE_TAG]: vm.vmId, [ATTEMPT_TAG]: boot.attempt(node) });
  // The first release put the cluster's tags on the command, and removing them would be an update. Pulumi would take "*" for every tag.
  const clusterTags = Object.keys(scope.placed.tags).filter((name) => name !== "*");
  const peersExist =
    peers &&
    afterPeers(
      boot.founding,
      peers.map((peer) => peer.vm),
    );
  // Azure accepts only one operation on a VM at a time. And the standby service must have its role on the VM before the
  // node joins.
  const first = [deployment, grant].filter((resource) => resource !== undefined);
  return new RunCommand(
    `${scope.name}-${node.name}`,
    {
      ...scope.placed,
      tags,
      // With the VM's output here, Pulumi would delete the command before it replaces the VM, which may be stopped.
      vmName: node.name,
      runCommandName: "hybrid-k8s-setup",
      source: { script },
      protectedParameters,
      asyncExecution: false,
      treatFailureAsDeploymentFailure: true,
      timeoutInSeconds: 3600,
    },
    {
      ...scope.opts,
      dependsOn: first.length > 0 ? pulumi.output(peersExist ?? []).apply((none) => [...none, ...first]) : peersExist,
      ignoreChanges: ["source", "protectedParameters", ...clusterTags.map(tagPath)],
      // It runs on a new machine, and again with the current settings for as long as the node has not joined.
      replaceOnChanges: [MACHINE_TAG, ATTEMPT_TAG].map(tagPath),
      deleteBeforeReplace: true,
      deletedWith: vm,
    },
  );
}
