import type { Problem } from "../../support/problems";

/** Turns a problem of a cluster's `pools.NAME` into one of a node pool's `pool`. */
export function asInNodePool({ path, message }: Problem): Problem {
  const [first, name, ...rest] = path;
  if (first !== "pools") return { path, message: message.replace(/\bpools\.[a-z][a-z0-9-]*/g, "pool") };
  return { path: ["pool", ...rest], message: message.replaceAll(`pools.${String(name)}`, "pool") };
}
