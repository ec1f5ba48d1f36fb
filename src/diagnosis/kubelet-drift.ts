// Compares a planned kubelet configuration with /configz, which spells the same values in its own way.
import { leavesOf } from "../kubelet/fields";
import { KUBELET_DEFAULTS } from "../kubelet/own-defaults";
import { amountOf, secondsOf } from "../kubelet/units";
import { isRecord, type JsonObject, type Values } from "../support/values";

export interface Drift {
  readonly setting: string;
  readonly planned: unknown;
  readonly live: unknown;
}

/** /configz omits the first two, and masks the headers. Taints are compared on the Node, where they count. */
const NOT_COMPARED = new Set(["apiVersion", "kind", "staticPodURLHeader", "registerWithTaints"]);

/** The kubelet adds no entry to these, so one that was not planned is drift too. */
const CLOSED_MAPS = ["featureGates", "kubeReserved", "systemReserved", "evictionSoft"];

const valueAt = (value: unknown, keys: readonly string[]): unknown =>
  keys.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);

const isZero = (value: unknown): boolean =>
  value === 0 || value === "" || (typeof value === "string" && secondsOf(value) === 0);

const isOmittedByGo = (value: unknown): boolean =>
  value === null || value === false || isZero(value) || (Array.isArray(value) && value.length === 0);

const near = (a: number, b: number): boolean => Math.abs(a - b) <= Math.abs(a) * 1e-12;

const isScalar = (value: unknown): value is string | number => typeof value === "string" || typeof value === "number";

/** A bare number is in nanoseconds. */
const durationOf = (value: string | number): number => (typeof value === "number" ? value / 1e9 : secondsOf(value));

function same(planned: unknown, live: unknown, isDuration: boolean): boolean {
  if (live === undefined || live === null) return isOmittedByGo(planned);
  if (Array.isArray(planned)) {
    if (!Array.isArray(live) || live.length !== planned.length) return false;
    return planned.every((item, at) => same(item, live[at], isDuration));
  }
  if (isRecord(planned)) return Object.keys(planned).every((key) => same(planned[key], valueAt(live, [key]), false));
  if (planned === live || !isScalar(planned) || !isScalar(live)) return planned === live;
  if (isDuration) return near(durationOf(planned), durationOf(live));
  return near(amountOf(String(planned)), amountOf(String(live)));
}

/** "1m" is a minute in these, and a thousandth elsewhere. */
const isDurationSetting = (setting: string): boolean => /TTL|Period|Frequency|Interval|Timeout|GCAge/.test(setting);

/** The kubelet takes most zeroes to mean its default, which is known here only for some settings. */
function tookDefault(keys: readonly string[], planned: unknown, live: unknown): boolean {
  if (!isZero(planned) || CLOSED_MAPS.includes(keys[0] ?? "")) return false;
  const fallback = valueAt(KUBELET_DEFAULTS, keys);
  return fallback === undefined ? keys[0] !== "resolvConf" : fallback === live;
}

export function kubeletDrift(config: JsonObject, running: Values): Drift[] {
  const unplanned = CLOSED_MAPS.flatMap((map) => {
    const entries = running[map];
    const names = Object.keys(isRecord(entries) ? entries : {});
    return names.map((name) => [map, name]).filter((keys) => valueAt(config, keys) === undefined);
  });
  const changed = leavesOf({ ...KUBELET_DEFAULTS, ...config }).filter(({ keys, value }) => {
    const live = valueAt(running, keys);
    if (NOT_COMPARED.has(keys[0] ?? "") || (live === undefined && valueAt(config, keys) === undefined)) return false;
    return !same(value, live, isDurationSetting(keys.join("."))) && !tookDefault(keys, value, live);
  });
  // With reservedSystemCPUs, the kubelet rewrites both reservations of CPU.
  const isRewritten = (setting: string) =>
    Boolean(config.reservedSystemCPUs) && /^(kube|system)Reserved\.cpu$/.test(setting);
  return [...changed, ...unplanned.map((keys) => ({ keys, value: undefined }))]
    .map(({ keys, value }) => ({ setting: keys.join("."), planned: value, live: valueAt(running, keys) }))
    .filter(({ setting }) => !isRewritten(setting));
}
