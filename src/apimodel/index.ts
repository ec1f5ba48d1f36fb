// Turns an apimodel of aks-engine or acs-engine into the description of a new cluster like it.
import { InvalidInputError, type Problem } from "../support/problems";
import { quoted } from "../support/text";
import type { JsonObject } from "../support/values";
import { importAccess } from "./access";
import { importAddons, importCsiProxy } from "./addons";
import { importAutoscaler } from "./autoscaler";
import { importAdmin, importAzure, importName, importVersion, importWindows } from "./cluster";
import { importControlPlane } from "./control-plane";
import { noteChangedDefaults } from "./defaults";
import { compact, partsOf, type Apimodel } from "./draft";
import { Field, type Findings } from "./field";
import { importGroups } from "./groups";
import { importKubelet } from "./kubelet";
import { noteLeftOut } from "./left-out";
import { importNetwork } from "./network";
import { byRank, type Note } from "./notes";
import { blanksIn, repair } from "./repair";

export interface Imported {
  readonly cluster: JsonObject;
  /** Required fields of the description that the apimodel gives no usable value for. */
  readonly blanks: readonly string[];
  /** The most important come first. Their paths are the apimodel's. A note without one is about the result as a whole. */
  readonly notes: readonly Note[];
}

const NEW_CLUSTER =
  "The result describes a new cluster. It adopts no running VM and changes nothing in the old cluster: " +
  "create the new one beside it, move the workloads, and then delete the old one.";

const unique = <T extends Problem>(problems: readonly T[]): T[] => [
  ...new Map(problems.map((problem) => [JSON.stringify(problem), problem])).values(),
];

function checkKind({ root, master, orchestrator }: Apimodel): void {
  root.at("apiVersion").text();
  if (!master.isSet)
    master.refuse("This is missing, so the file is not an apimodel. Give the one that aks-engine read.");
  const type = orchestrator.at("orchestratorType");
  const name = type.text() ?? "Kubernetes";
  if (name.toLowerCase() !== "kubernetes")
    type.refuse(`${quoted(name)} cannot be imported. Give a Kubernetes apimodel.`);
}

function describe(model: Apimodel): JsonObject {
  const name = importName(model);
  const kubernetesVersion = importVersion(model);
  const [azure, admin] = [importAzure(model), importAdmin(model)];
  const kubelet = importKubelet(model, kubernetesVersion);
  const network = importNetwork(model);
  const groups = importGroups(model, kubelet, importControlPlane(model));
  const { pools, standby } = importAutoscaler(model, groups.pools);
  return compact({
    name,
    kubernetesVersion,
    azure,
    admin,
    network,
    kubelet: kubelet.cluster,
    controlPlane: groups.controlPlane,
    pools,
    access: importAccess(model, azure.cloud),
    windows: importWindows(model),
    csiProxy: importCsiProxy(model),
    ...importAddons(model, standby),
  });
}

/** Throws InvalidInputError for what is not a well-formed apimodel. No secret reaches the result or a note. */
export function importApimodel(apimodel: JsonObject): Imported {
  const findings: Findings = { errors: [], notes: [] };
  const model = partsOf(new Field(apimodel, [], findings));
  checkKind(model);
  const described = describe(model);
  noteChangedDefaults(model);
  noteLeftOut(model);
  if (findings.errors.length > 0) throw new InvalidInputError(unique(findings.errors));
  const { cluster, notes } = repair(described, model);
  return {
    cluster,
    blanks: blanksIn(cluster),
    notes: unique<Note>([{ path: [], message: NEW_CLUSTER, rank: "change" }, ...findings.notes, ...notes]).sort(byRank),
  };
}
