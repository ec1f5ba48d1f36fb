// Checks one scalar, from the configuration or from a flag, against its Go type and its rule.
import type { Path } from "../support/problems";
import { quoted } from "../support/text";
import type { Reading } from "./types";
import { amountOf, secondsOf } from "./units";
import { expectationOf, explainChoice, hasRule } from "./value-rules";

type Scalar = string | number | boolean;

interface ScalarType {
  readonly expected: string;
  readonly holds: (value: unknown) => boolean;
}

const whole = (low: number, high: number): ScalarType => ({
  expected: `a whole number${low === 0 ? " that is not negative" : ""}, at most ${high}`,
  holds: (value) => typeof value === "number" && Number.isInteger(value) && value >= low && value <= high,
});
const isDuration = (value: unknown) => typeof value === "string" && !Number.isNaN(secondsOf(value));
const int64 = whole(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
const duration = { expected: "a duration with units, such as 30s or 1h30m", holds: isDuration };
const text = { expected: "text", holds: (value: unknown) => typeof value === "string" };

const scalarTypes = new Map<string, ScalarType>(
  Object.entries({
    bool: { expected: "true or false", holds: (value: unknown) => typeof value === "boolean" },
    int: int64,
    int64,
    int32: whole(-(2 ** 31), 2 ** 31 - 1),
    uint32: whole(0, 2 ** 32 - 1),
    float64: { expected: "a number", holds: Number.isFinite },
    duration,
    durationOrNanoseconds: { ...duration, holds: (value: unknown) => isDuration(value) || int64.holds(value) },
    quantity: {
      expected: "a quantity, such as 64Ki",
      holds: (value: unknown) => typeof value === "string" && !Number.isNaN(amountOf(value)),
    },
  }),
);

export const hasControlCharacter = (value: string): boolean => /[\p{Cc}\u2028\u2029]/u.test(value);

/** A file gives `cpu: 1` as a number, where the kubelet insists on a string. */
function asWritten(value: unknown, type: string, name: string): unknown {
  if (type === "duration" && value === 0) return "0s";
  const takesBare = type === "quantity" || (type === "string" && (name.endsWith(".*") || hasRule(name)));
  return takesBare && (typeof value === "number" || typeof value === "boolean") ? String(value) : value;
}

export interface Place {
  /** The name in the tables and rules, such as "evictionHard.*" or "--root-dir". */
  readonly name: string;
  /** The name for messages, with the user's keys in place of "*". */
  readonly label: string;
  readonly path: Path;
}

/** Like `explainChoice`, but accepts any word that is listed in `allowUnknown`. */
export function refusedChoice(name: string, word: string, reading: Reading): string | undefined {
  const fault = reading.allowUnknown.has(word) ? undefined : explainChoice(name, word, reading.version);
  return fault && `${fault} If it is newer than this package, list it in kubelet.allowUnknown.`;
}

function faultOf(value: unknown, type: string, { name, label }: Place, reading: Reading): string | undefined {
  const { expected, holds } = scalarTypes.get(type) ?? text;
  if (!holds(value)) return `${label} must be ${expected}.`;
  const written = String(value);
  if (hasControlCharacter(written)) return `${label} holds a control character, such as a line break. Remove it.`;
  const unmet = expectationOf(name, written, reading.version);
  if (unmet !== undefined) return `${label} must be ${unmet}, not ${quoted(written)}.`;
  return refusedChoice(name, written, reading);
}

/** The value as the kubelet wants it, or nothing once its fault is reported. */
export function readScalar(given: unknown, type: string, place: Place, reading: Reading): Scalar | undefined {
  const value = asWritten(given, type, place.name);
  const fault = faultOf(value, type, place, reading);
  if (fault === undefined) return value as Scalar;
  reading.report.error(place.path, fault);
  return undefined;
}
