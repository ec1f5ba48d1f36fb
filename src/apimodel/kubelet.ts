import type { Os } from "../support/node-paths";
import { quoted } from "../support/text";
import type { JsonObject } from "../support/values";
import { isWindows, type Apimodel } from "./draft";
import type { Field } from "./field";
import { flagInForce, flagItems, flagName, flagsIn, flagText, holdsVariable, rankOfDropped, VARIABLE } from "./flags";
import { keepAccepted, namesInForce, settingsOf, type KubeletEntry, type Probe } from "./kubelet-check";

export interface ImportedKubelet {
  readonly cluster: JsonObject;
  /** The masters' or a pool's own settings. */
  readonly of: (profile: Field) => JsonObject;
}

/** Fields of `kubernetesConfig` that stood for a flag. */
const shorthands = {
  maxPods: "--max-pods",
  gcHighThreshold: "--image-gc-high-threshold",
  gcLowThreshold: "--image-gc-low-threshold",
};

/** Flags that become fields of a pool, or of the network. */
const movedFlags = ["--node-labels", "--register-with-taints", "--cluster-domain"];

const secretFlags = ["--manifest-url", "--manifest-url-header", "--storage-driver-password"];

/** Flags that list a map's entries. As a field, a map loses only the entries that the new cluster refuses. */
const mapFields = new Map([
  ["--feature-gates", "featureGates"],
  ["--eviction-hard", "evictionHard"],
  ["--eviction-soft", "evictionSoft"],
  ["--eviction-soft-grace-period", "evictionSoftGracePeriod"],
  ["--eviction-minimum-reclaim", "evictionMinimumReclaim"],
  ["--kube-reserved", "kubeReserved"],
  ["--system-reserved", "systemReserved"],
]);

/** What aks-engine gave its agents whatever the apimodel said, of the flags that a cluster file may set. */
const fixedOnLinux = { "--address": "0.0.0.0", "--v": "2" };
const fixedOn: Record<Os, Record<string, string>> = {
  linux: fixedOnLinux,
  windows: {
    ...fixedOnLinux,
    "--eviction-hard": "",
    "--hairpin-mode": "promiscuous-bridge",
    "--system-reserved": "memory=2Gi",
  },
};

/** Why a flag that the kubelet accepts is still not for a new node, or not for a file. */
function explainUnfit(name: string, value: string): string | undefined {
  if (secretFlags.includes(name) && value !== "") return "It may hold a secret. If it does not, add it yourself.";
  if (/^([a-z]:)?[\\/]/i.test(value)) return "It names a place on the old nodes, which new ones may not have.";
  if (holdsVariable(value)) return VARIABLE;
  return undefined;
}

function parseItem(item: string, field: string): [string, string | boolean] | undefined {
  const [, name, value] = /^([\w./-]+) *[=<] *(\S+)$/.exec(item) ?? [];
  if (name === undefined || value === undefined) return undefined;
  if (field !== "featureGates") return [name, value];
  return /^(true|false)$/i.test(value) ? [name, value.toLowerCase() === "true"] : undefined;
}

/** As with aks-engine's gates, the first of two entries for a name wins. */
function readMap(from: Field, field: string): KubeletEntry[] {
  const entries = new Map<string, KubeletEntry>();
  for (const item of flagItems(from)) {
    const [name, value] = parseItem(item, field) ?? [];
    if (name === undefined || value === undefined)
      from.note("change", `${quoted(item)} is left out. The kubelet cannot read it.`);
    else if (entries.has(name)) from.note("harmless", `The second entry for ${name} is left out.`);
    else entries.set(name, { from, field, name, value });
  }
  return [...entries.values()];
}

function turnEvictionOff(from: Field, probe: Probe): KubeletEntry[] {
  from.note("harmless", "An empty list turned eviction off. That is now written as a threshold of 0% for each signal.");
  const field = "evictionHard";
  return namesInForce(field, probe).map((name) => ({ from, field, name, value: "0%" }));
}

function readFlag(from: Field, probe: Probe): KubeletEntry[] {
  const name = flagName(from);
  if (movedFlags.includes(name)) return [];
  const value = flagText(from);
  const cause = explainUnfit(name, value);
  if (cause) {
    from.note(rankOfDropped(from), `This flag is left out. ${cause}`);
    return [];
  }
  if (name === "--eviction-hard" && value === "") return turnEvictionOff(from, probe);
  const field = mapFields.get(name);
  return field === undefined ? [{ from, name, value }] : readMap(from, field);
}

function readShorthands(config: Field, flags: readonly KubeletEntry[]): KubeletEntry[] {
  return Object.entries(shorthands).flatMap(([key, name]): KubeletEntry[] => {
    const from = config.at(key);
    const value = from.number();
    if (!value) return [];
    if (!flags.some((flag) => flag.name === name)) return [{ from, name, value: String(value) }];
    from.note("harmless", `This is left out, because kubeletConfig sets ${name}.`);
    return [];
  });
}

/** A list replaced the inherited one, where a map is merged over it. */
function noteMerging(flag: Field, kept: readonly KubeletEntry[], probe: Probe): void {
  const field = mapFields.get(flagName(flag));
  if (field === undefined) return;
  const own = kept.filter(({ from }) => from === flag).map(({ name }) => name);
  const added = namesInForce(field, probe).filter((name) => !own.includes(name));
  if (added.length === 0) return;
  flag.note("change", `This list is now merged over the cluster's or the default one, which adds ${added.join(", ")}.`);
}

function readEntries(config: Field, probe: Probe): readonly KubeletEntry[] {
  const flags = flagsIn(config);
  const entries = flags.flatMap((flag) => readFlag(flag, probe));
  const kept = keepAccepted([...entries, ...readShorthands(config, entries)], probe);
  for (const flag of flags) noteMerging(flag, kept, probe);
  return kept;
}

function noteNowObeyed(pool: Field, model: Apimodel, os: Os, kept: readonly KubeletEntry[]): void {
  for (const [name, fixed] of Object.entries(fixedOn[os])) {
    const flag = flagInForce(pool, model, name);
    if (flag && flagText(flag) !== fixed && kept.some(({ from }) => from === flag)) {
      flag.note(
        "change",
        `aks-engine ignored this flag on ${os === "linux" ? "Linux" : "Windows"} agents. It now applies there.`,
      );
    }
  }
}

export function importKubelet(model: Apimodel, version: string | undefined): ImportedKubelet {
  const onLinux = readEntries(model.kubernetes, { version, os: "linux" });
  const inherited = model.pools.some(isWindows) ? keepAccepted(onLinux, { version, os: "windows" }) : onLinux;
  return {
    cluster: settingsOf(inherited),
    of: (profile) => {
      const os = isWindows(profile) ? "windows" : "linux";
      const entries = readEntries(profile.at("kubernetesConfig"), { version, os, inherited });
      if (profile !== model.master) noteNowObeyed(profile, model, os, [...inherited, ...entries]);
      return settingsOf(entries);
    },
  };
}
