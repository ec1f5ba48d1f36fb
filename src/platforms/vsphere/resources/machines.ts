import { randomUUID } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { isFirstMaster } from "../../../bootstrap";
import { guestInfo } from "../bootstrap";
import type { Boot, Machine } from "../../../cluster";
import type { MachineFacts } from "../../../cluster/outputs";
import { afterPeers } from "../../../cluster/turns";
import { bootSecret, unknownValue } from "../../../cluster/unknown";
import type { NodePlan } from "../../../plan/types";
import { placementOfNode, planVSphereMachine, vsphereGroupOf } from "../plan/machine";
import type { VSphereClusterSpec, VSphereGroupSpec } from "../description/schema";
import { isIpv4 } from "../../../description/shape/fields";
import { addressToNumber } from "../../../description/network";
import { type Span, spanOf } from "../description/fields";
import { hostsOf } from "../description/placement";
import { digestOf } from "../../../support/digest";
import { keepPoolsApart } from "./anti-affinity";
import { type Scope, type Site, siteKeyOf, type Sites } from "./inventory";
import { AntiAffinityRule, type Hardware, VirtualMachine, type VirtualMachineSettings } from "./sdk";
import { optionalSettings } from "./settings";

export interface Surroundings extends Scope {
  readonly nodes: readonly NodePlan[];
  readonly windowsPassword: pulumi.Output<string>;
  readonly sites: Sites;
}

interface Vm {
  readonly node: NodePlan;
  readonly site: SiteSettings;
  readonly vm: VirtualMachine;
}

/**
 * Used when a VM is created, and never after: a change to any of these would replace or restart it, or detach a volume.
 * Whole properties are ignored: with a nested path, a replacement would boot with the old value.
 */
const createOnly: readonly (keyof VirtualMachineSettings)[] = [
  "clone",
  "guestId",
  "firmware",
  "scsiType",
  "hardwareVersion",
  "efiSecureBootEnabled",
  "cdroms",
  "vtpm",
  "vbsEnabled",
  "vvtdEnabled",
  "nestedHvEnabled",
  "numCpus",
  "memory",
  "networkInterfaces",
  "datastoreId",
  "storagePolicyId",
  "disks",
  "extraConfig",
  "waitForGuestNetTimeout",
];

/**
 * Properties that vCenter, the CSI driver, backup tools and administrators change, and Pulumi ignores. Tags are
 * included unless the group sets `tags`.
 */
const othersOwn = ({ tags }: VSphereGroupSpec) => [
  "scsiControllerCount",
  "vapp",
  "annotation",
  ...(tags ? [] : ["tags"]),
  "customAttributes",
];

/**
 * The provider restarts a VM to change any of these. They are ignored, so that a refresh never leads it to reset one to
 * its default.
 */
const restarting = `alternateGuestName cpuHotAddEnabled cpuHotRemoveEnabled cpuPerformanceCountersEnabled enableLogging
  eptRviMode evcMode hvMode memoryHotAddEnabled numCoresPerSocket numCoresPerNumaNode pciDeviceIds swapPlacementPolicy
  toolsUpgradePolicy runToolsScriptsAfterPowerOn runToolsScriptsAfterResume runToolsScriptsBeforeGuestReboot
  runToolsScriptsBeforeGuestShutdown runToolsScriptsBeforeGuestStandby`.split(/\s+/);

/**
 * The advanced setting from which a VM's join token is derived. Each run generates a new value, but only a newly
 * created VM gets it, because `extraConfig` is ignored afterwards. A VM from an earlier release has none.
 */
const NONCE = "hybridk8s.nonce";

const isMaster = (node: NodePlan) => node.role === "controlPlane";

/** The other masters' addresses. The first master checks that none of them runs etcd before it runs `kubeadm init`. */
const peersOf = (node: NodePlan, nodes: readonly NodePlan[]) =>
  isFirstMaster(node)
    ? nodes.flatMap((other) => (isMaster(other) && other !== node ? (other.address ?? []) : []))
    : undefined;

export const generationOf = (spec: VSphereClusterSpec, node: NodePlan): string =>
  digestOf(planVSphereMachine(spec, node));

/** A digest of the boot data that could keep a node from joining. For an agent, that is only its network settings. */
export function bootDigest({ spec, nodes }: Surroundings, node: NodePlan): string {
  if (!isMaster(node)) return digestOf(node.guest);
  return digestOf({ node, apiHost: spec.vsphere.controlPlaneVip, peers: peersOf(node, nodes) });
}

/** A new resource pool relocates a running VM, which no node's plan shows. */
export const resourcePoolsOf = ({ spec, nodes }: Surroundings): string[] =>
  nodes.flatMap((node) => {
    const { value } = placementOfNode(spec, node).resourcePool;
    return value === undefined ? [] : `${node.name} ${value}`;
  });

export function createMachines(around: Surroundings, boot: Boot): Machine[] {
  const siteOf = shareSites(around);
  const create = (node: NodePlan, awaited?: pulumi.Output<pulumi.Resource[]>): Vm => {
    const site = siteOf(node);
    return { node, site, vm: createVm(node, site, around, boot, awaited) };
  };
  const others = around.nodes.filter((node) => !isFirstMaster(node)).map((node) => create(node));
  // The first master waits to see its peers, and must not run out of time while they are being cloned.
  const peers = others.filter(({ node }) => isMaster(node)).map(({ vm }) => vm);
  const awaited = afterPeers(boot.founding, peers);
  const vms = [...around.nodes.filter(isFirstMaster).map((node) => create(node, awaited)), ...others];
  createAntiAffinityRules(
    vms.filter(({ node }) => isMaster(node)),
    around,
  );
  keepPoolsApart(vms, around);
  return vms.map(({ node, vm }) => ({
    node,
    vm,
    instanceId: vm.uuid,
    joinToken: boot.keys.joinToken(
      node.name,
      vm.extraConfig.apply((settings) => settings?.[NONCE]),
    ),
    booted: vm,
    facts: factsOf(node, vm, around.spec),
    reportsAddresses: node.address === undefined,
  }));
}

function bootData(
  node: NodePlan,
  { spec, nodes, windowsPassword }: Surroundings,
  { keys, facts, accounts, founding, restore }: Boot,
) {
  const peers = peersOf(node, nodes);
  const nonce = randomUUID();
  const parts = pulumi.output({
    facts,
    accounts: isMaster(node) ? accounts : undefined,
    permit: peers && founding.apply((mayFound) => (mayFound ? { peers, restore } : undefined)),
    token: keys.joinToken(node.name, nonce),
    masterKeys: isMaster(node) ? keys.forMasters : undefined,
    windowsPassword: node.os === "windows" ? windowsPassword : undefined,
  });
  return parts.apply((known) => ({
    ...vsphereGroupOf(spec, node).extraConfig,
    ...guestInfo(node, known, known),
    [NONCE]: nonce,
  }));
}

function hardwareOf(site: pulumi.Output<Site>) {
  return {
    guestId: site.guestId,
    firmware: site.firmware,
    scsiType: site.scsiType,
    hardwareVersion: site.hardwareVersion,
    efiSecureBootEnabled: site.efiSecureBootEnabled,
    vbsEnabled: site.vbsEnabled,
    vvtdEnabled: site.vvtdEnabled,
    nestedHvEnabled: site.nestedHvEnabled,
    vtpm: site.vtpm,
    cdroms: site.cdroms,
    disks: site.disks,
  } satisfies Record<keyof Hardware, unknown>;
}

const settingsOf = (site: pulumi.Output<Site>, group: VSphereGroupSpec) => ({
  computeClusterId: site.computeClusterId,
  ofVm: {
    resourcePoolId: site.resourcePoolId,
    datastoreId: site.datastoreId,
    clone: site.apply(({ templateUuid }) => ({ templateUuid })),
    ...hardwareOf(site),
    ...optionalSettings(group, site),
    networkInterfaces: site.apply(({ networkId }) => [{ networkId, adapterType: "vmxnet3" }]),
  },
});

type SiteSettings = ReturnType<typeof settingsOf>;

/** Outputs are slow to make, so the nodes of one pool and zone, which have one site, share them. */
function shareSites({ spec, sites }: Surroundings): (node: NodePlan) => SiteSettings {
  const siteOf = (key: string) => pulumi.output(sites.then((found) => found.get(key) ?? (unknownValue() as Site)));
  const shared = new Map<string, SiteSettings>();
  return (node) => {
    const key = siteKeyOf(node);
    const settings = shared.get(key) ?? settingsOf(siteOf(key), vsphereGroupOf(spec, node));
    shared.set(key, settings);
    return settings;
  };
}

function createVm(
  node: NodePlan,
  site: SiteSettings,
  around: Surroundings,
  boot: Boot,
  awaited?: pulumi.Output<pulumi.Resource[]>,
): VirtualMachine {
  const { name, spec, opts } = around;
  const machine = planVSphereMachine(spec, node);
  const options = boot.machineOptions(node);
  return new VirtualMachine(
    `${name}-${node.name}`,
    {
      name: node.name,
      folder: placementOfNode(spec, node).folder.value,
      ...site.ofVm,
      numCpus: machine.cpus,
      memory: machine.memoryMb,
      enableDiskUuid: true,
      extraConfig: bootSecret(() => bootData(node, around, boot)),
      extraConfigRebootRequired: false,
      // Only a leased address has to be waited for, in minutes. Windows restarts before it reports one.
      waitForGuestNetTimeout: node.address === undefined ? Math.ceil(spec.timeouts.joinSeconds / 60) : 0,
      // Boot data arrives only at creation, so a node that never joined is built anew.
      replaceTrigger: boot.attempt(node).apply((attempt) => `${generationOf(spec, node)}/${attempt}`),
    },
    {
      ...opts,
      ...options,
      dependsOn: awaited ? pulumi.all([options.dependsOn, awaited]).apply((both) => both.flat()) : options.dependsOn,
      ignoreChanges: [...createOnly, ...othersOwn(vsphereGroupOf(spec, node)), ...restarting],
      additionalSecretOutputs: ["extraConfig"],
    },
  );
}

/** A rule holds within one compute cluster and needs two VMs. It is not mandatory, so that a host can be serviced. */
function createAntiAffinityRules(masters: readonly Vm[], { name, spec, opts }: Surroundings): void {
  const clusterOf = ({ node }: Vm) => planVSphereMachine(spec, node).computeCluster;
  for (const cluster of new Set(masters.map(clusterOf))) {
    const members = masters.filter((master) => clusterOf(master) === cluster);
    const nextToLast = members.at(-2);
    if (nextToLast === undefined) continue;
    const args = {
      name: `${spec.name}-masters`,
      // vCenter drops a rule with fewer than two VMs, and the provider then fails on it. A change to `computeClusterId`
      // replaces the rule, so making it depend on the next-to-last VM has Pulumi delete the rule before that VM, while
      // two are left, and create it again after the last. `replaceOnChanges` would tie the rule to every VM. Pulumi
      // 3.248 would then delete it a second time when a rollout is resumed, which fails.
      computeClusterId: pulumi.all([nextToLast.site.computeClusterId, nextToLast.vm.id]).apply(([id]) => id),
      virtualMachineIds: pulumi.all(members.map(({ vm }) => vm.id)),
      mandatory: false,
    };
    new AntiAffinityRule(`${name}-masters-${digestOf(cluster)}`, args, { ...opts, deleteBeforeReplace: true });
  }
}

/** The node's own addresses among those that VMware Tools reports, without pods' gateways and kube-vip's. */
function leasedAddresses(reported: readonly string[], { network, vsphere }: VSphereClusterSpec): string[] {
  const floating = [vsphere.controlPlaneVip, ...vsphere.loadBalancerAddresses].map(spanOf);
  return reported.filter(isIpv4).filter((address) => {
    const holds = ({ first, last }: Span) => first <= addressToNumber(address) && addressToNumber(address) <= last;
    return holds(hostsOf(network.nodeCidr)) && !floating.some(holds);
  });
}

function factsOf({ address }: NodePlan, vm: VirtualMachine, spec: VSphereClusterSpec): MachineFacts {
  const biosUuid = vm.uuid.apply((uuid) => uuid.toLowerCase());
  return {
    addresses:
      address === undefined
        ? vm.guestIpAddresses.apply((reported?: string[]) => leasedAddresses(reported ?? [], spec))
        : [address],
    vmId: vm.moid,
    biosUuid,
    providerId: biosUuid.apply((uuid) => `vsphere://${uuid}`),
    region: spec.vsphere.region,
  };
}
