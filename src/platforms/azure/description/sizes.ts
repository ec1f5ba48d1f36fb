// What the name of a VM size tells of it.

/** The lower-case letters after a size's core count, which name its features: "ds" for Standard_D4ds_v5. */
export const sizeFeatures = (vmSize: string): string =>
  /^Standard_[a-z]+[\d-]+([a-z]*)/i.exec(vmSize)?.[1]?.toLowerCase() ?? "";

export const supportsPremiumDisks = (vmSize: string): boolean =>
  sizeFeatures(vmSize).includes("s") || /^Standard_[DG]S/i.test(vmSize);

/**
 * The A, D, E, F and G series up to v3 without premium storage, and the first GPU series, boot only generation 1. This
 * chooses the default image, so a size that boots generation 2 must never be added.
 */
export const isEarlySize = (vmSize: string): boolean =>
  /^Standard_([ADEFG]\d+[im]?(_v[23])?|N[CV]\d+r?)(_Promo)?$/i.test(vmSize);

/** All from v6 on, confidential sizes, and the later ones for large memory, storage and GPUs. */
const generationTwoOnly = /_v[6-9]$|^Standard_([DE]C\d|FX\d|M\d.*_v[23]$|L\d.*_v4$|N[CD]\d.*_[AH][12]00_v|ND40rs_v2$)/i;

/** The Hyper-V generations that a size boots, where its name tells that it is only one. */
export function generationsOf(vmSize: string): string[] | undefined {
  if (isEarlySize(vmSize)) return ["V1"];
  return generationTwoOnly.test(vmSize) ? ["V2"] : undefined;
}

/** Sizes that boot only generation 1, and confidential ones, which have a security type of their own. */
export const lacksTrustedLaunch = (vmSize: string): boolean =>
  isEarlySize(vmSize) || /^Standard_([DE]C\d+[ae][a-z]*_v[5-9]$|NP\d)/i.test(vmSize);

/** The A series, and the first B series up to eight CPUs. */
export const lacksAcceleratedNetworking = (vmSize: string): boolean =>
  /^Standard_(A\d+m?(_v2)?|B[1248][lm]?s)$/i.test(vmSize);

/** In the later versions of these series, only a size with a "d" has local storage. The AMD sizes of v4 all have it. */
const mayBeDiskless = /^Standard_([DE][\d-]+i?s?_v4|[DE]C?[\d-]+[a-z]*_v[5-9]|F[\d-]+[a-z]*_v[6-9]|B\d+[a-z]*_v2)$/i;

export const lacksEphemeralOsDisk = (vmSize: string): boolean =>
  /^Standard_A\d/i.test(vmSize) || (mayBeDiskless.test(vmSize) && !sizeFeatures(vmSize).includes("d"));

/** Captures the series, its number, the CPUs of a constrained size such as E8-2s_v5, the features and the version. */
const sizeName = /^standard_([a-z]+)(\d+)(?:-(\d+))?([a-z]*)(?:_v(\d+))?(?:_promo)?$/;

/**
 * The series whose number is the CPU count. Each row has the name without that number, the GiB per CPU, and the most
 * CPUs for which that ratio applies: the largest sizes get whatever memory their host has left.
 */
const regularSeries: readonly (readonly [RegExp, number, number])[] = [
  [/^(a_v2|ba?ls_v2|da?ld?s_v[5-7]|fs?|fs_v2|fald?s_v[67])$/, 2, 128],
  [/^(bms|ba?s_v2|da?d?s?_v[3-7]|dc[ae]d?s_v[56]|fad?s_v[67])$/, 4, 128],
  [/^(am_v2|e[ab]?d?s?_v[34])$/, 8, 48],
  [/^(e[ab]?d?s?_v[5-7]|famd?s_v[67]|ls|la?s_v[2-4])$/, 8, 64],
  [/^ba?ts_v2$/, 0.5, 2],
];

/** The CPUs and GiB of sizes that follow no rule. DS3_v2, D3_v2 and DS3 all use the entry for D3. */
const irregularSizes: Readonly<Record<string, readonly [number, number]>> = {
  b1ls: [1, 0.5],
  b1s: [1, 1],
  b1ms: [1, 2],
  b2s: [2, 4],
  d1: [1, 3.5],
  d2: [2, 7],
  d3: [4, 14],
  d4: [8, 28],
  d5: [16, 56],
  d11: [2, 14],
  d12: [4, 28],
  d13: [8, 56],
  d14: [16, 112],
  d15: [20, 140],
};

/** The CPUs and memory that a machine of this size has. Undefined where the name does not tell for sure. */
export function capacityOf(vmSize: string): { cpus: number; memoryMb: number } | undefined {
  const [, series, number, constrained, features = "", version] = sizeName.exec(vmSize.toLowerCase()) ?? [];
  if (series === undefined) return undefined;
  const count = Number(number);
  const isEarly = version === undefined || (version === "2" && series.startsWith("d"));
  const irregular = isEarly ? irregularSizes[`${series.replace(/^ds$/, "d")}${count}${features}`] : undefined;
  const name = series + features + (version === undefined ? "" : `_v${version}`);
  const perCpu = regularSeries.find(([pattern, , most]) => count <= most && pattern.test(name))?.[1];
  const [cpus, gib] = irregular ?? [count, count * (perCpu ?? 0)];
  return gib > 0 ? { cpus: Number(constrained ?? cpus), memoryMb: gib * 1024 } : undefined;
}
