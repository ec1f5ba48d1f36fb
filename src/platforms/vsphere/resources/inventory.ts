// Finds what a description names in vCenter. No VM is created until all of it has been found.
import { posix } from "node:path";
import type * as pulumi from "@pulumi/pulumi";
import { checkArguments, logWarnings } from "../../../cluster/inputs";
import type { NodePlan } from "../../../plan/types";
import { groupPathOf } from "../../../plan/group-path";
import { placementOfNode, planVSphereMachine, sizeOf, vsphereGroupOf } from "../plan/machine";
import type { VSphereClusterSpec } from "../description/schema";
import { isNodePool } from "../../../description/node-pool/kind";
import { asInNodePool } from "../../../description/node-pool/paths";
import type { Sourced } from "../description/placement";
import { InvalidInputError, type Problem, Report } from "../../../support/problems";
import { messageOf, quoted } from "../../../support/text";
import { checkItem, checkRoom, checkTemplate, explainCategory } from "./fit";
import { hardwareOfItem, hardwareOfTemplate } from "./hardware";
import { type Hardware, lookUp, type Lookups } from "./sdk";

/** What one VM is made from, and where. */
export interface Site extends Hardware {
  readonly templateUuid: string;
  readonly computeClusterId: string;
  readonly resourcePoolId: string;
  readonly datastoreId: string;
  readonly networkId: string;
  readonly storagePolicyId?: string;
  readonly tagIds?: string[];
}

export interface Scope {
  readonly name: string;
  readonly spec: VSphereClusterSpec;
  readonly opts: { readonly parent: pulumi.Resource; readonly provider: pulumi.ProviderResource };
}

const kinds: Record<keyof Lookups, string> = {
  getDatacenter: "datacenter",
  getComputeCluster: "compute cluster",
  getResourcePool: "resource pool",
  getDatastore: "datastore",
  getNetwork: "network",
  getFolder: "folder",
  getVirtualMachine: "template",
  getContentLibrary: "content library",
  getContentLibraryItem: "library item",
  getTagCategory: "tag category",
  getTag: "tag",
  getPolicy: "storage policy",
};

/** Asks each question once, however many nodes share it. What is not found goes to the report. */
class Inventory {
  readonly report = new Report();
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(readonly scope: Scope) {}

  async find<Name extends keyof Lookups>(
    lookup: Name,
    args: Lookups[Name]["args"],
    { value, path }: Sourced,
    severity: "error" | "warn" = "error",
  ) {
    const key = JSON.stringify([lookup, args]);
    const answer = this.#answers.get(key) ?? lookUp(lookup, args, this.scope.opts);
    this.#answers.set(key, answer);
    try {
      return (await answer) as Lookups[Name]["result"] | undefined;
    } catch (error) {
      // The datacenter is asked for first, so it is where a refused login or certificate shows.
      const fix =
        lookup === "getDatacenter"
          ? "the name, the server, its certificate and the account"
          : "the name, and that the account may read it";
      const said = messageOf(error).replace(/\s+/g, " ").trim();
      this.report[severity](
        path,
        `The ${kinds[lookup]} ${quoted(value)} was not found. Check ${fix}. The provider says: ${said}`,
      );
      return undefined;
    }
  }
}

async function findPool(inventory: Inventory, datacenterId: string, node: NodePlan) {
  const { computeCluster, resourcePool } = placementOfNode(inventory.scope.spec, node);
  const cluster = await inventory.find(
    "getComputeCluster",
    { datacenterId, name: computeCluster.value },
    computeCluster,
  );
  let id = cluster?.resourcePoolId;
  // Step by step from the cluster's root, since pools of one name may be in every zone.
  for (const name of resourcePool.value?.split("/") ?? []) {
    if (id === undefined) break;
    const source = { value: name, path: resourcePool.path };
    id = (await inventory.find("getResourcePool", { datacenterId, name, parentResourcePoolId: id }, source))?.id;
  }
  return cluster && id !== undefined ? { computeClusterId: cluster.id, resourcePoolId: id } : undefined;
}

async function findImage(inventory: Inventory, datacenterId: string, node: NodePlan) {
  const { spec } = inventory.scope;
  const machine = planVSphereMachine(spec, node);
  const { template: name, contentLibrary } = machine;
  const source = { value: name, path: placementOfNode(spec, node).template.path };
  const use = { spec, node, machine, path: source.path };
  if (contentLibrary) {
    const owner = vsphereGroupOf(spec, node).contentLibrary ? groupPathOf(node) : ["vsphere"];
    const ofLibrary = { value: contentLibrary.name, path: [...owner, "contentLibrary", "name"] };
    const library = await inventory.find("getContentLibrary", { name: contentLibrary.name }, ofLibrary);
    // The provider demands a type, and finds an item of any.
    const item =
      library && (await inventory.find("getContentLibraryItem", { name, libraryId: library.id, type: "ovf" }, source));
    if (item) checkItem(item.type, contentLibrary, use, inventory.report);
    return item && { templateUuid: item.id, ...hardwareOfItem(contentLibrary, machine) };
  }
  const scsiOnly = { nvmeControllerScanCount: 0, ideControllerScanCount: 0 };
  const template = await inventory.find("getVirtualMachine", { datacenterId, name, ...scsiOnly }, source);
  if (!template) return undefined;
  // The provider does not report a disk's controller, and counts IDE disks too when it clones. A second lookup that
  // includes IDE reveals them.
  const withIde = { datacenterId, name, ...scsiOnly, ideControllerScanCount: 2 };
  const { disks } = (await inventory.find("getVirtualMachine", withIde, source)) ?? template;
  checkTemplate({ ...template, hasIdeDisk: disks.length > template.disks.length }, use, inventory.report);
  return { templateUuid: template.id, ...hardwareOfTemplate(template, machine) };
}

/** The tag ids of a node's VM, sorted so that reordering them in the description changes nothing. */
async function findOwnTags(inventory: Inventory, node: NodePlan): Promise<string[]> {
  const { tags = {} } = vsphereGroupOf(inventory.scope.spec, node);
  const findIn = async ([name, listed]: [string, string[]]) => {
    const [path, names] = [[...groupPathOf(node), "tags", name], [...new Set(listed)]];
    const category = await inventory.find("getTagCategory", { name }, { value: name, path });
    if (category === undefined) return [];
    const fault = explainCategory(category, names.length);
    if (fault !== undefined) inventory.report.error(path, fault);
    return Promise.all(
      names.map((value) => inventory.find("getTag", { name: value, categoryId: category.id }, { value, path })),
    );
  };
  const found = await Promise.all(Object.entries(tags).map(findIn));
  return found
    .flat()
    .flatMap((tag) => tag?.id ?? [])
    .sort();
}

async function findPolicy(inventory: Inventory, node: NodePlan): Promise<string | undefined> {
  const { storagePolicy: name } = vsphereGroupOf(inventory.scope.spec, node);
  if (name === undefined) return undefined;
  return (await inventory.find("getPolicy", { name }, { value: name, path: [...groupPathOf(node), "storagePolicy"] }))
    ?.id;
}

async function findSite(inventory: Inventory, datacenterId: string, node: NodePlan): Promise<Site | undefined> {
  const { spec } = inventory.scope;
  const { datastore, network, folder } = placementOfNode(spec, node);
  const path = folder.value && posix.join("/", spec.vsphere.datacenter, "vm", folder.value);
  const [image, pool, store, portGroup, storagePolicyId, tagIds] = await Promise.all([
    findImage(inventory, datacenterId, node),
    findPool(inventory, datacenterId, node),
    inventory.find("getDatastore", { datacenterId, name: datastore.value }, datastore),
    inventory.find("getNetwork", { datacenterId, name: network.value }, network),
    findPolicy(inventory, node),
    findOwnTags(inventory, node),
    path && inventory.find("getFolder", { path }, { value: path, path: folder.path }),
  ]);
  if (image && store) {
    const memory = { ...vsphereGroupOf(spec, node), ...sizeOf(spec, node) };
    checkRoom(store.stats?.free, image, memory, datastore.path, inventory.report);
  }
  if (!image || !pool || !store || !portGroup) return undefined;
  // A VM's own policy covers only its home folder.
  const disks = image.disks.map((disk) => ({ ...disk, storagePolicyId }));
  return { ...image, ...pool, disks, datastoreId: store.id, networkId: portGroup.id, storagePolicyId, tagIds };
}

/** Only warns, since it is the drivers' account that must see the tags. Which compute cluster has one cannot be asked. */
async function findTags(inventory: Inventory, nodes: readonly NodePlan[]): Promise<void> {
  const { regionCategory, zoneCategory, region } = inventory.scope.spec.vsphere;
  const findIn = async (key: string, name: string | undefined, tags: readonly Sourced[]) => {
    if (name === undefined) return;
    const category = await inventory.find("getTagCategory", { name }, { value: name, path: ["vsphere", key] }, "warn");
    if (category === undefined) return;
    await Promise.all(
      tags.map((tag) => inventory.find("getTag", { name: tag.value, categoryId: category.id }, tag, "warn")),
    );
  };
  const regions = region === undefined ? [] : [{ value: region, path: ["vsphere", "region"] }];
  const zones = [...new Set(nodes.flatMap(({ zone }) => zone ?? []))];
  await Promise.all([
    findIn("regionCategory", regionCategory, regions),
    findIn(
      "zoneCategory",
      zoneCategory,
      zones.map((value) => ({ value, path: ["vsphere", "zones", value] })),
    ),
  ]);
}

/** By `siteKeyOf`. A site is undefined in a preview whose provider cannot be asked yet. */
export type Sites = Promise<ReadonlyMap<string, Site | undefined>>;

/** The nodes of one pool and zone have one site. */
export const siteKeyOf = ({ role, pool, zone }: NodePlan): string => JSON.stringify([role, pool, zone]);

export async function findSites(scope: Scope, nodes: readonly NodePlan[]): Sites {
  const inventory = new Inventory(scope);
  const name = scope.spec.vsphere.datacenter;
  const datacenter = await inventory.find("getDatacenter", { name }, { value: name, path: ["vsphere", "datacenter"] });
  const samples = [...new Map(nodes.map((node) => [siteKeyOf(node), node]))];
  const sites = await Promise.all(
    samples.map(async ([key, node]) => [key, datacenter && (await findSite(inventory, datacenter.id, node))] as const),
  );
  if (datacenter) await findTags(inventory, nodes);
  const asWritten = (problems: Problem[]) => (isNodePool(scope.spec) ? problems.map(asInNodePool) : problems);
  const [errors, warnings] = [asWritten(inventory.report.errors), asWritten(inventory.report.warnings)];
  logWarnings(warnings, scope.opts.parent);
  return checkArguments(scope.name, () => {
    if (errors.length > 0) throw new InvalidInputError(errors);
    return new Map(sites);
  });
}
