// Licences, encryption, disks, networking and identities of the masters' and the pools' machines.
import { siblingOf, subnetIdPattern } from "../platforms/azure/description/schema";
import { type Apimodel, type Draft, isWindows } from "./draft";
import type { Field } from "./field";

/** False is our default, so only true is written. */
const ifTrue = (field: Field) => field.boolean() || undefined;

/** A name alone stood for an identity that aks-engine made in the old cluster's resource group. */
function importIdentity({ kubernetes }: Apimodel): string[] | undefined {
  const field = kubernetes.at("userAssignedID");
  const id = field.text();
  if (id === undefined) return undefined;
  if (!id.startsWith("/") || kubernetes.at("useManagedIdentity").boolean() === false) {
    field.note("change", "This is left out. To give nodes an identity that exists, put its whole id in identityIds.");
    return undefined;
  }
  field.note(
    "decide",
    "This becomes identityIds, beside the new cluster's own identities. Every node's pods can use it, so take away its roles on the old cluster.",
  );
  return [id];
}

export const importMachineOptions = (profile: Field, model: Apimodel): Draft => ({
  encryptionAtHost: ifTrue(profile.at("encryptionAtHost")),
  identityIds: importIdentity(model),
});

/** With masters in a scale set, one field of theirs named the subnet of every pool. */
export function subnetFieldOf(pool: Field, { master }: Apimodel): Field {
  const own = pool.at("vnetSubnetId");
  return own.isSet ? own : master.at("agentVnetSubnetId");
}

function importSubnet(pool: Field, model: Apimodel): string | undefined {
  const field = subnetFieldOf(pool, model);
  const [id, ofMasters = ""] = [field.text(), model.master.at("vnetSubnetId").text()];
  if (id === undefined || id.toLowerCase() === ofMasters.toLowerCase()) return undefined;
  const name = subnetIdPattern.exec(id)?.[4];
  if (name !== undefined && siblingOf(ofMasters, name).toLowerCase() === id.toLowerCase()) return name;
  field.note("decide", "This is left out. A pool's subnet must be in the virtual network of the masters' subnet.");
  return undefined;
}

export const accelerationFieldOf = (pool: Field): Field =>
  pool.at(isWindows(pool) ? "acceleratedNetworkingEnabledWindows" : "acceleratedNetworkingEnabled");

function importAcceleration(pool: Field): boolean | undefined {
  const field = accelerationFieldOf(pool);
  if (!field.isSet && !isWindows(pool))
    field.note(
      "change",
      "aks-engine turned accelerated networking on for the sizes that support it. It is now off unless you set acceleratedNetworking.",
    );
  return ifTrue(field);
}

function importEphemeralDisk(pool: Field): boolean | undefined {
  const field = pool.at("storageProfile");
  const kind = field.text()?.toLowerCase() ?? "manageddisks";
  if (kind === "ephemeral") {
    field.note(
      "change",
      "This becomes ephemeralOsDisk. The size's local storage must hold osDiskSizeGb, so check both.",
    );
    return true;
  }
  if (kind !== "manageddisks")
    field.note("harmless", "This is left out. System disks are managed disks. See osDiskType.");
  return undefined;
}

export const importPoolOptions = (pool: Field, model: Apimodel): Draft => ({
  hybridBenefit: isWindows(pool) ? ifTrue(model.windows.at("enableAHUB")) : undefined,
  diskEncryptionSetId: pool.at("diskEncryptionSetID").text(),
  ephemeralOsDisk: importEphemeralDisk(pool),
  acceleratedNetworking: importAcceleration(pool),
  subnetName: importSubnet(pool, model),
});
