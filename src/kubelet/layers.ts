// Reads the cluster's or a pool's settings, and keeps those that the user may set on this operating system.
import { isDeepStrictEqual } from "node:util";
import type { Os } from "../support/node-paths";
import { dotted, type Report } from "../support/problems";
import type { Json } from "../support/values";
import { leavesOf, readConfig } from "./fields";
import { readFlags } from "./flags";
import { explainOwned, impliedValues, requiredValues } from "./package-values";
import { onlySystemOf } from "./systems";
import { type KubeletContext, type KubeletLayer, nameOf, type Reading, type Setting } from "./types";

const systemNames: Record<Os, string> = { linux: "Linux", windows: "Windows" };

function ownedValues(context: KubeletContext): Map<string, Json> {
  const leaves = leavesOf({ ...impliedValues(context.os), ...requiredValues(context) });
  return new Map(leaves.map(({ keys, value }) => [keys.join("."), value]));
}

/** Normalises a value, so that different spellings of it compare equal. */
function plainly(name: string, value: Json | undefined): Json | undefined {
  if (name === "enforceNodeAllocatable" && isDeepStrictEqual(value, ["none"])) return [];
  if (typeof value !== "string") return value;
  // Windows resolves the Linux spelling of these paths on drive C, so both name the same file.
  if (name.startsWith("tls")) return value.replace(/^c:/i, "").replaceAll("\\", "/");
  if (name === "--node-labels") return value.split(",").sort();
  return /^[a-z]:[\\/]/i.test(value) ? value.toLowerCase().replaceAll("/", "\\") : value;
}

function restates(setting: Setting, owned: Map<string, Json>): boolean {
  const name = nameOf(setting);
  return isDeepStrictEqual(plainly(name, setting.value), plainly(name, owned.get(name)));
}

/** A field and its flag, or two spellings of a flag, may both appear only if they agree. */
function refuseConflicts(settings: readonly Setting[], report: Report): void {
  const seen = new Map<string, Setting>();
  for (const setting of settings) {
    const earlier = seen.get(nameOf(setting));
    if (earlier === undefined) seen.set(nameOf(setting), setting);
    else if (!isDeepStrictEqual(earlier.value, setting.value)) {
      report.error(setting.path, `${dotted(earlier.path)} gives ${nameOf(setting)} another value. Keep only one.`);
    }
  }
}

export function readLayer({ path, settings }: KubeletLayer, context: KubeletContext, reading: Reading): Setting[] {
  const { report } = reading;
  const given = [
    ...readConfig(settings.config ?? {}, [...path, "config"], reading),
    ...readFlags(settings.flags ?? {}, [...path, "flags"], reading),
  ];
  refuseConflicts(given, report);

  const here = ownedValues(context);
  const elsewhere = ownedValues({ ...context, os: context.os === "linux" ? "windows" : "linux" });
  return given.filter((setting) => {
    if (restates(setting, here)) return false;
    const name = nameOf(setting);
    const system = onlySystemOf(setting) ?? context.os;
    if (system !== context.os) {
      const fault = `${name} works only on ${systemNames[system]}, and these nodes run ${systemNames[context.os]}. Remove it.`;
      if (reading.source === "pool") report.error(setting.path, fault);
      return false;
    }
    const owned = explainOwned(name, context);
    // Cluster-wide settings apply to Linux and Windows, so they may restate either system's managed path.
    const harmless = reading.source === "cluster" && restates(setting, elsewhere);
    if (owned !== undefined && !harmless) report.error(setting.path, owned);
    return owned === undefined;
  });
}
