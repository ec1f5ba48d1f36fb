// The fields that a cluster has once.
import { supportedMinors } from "../kubelet";
import { AzureCloud } from "../platforms/azure/description/args";
import { minorOf } from "../support/versions";
import { quoted } from "../support/text";
import type { JsonObject } from "../support/values";
import { compact, nonEmpty, type Apimodel } from "./draft";

export function importName({ master }: Apimodel): string | undefined {
  const prefix = master.at("dnsPrefix");
  const name = prefix.text()?.toLowerCase();
  if (name === undefined) {
    prefix.note("decide", "This is blank. Fill in name: up to 32 lower-case letters, digits and hyphens.", ["name"]);
  } else {
    prefix.note("harmless", `This becomes the cluster's name, ${quoted(name)}.`, ["name"]);
    prefix.note("change", "The API gets an address, and no DNS name.");
  }
  return name;
}

export function importVersion({ orchestrator }: Apimodel): string | undefined {
  const [exact, release] = [orchestrator.at("orchestratorVersion"), orchestrator.at("orchestratorRelease")];
  const [exactText, releaseText] = [exact.text(), release.text()];
  const version = (exactText ?? releaseText)?.replace(/^v/, "");
  if (
    version !== undefined &&
    releaseText !== undefined &&
    minorOf(version) !== minorOf(releaseText.replace(/^v/, ""))
  ) {
    release.note("harmless", "This is left out, because orchestratorVersion names another release.");
  }
  const supported = version !== undefined && supportedMinors.includes(minorOf(version));
  if (supported && /^\d+\.\d+\.\d+$/.test(version)) return version;

  const cause =
    version === undefined
      ? "The apimodel names no version."
      : `Kubernetes ${quoted(version)} is ${supported ? "not a whole release" : "not supported"}.`;
  const range = `${String(supportedMinors[0])} to ${String(supportedMinors.at(-1))}`;
  const field = exactText === undefined && releaseText !== undefined ? release : exact;
  field.note("decide", `${cause} Fill in kubernetesVersion with a release from ${range}, such as 1.34.3.`, [
    "kubernetesVersion",
  ]);
  return undefined;
}

/** aks-engine tells the cloud from the region's name. */
function cloudOf(location = ""): AzureCloud | undefined {
  if (/^china/i.test(location)) return AzureCloud.China;
  return /^us ?(gov|dod)/i.test(location) ? AzureCloud.UsGovernment : undefined;
}

export function importAzure({ root, kubernetes, master }: Apimodel): JsonObject {
  const location = root.at("location").text();
  if (location === undefined)
    root
      .at("location")
      .note("decide", "This is blank. Fill in azure.location, such as westeurope.", ["azure", "location"]);

  const subnet = master.at("vnetSubnetId");
  const subnetId = subnet.text();
  if (subnetId !== undefined) {
    subnet.note(
      "decide",
      "This becomes azure.subnetId. Check that each subnet has room beside the old cluster and its own way out to the internet.",
    );
    subnet.note(
      "decide",
      "Set network.nodeCidr to a range that holds the subnets and, for a public API, azure.outboundAddress.",
      ["network", "nodeCidr"],
    );
  }
  return compact({
    location,
    cloud: cloudOf(location),
    subnetId,
    apiAccess: kubernetes.at("privateCluster", "enabled").boolean() ? "private" : undefined,
    tags: root.at("tags").textMap(),
  });
}

function importUsername({ linux, windows }: Apimodel): string | undefined {
  const [onLinux, onWindows] = [linux.at("adminUsername"), windows.at("adminUsername")];
  const username = onLinux.text() ?? onWindows.text();
  if (username === undefined) onLinux.note("change", "This is blank. Set admin.username, or the account is k8sadmin.");
  else if ((onWindows.text() ?? username) !== username) {
    onWindows.note("change", `Both systems share one account name, which is the Linux one, ${quoted(username)}.`);
  }
  return username;
}

const SSH_KEYS = ["admin", "sshPublicKeys"];

function importSshKeys({ linux }: Apimodel): string[] | undefined {
  const list = linux.at("ssh", "publicKeys");
  const keys = list.items().flatMap((item) => {
    const field = item.at("keyData");
    const key = field.text()?.trim();
    if (!key || !/PRIVATE KEY|Private-Lines:/.test(key)) return key ? [key] : [];
    field.note(
      "decide",
      "This is a private key, and is left out. Give the public one in admin.sshPublicKeys.",
      SSH_KEYS,
    );
    return [];
  });
  if (keys.length === 0)
    list.note("decide", "There is no key. Fill in admin.sshPublicKeys with the one line of a .pub file.", SSH_KEYS);
  return nonEmpty(keys);
}

export function importAdmin(model: Apimodel): JsonObject {
  return compact({ username: importUsername(model), sshPublicKeys: importSshKeys(model) });
}

export function importWindows({ windows }: Apimodel): JsonObject {
  return compact({
    automaticUpdates: windows.at("enableAutomaticUpdates").boolean(),
    openSsh: windows.at("sshEnabled").boolean(),
  });
}
