import { isDeepStrictEqual } from "node:util";

/** What a provider receives during a preview, in place of a value that does not exist yet. */
const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export const isKnown = (value: unknown): boolean => !JSON.stringify(value ?? null).includes(UNKNOWN);

export const differ = <T>(olds: T, news: T, keys: readonly (keyof T)[]): boolean =>
  keys.some((key) => !isDeepStrictEqual(olds[key], news[key]));
