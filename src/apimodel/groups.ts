// The masters and the agent pools.
import { quoted } from "../support/text";
import type { JsonObject } from "../support/values";
import { compact, isWindows, nonEmpty, type Apimodel, type Draft } from "./draft";
import type { Field } from "./field";
import { importOwnImage, importWindowsImage, noteDistro } from "./images";
import type { ImportedKubelet } from "./kubelet";
import { importMachineOptions, importPoolOptions } from "./machine-options";
import { importLabels, importTaints } from "./scheduling";

function importMachines(profile: Field, model: Apimodel, kubelet: ImportedKubelet): Draft {
  const count = profile.at("count");
  if (!count.isSet) count.note("change", "This is blank, so there is one node. Set count.");
  const size = profile.at("vmSize");
  if (!size.isSet) size.note("change", "This is blank, so the nodes have the default size. Set vmSize.");
  noteDistro(profile.at("distro"));
  return {
    count: count.number(),
    vmSize: size.text(),
    // Zero stands for the image's own size.
    osDiskSizeGb: profile.at("osDiskSizeGB").number() || undefined,
    zones: nonEmpty(
      profile
        .at("availabilityZones")
        .items()
        .flatMap((zone) => zone.text() ?? []),
    ),
    image: importOwnImage(profile.at("imageReference")),
    ...importMachineOptions(profile, model),
    tags: profile.at("customVMTags").textMap(),
    labels: importLabels(profile, model),
    taints: nonEmpty(importTaints(profile, model)),
    kubelet: kubelet.of(profile),
  };
}

function importSpot(pool: Field): Draft {
  const field = pool.at("scaleSetPriority");
  const priority = field.text()?.toLowerCase() ?? "regular";
  if (priority === "regular") return {};
  if (priority !== "spot" && priority !== "low")
    field.refuse(`${quoted(priority)} is not a priority. Use Regular or Spot.`);
  const price = pool.at("spotMaxPrice").number();
  // -1 stands for the regular price, which is our default.
  return { spot: true, spotMaxPrice: price === -1 ? undefined : price };
}

function importPool(pool: Field, model: Apimodel, kubelet: ImportedKubelet): JsonObject {
  const system = pool.at("osType");
  const os = system.text()?.toLowerCase() ?? "linux";
  if (os !== "linux" && os !== "windows") system.refuse(`${quoted(os)} is not a system. Use Linux or Windows.`);

  const machines = importMachines(pool, model, kubelet);
  const common = compact({ os, ...machines, ...importSpot(pool), ...importPoolOptions(pool, model) });
  if (os !== "windows") return common;

  if (!machines.taints) {
    system.note(
      "harmless",
      "The pool gets `taints: []`, to stay untainted. Remove that to keep stray Linux pods off Windows.",
    );
  }
  return compact({
    ...common,
    ...(machines.image ? {} : importWindowsImage(model.windows)),
    taints: machines.taints ?? [],
  });
}

export function importGroups(
  model: Apimodel,
  kubelet: ImportedKubelet,
  settings: Draft,
): { controlPlane: JsonObject; pools: Record<string, JsonObject> } {
  const pools = new Map<string, JsonObject>();
  for (const pool of model.pools) {
    const field = pool.at("name");
    const name = field.text();
    if (name === undefined) field.refuse("Every pool needs a name. Add one.");
    else if (pools.has(name)) field.refuse(`An earlier pool is also named ${quoted(name)}. Rename one of them.`);
    else pools.set(name, importPool(pool, model, kubelet));
  }
  const controlPlane = compact({ ...importMachines(model.master, model, kubelet), ...settings });
  if (model.pools.every(isWindows) && !controlPlane.taints) {
    model.master.noteBeside(
      "decide",
      "There is no Linux pool, and the masters are tainted. To run Linux workloads on them, set controlPlane.taints: [].",
      ["pools"],
    );
  }
  if (model.pools.length > 0) {
    model.properties
      .at("agentPoolProfiles")
      .noteBeside(
        "change",
        "Nodes get new names, and none of aks-engine's own labels, such as agentpool. If workloads select such a label, add it to the pool's labels.",
      );
  }
  return { controlPlane, pools: Object.fromEntries(pools) };
}
