// The quota family of a VM size. Azure lists it as `family` among its resource SKUs, and it follows no one rule.
import { capacityOf } from "../description/sizes";

const upper = (text: string): string => text.toUpperCase();
const capital = (text: string): string => upper(text.charAt(0)) + text.slice(1);

/**
 * Each pattern is for a size's name in lower case, without its number: `ds_v5` for Standard_D4s_v5. The patterns cover
 * whole families, so that a size which matches none adds to no family that is named here.
 */
const families: readonly (readonly [RegExp, string | ((letters: string, version: string) => string)])[] = [
  [/^am?_v2$/, "standardAv2Family"],
  [/^b[lm]?s$/, "standardBSFamily"],
  [/^(b[ap]?)[lt]?s_(v2)$/, (letters, version) => `standard${capital(letters)}s${version}Family`],
  [/^(ds?|fs?|ls)$/, (letters) => `standard${upper(letters)}Family`],
  [/^(ds?)_v2_promo$/, (letters) => `standard${upper(letters)}v2PromoFamily`],
  [/^(la?s)_(v4)$/, (letters, version) => `standard${capital(letters)}${version}Family`],
  [/^(ds?|fs|ls)_(v2)$/, (letters, version) => `standard${upper(letters)}${version}Family`],
  [
    /^([de](?:[ap]?l?d?s|[ad]?)|[de]cad?s|ebd?s|la?s)_(v[345])$/,
    (letters, version) => `standard${upper(letters)}${version}Family`,
  ],
  // AMD's sizes of v6 leave the "s" out of their families' names.
  [/^([de]al?d?)s_(v6)$/, (letters, version) => `standard${capital(letters)}${version}Family`],
  [/^(ei?d?s)_(v6)$/, (letters, version) => `Standard${capital(letters.replace("i", ""))}${version}Family`],
  [/^([de][ap]?l?d?s|fa[lm]?d?s)_(v[67])$/, (letters, version) => `Standard${capital(letters)}${version}Family`],
  [/^ncr?s_v3$/, "standardNCSv3Family"],
  [/^ncas_t4_v3$/, "Standard NCASv3_T4 Family"],
  [/^ncads_a100_v4$/, "StandardNCADSA100v4Family"],
  [/^ncadi?s_h100_v5$/, "StandardNCadsH100v5Family"],
  [/^nvadm?s_a10_v5$/, "StandardNVADSA10v5Family"],
];

export interface Family {
  readonly name: string;
  /** What one machine takes from the quota. A constrained size, such as E8-2s_v5, counts as the size it is cut from. */
  readonly cores: number;
  /** The cores that the machine can use. */
  readonly activeCores: number;
}

/** Undefined for a series that is not listed here. */
export function familyOf(vmSize: string): Family | undefined {
  const parts = /^standard_([a-z]+)(\d+)(?:-(\d+))?(.*)$/.exec(vmSize.toLowerCase()) ?? [];
  const [, series = "", number = "", constrained, rest = ""] = parts;
  const [pattern, naming] = families.find(([candidate]) => candidate.test(series + rest)) ?? [];
  if (pattern === undefined || naming === undefined) return undefined;
  // The number of an early D size is a model's, and does not count its cores.
  const isModel = /^ds?$/.test(series) && /^(_v2(_promo)?)?$/.test(rest);
  const cores = isModel ? capacityOf(`standard_${series}${number}${rest}`)?.cpus : Number(number);
  if (cores === undefined) return undefined;
  const [, letters = "", version = ""] = pattern.exec(series + rest) ?? [];
  const name = typeof naming === "string" ? naming : naming(letters, version);
  return { name, cores, activeCores: Number(constrained ?? cores) };
}

/** Spot machines have a quota of their own, and count against no other. `cores` is the region's total. */
export const quotasOf = (family: string | undefined, isSpot: boolean): string[] =>
  isSpot ? ["lowPriorityCores"] : ["cores", ...(family === undefined ? [] : [family])];
