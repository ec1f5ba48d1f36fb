// Asks the package's own kubelet rules which of an apimodel's settings a new cluster would refuse.
import { resolveKubelet, supportedMinors } from "../kubelet";
import type { Os } from "../support/node-paths";
import { dotted, Report } from "../support/problems";
import type { JsonObject } from "../support/values";
import { compact } from "./draft";
import type { Field } from "./field";

/** One flag, or one entry of a flag that lists a map. */
export interface KubeletEntry {
  readonly from: Field;
  /** The configuration field that holds the map. Without it, `name` is the flag's. */
  readonly field?: string;
  readonly name: string;
  readonly value: string | boolean;
}

export function settingsOf(entries: readonly KubeletEntry[]): JsonObject {
  const mapOf = (field?: string): JsonObject =>
    Object.fromEntries(entries.filter((entry) => entry.field === field).map(({ name, value }) => [name, value]));
  const fields = new Set(entries.flatMap(({ field }) => field ?? []));
  return compact({ config: Object.fromEntries([...fields].map((field) => [field, mapOf(field)])), flags: mapOf() });
}

const pathOf = ({ field, name }: KubeletEntry): string => `own.${field ? `config.${field}` : "flags"}.${name}`;

function subjectOf({ field, name }: KubeletEntry): string {
  if (field === undefined) return "This flag";
  return field === "featureGates" ? `The gate ${name}` : `The entry ${name}`;
}

export interface Probe {
  /** Undefined while the user has yet to choose: the result must then suit every supported version. */
  readonly version: string | undefined;
  readonly os: Os;
  /** The cluster's entries, when those under test are a pool's. */
  readonly inherited?: readonly KubeletEntry[];
}

function resolve(
  entries: readonly KubeletEntry[],
  { os, inherited }: Probe,
  version: string,
  report: Report,
): JsonObject {
  const context = {
    kubernetesVersion: version,
    os,
    // No apimodel's value equals these, so a flag that repeats a field of the description is always left out.
    clusterDns: "",
    clusterDomain: "",
    externalCloudProvider: true,
    servingCertificateApprover: false,
    labels: {},
    taints: [],
  };
  const own = { path: ["own"], settings: settingsOf(entries) };
  const other = { path: ["other"], settings: settingsOf(inherited ?? []) };
  return (inherited ? resolveKubelet(context, other, own, report) : resolveKubelet(context, own, other, report)).config;
}

export const versionsOf = ({ version }: Pick<Probe, "version">): string[] =>
  version ? [version] : supportedMinors.map((minor) => `${minor}.0`);

/** The entries that a map inherits, from the cluster or by default. */
export function namesInForce(field: string, probe: Probe): string[] {
  return Object.keys(resolve([], probe, versionsOf(probe)[0] ?? "", new Report())[field] ?? {});
}

/**
 * An error's words for a note: what it says to remove is gone already, the version may be yet to choose, and nothing in an
 * apimodel is newer than this package.
 */
export const asCause = (message: string): string =>
  message
    .replace(/ (Remove it|If it comes from an older release, remove it)\.|, and this cluster runs [\d.]+\d/g, "")
    .replace(/ If it is newer[\w ]*, list it in \w+\.allowUnknown\./, "");

/** The entries that can stay. Each of the others gets a note. */
export function keepAccepted(entries: readonly KubeletEntry[], probe: Probe): readonly KubeletEntry[] {
  const report = new Report();
  for (const version of versionsOf(probe)) resolve(entries, probe, version, report);
  const kept = entries.filter((entry) => {
    const error = report.errors.find(({ path }) => dotted(path) === pathOf(entry));
    if (error) entry.from.note("change", `${subjectOf(entry)} is left out. ${asCause(error.message)}`);
    return !error;
  });
  // What is left may have relied on what went.
  return kept.length < entries.length ? keepAccepted(kept, probe) : kept;
}
