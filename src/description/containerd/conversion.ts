// containerd 2 converts our version-2 file at each start, moving the CRI table's settings to two plugins of version 3.
// A file may name those plugins too. Where both places have a setting, containerd silently drops one of them.
import { isDeepStrictEqual } from "node:util";
import type { Os } from "../../support/node-paths";
import type { Path } from "../../support/problems";
import { isRecord, mergeValues, type Values } from "../../support/values";
import { select, type Setting, valueAt } from "../programs/rules";
import type { Findings } from "../programs/shapes";
import { CRI, ownCriSettings } from "./own-values";

export const IMAGES = "io.containerd.cri.v1.images";
export const RUNTIME = "io.containerd.cri.v1.runtime";

/** The pattern of the tables that can hold a CRI setting. */
export const ANY_CRI = `plugins ${CRI}|${RUNTIME}|${IMAGES}`;

/** Each setting of the images plugin, and the one of version 2 that overwrites it. */
const imageSettings = [
  ["pinned_images sandbox", "sandbox_image"],
  ...["registry", "image_decryption", "max_concurrent_downloads", "stats_collect_period"].map((key) => [key, key]),
  ...["image_pull_progress_timeout", "image_pull_with_sync_fs"].map((key) => [key, key]),
  ...["snapshotter", "disable_snapshot_annotations", "discard_unpacked_layers"].map((key) => [
    key,
    `containerd ${key}`,
  ]),
];

const shown = (plugin: string, keys: string) => `plugins."${plugin}".${keys.replaceAll(" ", ".")}`;

function omit(value: unknown, [first, ...rest]: Path): unknown {
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).flatMap(([key, inner]) => {
    if (key !== first) return [[key, inner] as const];
    return rest.length === 0 ? [] : [[key, omit(inner, rest)] as const];
  });
  return Object.fromEntries(entries);
}

/** The places where containerd expects a table, but ignores a value of another type. */
function passedOver(config: Values, cri: Values): Setting[] {
  const find = (pattern: string) => select({ keys: [], value: config }, `plugins ${pattern}`);
  const merged = ["cni", "containerd"].filter((key) => isRecord(cri[key])).map((key) => `${RUNTIME} ${key}`);
  // It prints a plugin's settings and reads them back, which turns a list of one word into an empty table's heading.
  const isHeading = ({ keys, value }: Setting) =>
    Array.isArray(value) &&
    value.length === 1 &&
    typeof value[0] === "string" &&
    ![CRI, IMAGES].includes(String(keys[1]));
  const replaced = [RUNTIME, `${CRI} cni`, ...merged].flatMap(find).filter(({ value }) => !isRecord(value));
  return [...replaced, ...find("*").filter(isHeading)];
}

/** The configuration without the settings that the conversion drops. Each gets a warning, unless it changes nothing. */
export function withoutDropped(config: Values, os: Os, findings: Findings): Values {
  const given = valueAt(config, `plugins ${CRI}`);
  const cri = mergeValues({ ...ownCriSettings[os], sandbox_image: null }, isRecord(given) ? given : {});
  let rest: unknown = config;
  const drop = (pattern: string, winner: unknown, place: string) => {
    for (const { keys, value } of select({ keys: [], value: config }, `plugins ${pattern}`)) {
      rest = omit(rest, keys);
      if (isDeepStrictEqual(value, winner)) continue;
      findings.warn(keys, `containerd replaces this with ${place}, so it has no effect. Set that instead.`);
    }
  };

  for (const { keys } of passedOver(config, cri)) {
    rest = omit(rest, keys);
    findings.warn(keys, "containerd ignores this, because it is not a map of names to values. Make it one.");
  }
  for (const [newer = "", older = ""] of imageSettings) {
    const winner = valueAt(cri, older);
    if (winner !== undefined) drop(`${IMAGES} ${newer}`, winner, shown(CRI, older));
  }
  const folder = valueAt(cri, "cni bin_dir");
  if (folder !== undefined) drop(`${CRI}|${RUNTIME} cni bin_dirs`, [folder], shown(CRI, "cni.bin_dir"));

  const runtime = { keys: [], value: valueAt(rest, `plugins ${RUNTIME}`) };
  for (const { keys, value } of [...select(runtime, "*"), ...select(runtime, "cni|containerd *")]) {
    const name = keys.join(" ");
    const movesElsewhere = imageSettings.some(([, older]) => older === name);
    if (!movesElsewhere && !/^(cni|containerd|cni bin_dir)$/.test(name))
      drop(`${CRI} ${name}`, value, shown(RUNTIME, name));
  }
  return rest as Values;
}
