import path from "node:path";
import { checkDeployed } from "../bootstrap/check-cluster";
import { UNKNOWN } from "../description/file/export";
import { ageOf } from "../diagnosis/store-checks";
import { type Described, readDescribed } from "../diff/described";
import { platforms } from "../platforms";
import { listSnapshots } from "../snapshots/open";
import { counted, type Outcome, table } from "./output";
import { isProgram, readProject } from "./program-project";
import { readSource, type SourceOptions } from "./source";
import { locationOf } from "./store-location";

const SEVERAL_CLUSTERS =
  "note: These are of several clusters. A name ends with the start of the SHA-256 fingerprint of its cluster's CA, and no other cluster can restore it.";

/** Only a cluster file says which keys of the config hold the bucket's account. A program passes their values. */
function describedBy(program: string, options: SourceOptions): Described {
  const source = readSource(program, options);
  const description = source.withSecrets(() => UNKNOWN);
  const file = source.component?.file === undefined ? { ...source, withSecrets: () => description } : source;
  return { ...source.checked, file, description };
}

/** It asks only the store, so it works when every master is gone. */
export async function snapshots(file: string, options: SourceOptions): Promise<Outcome> {
  const described = isProgram(file) ? describedBy(file, options) : readDescribed(file, platforms, checkDeployed);
  const folder = isProgram(file) ? path.dirname(readProject(file).file) : undefined;
  const location = await locationOf(file, described, { stack: options.stack, folder });
  const { title, snapshots: found } = await listSnapshots(location);
  const now = Date.now();
  const rows = found.map(({ name, takenAt, bytes }) => [
    name,
    ageOf(takenAt, now),
    `${(bytes / 2 ** 20).toFixed(1)} MiB`,
  ]);
  const summary = `${counted(found.length, "snapshot")} in ${title}.`;
  return {
    json: { snapshots: found },
    text: found.length > 0 ? `${table([["NAME", "AGE", "SIZE"], ...rows])}\n\n${summary}` : summary,
    remarks: new Set(found.map(({ clusterId }) => clusterId)).size > 1 ? [SEVERAL_CLUSTERS] : [],
  };
}
