import { isDeepStrictEqual } from "node:util";

/** Whether two objects differ, at any depth, under any of these keys. */
export const differ = <T>(a: T, b: T, keys: readonly (keyof T)[]): boolean =>
  keys.some((key) => !isDeepStrictEqual(a[key], b[key]));
