import { diagnose } from "../diagnosis/checks";
import { observe } from "../diagnosis/observe";
import { sleepersIn } from "../diagnosis/standby-checks";
import { ageOf, newestSnapshot } from "../diagnosis/store-checks";
import { printable } from "../description/file/problems";
import { snapshotStoreOf } from "../description/snapshots";
import { dotted } from "../support/problems";
import { type LiveOptions, withCluster } from "./live";
import { counted, exitStatus, type Outcome } from "./output";
import { notesOf, readSource, type SourceOptions } from "./source";

export async function doctor(file: string, options: LiveOptions & SourceOptions): Promise<Outcome> {
  const source = readSource(file, options);
  const { spec, plan } = source.checked;
  const notes = notesOf(source);
  const live = await withCluster(options, (api, access) => observe(api, access, plan.nodes));
  const findings = diagnose(spec, plan.nodes, live).map(({ path, message }) => ({
    path: dotted(path),
    message,
  }));
  const asleep = sleepersIn(live);
  const names = new Set([...live.nodes.map(({ metadata }) => metadata.name), ...asleep]);
  const summary = `${counted(names.size, "node")} compared with ${source.title}: ${counted(findings.length, "finding")}.`;
  const blocks = findings.map(({ path, message }) => `${printable(path)}\n  ${printable(message)}`);
  const hasStore = snapshotStoreOf(spec) !== undefined;
  const newest = hasStore ? newestSnapshot(live) : undefined;
  const facts = [
    ...(asleep.length > 0 ? [`Asleep: ${asleep.join(", ")}.`] : []),
    ...(newest ? [`The newest snapshot in the store is ${ageOf(newest.takenAt, live.now)} old: ${newest.name}.`] : []),
    ...(hasStore
      ? []
      : ["There is no store for snapshots of etcd, so they would be lost with the masters. See docs/snapshots.md."]),
  ];
  return {
    json: { findings, ...(asleep.length > 0 ? { asleep } : {}), newestSnapshot: newest, ...notes.json },
    text: [...blocks, ...facts.map(printable), summary].join("\n\n"),
    remarks: notes.remarks,
    status: findings.length > 0 ? exitStatus.refused : exitStatus.done,
  };
}
