import type { NodePlan } from "../plan/types";
import { digestOf } from "../support/digest";
import { nodePaths } from "../support/node-paths";
import { mirrorFiles } from "./containerd";
import { readScript } from "./scripts";
import { API_PORT, type ClusterFacts, type FoundingPermit, type NodeFile } from "./types";

type Setting = readonly [key: string, value: string | number | boolean | undefined];

const file = (name: string, content: string): NodeFile => ({ path: `${nodePaths.linux.settings}/${name}`, content });

function stepsOf({ steps }: NodePlan) {
  const phases = { "before-join": steps?.beforeJoin ?? [], "after-join": steps?.afterJoin ?? [] };
  return Object.entries(phases).flatMap(([phase, list]) => list.map((step) => ({ phase, ...step })));
}

/**
 * settings.conf tells the scripts about their node, in `key=value` lines with a key repeated for a list. It lists the
 * current certificates, steps and mirrors by name, so that files left by an earlier attempt are ignored.
 */
export function linuxSettings(node: NodePlan, facts: ClusterFacts, permit?: FoundingPermit): NodeFile[] {
  const steps = stepsOf(node);
  const certificates = (node.trustedCertificates ?? []).map((pem) => [`trusted-${digestOf(pem)}.crt`, pem] as const);
  const settings: Setting[] = [
    ["name", node.name],
    ["role", node.role],
    ["apiHost", facts.apiHost],
    ["apiPort", facts.apiPort ?? API_PORT],
    ["username", node.admin.username],
    ...node.admin.sshPublicKeys.map((key): Setting => ["sshKey", key]),
    ["containerdDiskSizeGb", node.containerdDiskSizeGb],
    ["snapshotHours", node.controlPlane?.etcdSnapshots.everyHours],
    ["snapshotsKept", node.controlPlane?.etcdSnapshots.keep],
    ["approvesCertificates", node.controlPlane?.approvesCertificates],
    ["keyRevision", node.controlPlane?.keyRevision],
    ["hardening", node.hardening],
    ["mayFound", permit && true],
    ["restoreId", permit?.restore?.id],
    ["restoreSnapshot", permit?.restore?.snapshot],
    ...(permit?.restore?.objects ?? []).map((object): Setting => ["restoreObject", JSON.stringify(object)]),
    ...(permit?.peers ?? []).map((peer): Setting => ["peer", peer]),
    ...node.kubelet.flags.map((flag): Setting => ["kubeletFlag", flag]),
    ...Object.entries(node.kernelMinimums ?? {}).map(([name, least]): Setting => ["kernelMinimum", `${name}=${least}`]),
    ...Object.entries(node.kernelValues ?? {}).map(([name, value]): Setting => ["kernelValue", `${name}=${value}`]),
    ...(node.slices ?? []).map((slice): Setting => ["slice", slice]),
    ...certificates.map(([name]): Setting => ["trusted", name]),
    ...mirrorFiles(node).map(([name]): Setting => ["mirrored", /^hosts-(.+)\.toml$/.exec(name)?.[1]]),
    ...steps.flatMap(({ phase, name, timeoutSeconds }): Setting[] => [
      [phase, name],
      [`${phase}.${name}.seconds`, timeoutSeconds],
    ]),
    ...node.downloads.flatMap(({ name, ...fields }): Setting[] => [
      ["download", name],
      ...Object.entries(fields).map(([field, value]): Setting => [`${name}.${field}`, value]),
    ]),
  ];
  const lines = settings.flatMap(([key, value]) => (value === undefined ? [] : [`${key}=${String(value)}`]));
  if (lines.some((line) => /[\n\0]/.test(line))) throw new Error(`A setting of ${node.name} holds a line break.`);
  return [
    file("settings.conf", `${lines.join("\n")}\n`),
    // This script travels with the settings. On Azure, a VM gets its other scripts before Pulumi knows whether it is to
    // restore the cluster.
    ...(permit?.restore ? [file("restore.sh", readScript("bootstrap/linux/restore/restore.sh"))] : []),
    ...certificates.map(([name, pem]) => file(name, pem)),
    // A checkout on Windows has carriage returns, which bash would take for part of each command.
    ...steps.map(({ phase, name, script }) => file(`step-${phase}-${name}.sh`, script.replaceAll("\r\n", "\n"))),
  ];
}
