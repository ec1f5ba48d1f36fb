// Calico needs more Linux nodes than aks-engine's network did. It is this package's choice, so `init` supplies them.
import type { Note } from "../apimodel/notes";
import { valueAt } from "../description/file/secret-references";
import type { Problem } from "../support/problems";
import type { JsonObject } from "../support/values";
import type { Draft } from "./draft";

/** More than Calico needs in the largest cluster. */
const MOST = 30;

/** The checks warn of too few Linux nodes at `pools`, and of too few that stay awake at a pool's `minCount`. */
const isShortage = ({ path }: Problem): boolean =>
  path[0] === "pools" && (path.length === 1 || path.at(-1) === "minCount");

function freeName(draft: Draft): string {
  let name = "lin";
  for (let number = 2; draft.has(["pools", name]); number++) name = `lin${number}`;
  return name;
}

/** Adds the smallest Linux pool that ends the shortage, if there is one. The apimodel's own pools stay as they are. */
export function withLinuxAgents(draft: Draft): { draft: Draft; notes: Note[] } {
  if (!draft.check().warnings.some(isShortage)) return { draft, notes: [] };
  const name = freeName(draft);
  const { vmSize, encryptionAtHost } = (valueAt(draft.description, ["controlPlane"]) ?? {}) as JsonObject;
  for (let count = 1; count <= MOST; count++) {
    const pool = { os: "linux", count, vmSize: vmSize ?? null, encryptionAtHost: encryptionAtHost ?? null };
    const larger = draft.with(["pools", name], pool);
    const { errors, warnings } = larger.check();
    if (errors.length > 0) break;
    if (warnings.some(isShortage)) continue;
    const message =
      `Calico needs more Linux nodes than the apimodel has, so cluster.yaml adds the pool ${name}, with count: ${count} ` +
      "and the masters' size. You pay for these VMs too. To do without them, add masters or other Linux agents.";
    return { draft: larger, notes: [{ path: [], message, rank: "decide" }] };
  }
  return { draft, notes: [] };
}
