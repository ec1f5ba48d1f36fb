// Finds what a description names in vCenter. No VM is created until all of it has been found.
import { posix } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { checkArguments, logWarnings } from "../../../cluster/inputs";
import { unknownValue } from "../../../cluster/unknown";
import type { NodePlan } from "../../../plan/types";
import { groupPathOf } from "../../../plan/group-path";
import { placementOfNode, planVSphereMachine, vsphereGroupOf } from "../plan/machine";
import type { VSphereClusterSpec } from "../description/schema";
import { isNodePool } from "../../../description/node-pool/kind";
import { asInNodePool } from "../../../description/node-pool/paths";
import type { Sourced } from "../description/placement";
import { InvalidInputError, type Path, type Problem, Report } from "../../../support/problems";
import { messageOf, quoted } from "../../../support/text";
import { explainTemplate, hardwareOfItem, hardwareOfTemplate } from "./hardware";
import { type Hardware, lookUp, type Lookups, type Template } from "./sdk";

/** What one VM is made from, and where. */
export interface Site extends Hardware {
  readonly templateUuid: string;
  readonly computeClusterId: string;
  readonly resourcePoolId: string;
  readonly datastoreId: string;
  readonly networkId: string;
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
};

/** Asks each question once, however many nodes share it. What is not found goes to the report. */
class Inventory {
  readonly report = new Report();
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(readonly scope: Scope) {}

  async find<Name extends keyof Lookups>(lookup: Name, args: Lookups[Name]["args"], { value, path }: Sourced) {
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
      this.report.error(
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

function warnOfTemplate({ scope: { spec }, report }: Inventory, node: NodePlan, template: Template, path: Path): void {
  if (template.vappTransports?.length) {
    report.warn(
      path,
      "This template has vApp properties, which cloud-init prefers to guestinfo. Remove them, or set `datasource_list: [VMware]` in the guest.",
    );
  }
  const { osDiskSizeGb } = vsphereGroupOf(spec, node);
  const size = template.disks[0]?.size ?? 0;
  if (osDiskSizeGb !== undefined && osDiskSizeGb < size) {
    report.warn(
      [...groupPathOf(node), "osDiskSizeGb"],
      `The template's disk has ${size} GB and cannot shrink, so new nodes get that.`,
    );
  }
  if (spec.addons.diskCsi.enabled && template.scsiType.startsWith("lsilogic")) {
    report.warn(path, "The CSI driver attaches volumes to a VMware Paravirtual controller. Give this template one.");
  }
}

async function findImage(inventory: Inventory, datacenterId: string, node: NodePlan) {
  const { spec } = inventory.scope;
  const machine = planVSphereMachine(spec, node);
  const { template: name, contentLibrary } = machine;
  const source = { value: name, path: placementOfNode(spec, node).template.path };
  if (contentLibrary) {
    const owner = vsphereGroupOf(spec, node).contentLibrary ? groupPathOf(node) : ["vsphere"];
    const ofLibrary = { value: contentLibrary.name, path: [...owner, "contentLibrary", "name"] };
    const library = await inventory.find("getContentLibrary", { name: contentLibrary.name }, ofLibrary);
    // The provider demands a type, and finds an item of any.
    const item =
      library && (await inventory.find("getContentLibraryItem", { name, libraryId: library.id, type: "ovf" }, source));
    return item && { templateUuid: item.id, ...hardwareOfItem(contentLibrary, machine) };
  }
  const scsiOnly = { nvmeControllerScanCount: 0, ideControllerScanCount: 0 };
  const template = await inventory.find("getVirtualMachine", { datacenterId, name, ...scsiOnly }, source);
  if (!template) return undefined;
  const fault = explainTemplate(template, machine);
  if (fault !== undefined) inventory.report.error(source.path, fault);
  warnOfTemplate(inventory, node, template, source.path);
  return { templateUuid: template.id, ...hardwareOfTemplate(template, machine) };
}

async function findSite(inventory: Inventory, datacenterId: string, node: NodePlan): Promise<Site | undefined> {
  const { spec } = inventory.scope;
  const { datastore, network, folder } = placementOfNode(spec, node);
  const path = folder.value && posix.join("/", spec.vsphere.datacenter, "vm", folder.value);
  const [image, pool, store, portGroup] = await Promise.all([
    findImage(inventory, datacenterId, node),
    findPool(inventory, datacenterId, node),
    inventory.find("getDatastore", { datacenterId, name: datastore.value }, datastore),
    inventory.find("getNetwork", { datacenterId, name: network.value }, network),
    path && inventory.find("getFolder", { path }, { value: path, path: folder.path }),
  ]);
  return image && pool && store && portGroup && { ...image, ...pool, datastoreId: store.id, networkId: portGroup.id };
}

async function findAll(scope: Scope, nodes: readonly NodePlan[]): Promise<Map<string, Site | undefined>> {
  const inventory = new Inventory(scope);
  const name = scope.spec.vsphere.datacenter;
  const datacenter = await inventory.find("getDatacenter", { name }, { value: name, path: ["vsphere", "datacenter"] });
  const sites = await Promise.all(
    nodes.map(async (node) => [node.name, datacenter && (await findSite(inventory, datacenter.id, node))] as const),
  );
  const asWritten = (problems: Problem[]) => (isNodePool(scope.spec) ? problems.map(asInNodePool) : problems);
  const [errors, warnings] = [asWritten(inventory.report.errors), asWritten(inventory.report.warnings)];
  logWarnings(warnings, scope.opts.parent);
  return checkArguments(scope.name, () => {
    if (errors.length > 0) throw new InvalidInputError(errors);
    return new Map(sites);
  });
}

/** In a preview whose provider cannot be asked yet, every site is unknown. */
export function findSites(scope: Scope, nodes: readonly NodePlan[]): (node: NodePlan) => pulumi.Output<Site> {
  const sites = findAll(scope, nodes);
  return (node) => pulumi.output(sites.then((found) => found.get(node.name) ?? (unknownValue() as Site)));
}
