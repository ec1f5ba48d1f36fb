// All that the shared folders ask of a platform. Each part is named after the folder that uses it, and only
// `loadResources` may load Pulumi. docs/architecture.md walks through adding a platform.
import type { ComponentResource, Input, Resource } from "@pulumi/pulumi";
import type { z } from "zod";
import type { AddonContext } from "./addons/context";
import type { ClusterFacts, NodeAccounts, NodeContext, NodeFile, SettingsFile } from "./bootstrap/types";
import type { ClusterArgs } from "./description/args";
import type { Span } from "./description/network";
import type { PublishedIssuer } from "./description/control-plane/published-issuer";
import type { NodePoolSpec, WrittenNodePool } from "./description/node-pool";
import type { ClusterSpec } from "./description/schema";
import type { ContainerStore } from "./description/snapshots";
import type { Starter } from "./description/starter";
import type { Capacity } from "./kubelet";
import type { ByMinor } from "./plan/addon-versions";
import type { PublishedChart } from "./plan/charts";
import type { Rule } from "./plan/compatibility";
import type { Download, NodePlan } from "./plan/types";
import type { AddressUse, CountNodes, Hardware, Usage } from "./plan/usage/types";
import type { Os } from "./support/node-paths";
import type { Path, Problem, Report } from "./support/problems";
import type { JsonObject, Values } from "./support/values";

export interface Platform<Spec extends ClusterSpec = ClusterSpec, Pool extends NodePoolSpec = NodePoolSpec> {
  /** The key of its block in a description, and the scheme of its Nodes' provider ids. */
  readonly name: string;
  /** Its name in a sentence. */
  readonly title: string;
  /** The class that builds a cluster on it. */
  readonly component: string;
  readonly description: PlatformDescription<Spec>;
  /** Absent if it has no component that adds a pool to a cluster. */
  readonly nodePool?: PlatformNodePool<Pool>;
  readonly plan: PlatformPlan<Spec>;
  readonly bootstrap: PlatformBootstrap;
  readonly diagnosis: PlatformDiagnosis<Spec>;
  readonly addons: PlatformAddons;
  /** For `init`. */
  readonly starter: Starter;
  loadResources(): Promise<PlatformResources<Spec>>;
}

export interface PlatformDescription<Spec> {
  /** The whole description: the shared fields, its block, and its machine fields. */
  readonly schema: z.ZodType<Omit<Spec, "platform">>;
  /** A valid block. Its values replace faulty ones, so that the other fields can still be checked. */
  readonly placeholder: Values;
  /** The fields that it adds to a pool, `zones` among them. */
  readonly machineFields: readonly string[];
  /** The one that names an image of the user's, if the platform has a default image. */
  readonly imageField?: string;
  /** The fix for another platform's machine field, where there is a better one than to remove it. */
  readonly insteadOf?: Readonly<Record<string, string>>;
  /** The objects of its block that hold a `username` and a `password`. */
  readonly accounts?: readonly Path[];
  /** Whether its load balancer may reach the masters only over TLS 1.2. */
  readonly probesOverTls12?: boolean;
  /** An issuer of service accounts' tokens that one of its options adds. */
  issuer?(spec: Spec): PublishedIssuer | undefined;
  /** A store for etcd's snapshots that it offers beside S3, and the argument that names it. */
  readonly snapshotContainer?: {
    readonly path: Path;
    of(spec: Spec): ContainerStore | undefined;
    /** Prints the user's own token for it. No word may need quoting. */
    readonly tokenCommand: string;
  };
  /** How many addresses of the nodes' range it takes for itself. */
  readonly spareAddresses: number;
  /** Its rules across fields. `written` is the description before its defaults were filled. */
  check(spec: Spec, report: Report, written: Values): void;
}

export interface PlatformNodePool<Spec> {
  readonly schema: z.ZodType<WrittenNodePool>;
  /** As for a cluster. */
  readonly placeholder: Values;
  check(spec: Spec, report: Report): void;
  /** What a pool keeps for life, by dotted path. */
  fixedValues?(spec: Spec): FixedValues;
  /** What `checkFit` must know of the pool. It is kept in state. */
  assumptions?(spec: Spec): JsonObject;
  /** Why a pool cannot join the cluster that has these fixed values. It is asked about every platform's pools. */
  checkFit?(assumptions: object, fixed: Readonly<Record<string, string>>): Problem[];
}

export type FixedValues = Readonly<Record<string, Input<string>>>;

export interface PlatformPlan<Spec> {
  /** What can be changed only by building the VM anew. A new field must be absent until a user sets it. */
  machine(spec: Spec, node: NodePlan): object;
  /** The size of a group's machines, as far as the description tells it. */
  capacity?(spec: Spec, group: Pick<NodePlan, "role" | "pool" | "os">): Capacity;
  /** Notes on changes that do not reach the nodes whose VMs stay. `kept` has each one's earlier and present plan. */
  idleChanges?(before: Spec, after: Spec, kept: readonly (readonly [NodePlan, NodePlan])[]): string[];
  /** For a group whose machines it may take away, the labels that say so. Undefined for any other group. */
  preemptibleLabels?(spec: Spec, group: Pick<NodePlan, "role" | "pool">): NodePlan["labels"] | undefined;
  /** The server that gives out its VMs' ids, if the same id can mean another VM at another server. */
  vmServer?(spec: Spec): string;
  /** What a cluster keeps for life, by dotted path. */
  fixedValues(spec: Spec): FixedValues;
  /**
   * For each index of a group, the network settings that no cloud gives its node. A Windows node with a `guest` runs
   * `offloads.ps1` during setup, so `bootstrap.scripts` must then include one.
   */
  guests?(spec: Spec, group: Pick<NodePlan, "role" | "pool">): Pick<NodePlan, "address" | "guest">[];
  /** A pool's static addresses, with the spare ones, in one list for each subnet. */
  addressLists?(spec: Spec, group: Pick<NodePlan, "role" | "pool">): Span[][];
  /** The addresses that nodes must reach without the proxy. */
  directAddresses?(spec: Spec): readonly string[];
  /** The images that its nodes run, apart from Kubernetes' and the add-ons'. */
  images?(spec: Spec): readonly string[];
  credentialProvider?(spec: Spec): CredentialProvider | undefined;
  /** The charts of its add-ons. */
  readonly charts?: readonly PublishedChart[];
  /** The add-ons that its `compatibility` rules speak of, each with its default releases. */
  readonly releases?: Partial<Record<"diskCsi" | "cloudController", { title: string; versions: ByMinor<string> }>>;
  readonly compatibility?: readonly Rule[];
  /** Without this, `hybrid-k8s plan` shows only the cores and memory of `capacity`. */
  readonly usage?: PlatformUsage<Spec>;
}

/** What `hybrid-k8s plan` says that a cluster uses. */
export interface PlatformUsage<Spec> {
  hardware(spec: Spec, node: NodePlan): Hardware;
  /** The addresses of the nodes, of the API, and any others that it gives the cluster. */
  addresses(spec: Spec, nodes: readonly NodePlan[], count: CountNodes): AddressUse[];
  alsoBilled?(spec: Spec): Usage["alsoBilled"];
}

/** A program from which the kubelets get their registry credentials. */
export interface CredentialProvider {
  /** The dotted argument that turns it on. */
  readonly argument: string;
  /** Added to `images` in each node's plan, where `credentialFiles` finds it. */
  readonly settings: JsonObject;
  download(os: Os): Download;
}

/** It works from a node's plan alone, because Pulumi's state holds no description. */
export interface PlatformBootstrap {
  /**
   * Whether a plan is of one of its nodes. Leave it out, and each plan names its `platform`. It is for the platforms
   * whose plans are in users' state without that field: adding it would reconfigure every node.
   */
  recognises?(node: NodePlan): boolean;
  /**
   * The scripts that it adds to a node's setup. If a Linux node gets a `guest.sh`, its setup installs ethtool, and its
   * loader starts `hybrid-k8s-guest.service`, which must be among them too. A
   * `hybrid-k8s-eviction.service`, or on Windows an `eviction.ps1`, runs from setup on and at every boot.
   */
  scripts?(os: Os, node?: NodePlan): readonly NodeFile[];
  /**
   * `find-disk.sh` or `find-disk.ps1`, which names the blank disk that it attaches for `containerdDiskSizeGb`. Without
   * this, that argument is refused.
   */
  diskScripts?(os: Os): readonly NodeFile[];
  /** The scripts with which it starts a Windows agent's loader. */
  windowsLoaderScripts?(): readonly NodeFile[];
  /** The files of its credential provider. */
  credentialFiles?(node: NodePlan, accounts?: NodeAccounts): readonly SettingsFile[];
  /** Its other settings files. */
  settingsFiles?(node: NodePlan, facts: ClusterFacts): readonly SettingsFile[];
  /** The size of the boot data that carries a master's settings, and the most that the platform takes. */
  masterPayload(node: NodePlan, context: NodeContext): { bytes: number; limit: number };
  /** A Node's provider id, if the cloud controller cannot find a domain member's machine by its name. */
  providerIdOf?(machineId: string): string;
}

export interface PlatformDiagnosis<Spec> {
  /** Whether a provider id of its scheme, in lower case, can be this node's. By default, any can. */
  isProviderIdOf?(id: string, node: NodePlan): boolean;
  /** The label that its cloud controller gives the nodes of a zone, if any. */
  zoneLabel?(spec: Spec, zone: string): string | undefined;
  /** Tells the user how to run a command on a machine whose kubelet does not answer. */
  howToRun(node: Pick<NodePlan, "name" | "os"> & { readonly providerId?: string }, command: string): string;
}

export interface PlatformAddons {
  /** The largest packet that passes between any two nodes. */
  readonly underlayMtu: number;
  /** Helm values that Calico needs there. */
  readonly calicoValues?: Values;
  /** Whether one node at a time announces each load balancer's address by ARP. */
  announcesAddresses?(spec: ClusterSpec): boolean;
}

/** What `plan`, `diff` and `artifacts` run under Pulumi's mocks. */
export interface PlatformResources<Spec> {
  /** Placeholder answers to its provider's functions, by token. */
  readonly lookups: Readonly<Record<string, JsonObject>>;
  createCluster(args: ClusterArgs): ComponentResource;
  /** Its own add-ons, with placeholders for what only the cloud knows. */
  previewAddons(name: string, context: AddonContext & { spec: Spec }): void;
  /** With an engine, its provider's token for `snapshotContainer`. Undefined while a preview cannot configure the provider. */
  storageToken?(parent: Resource): Promise<string | undefined>;
}
