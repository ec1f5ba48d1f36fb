// A control-plane program's part of kubeadm's configuration, and the files that its flags name.
import { ISSUER_FLAG } from "../description/control-plane/issuer";
import type { ProgramPlan } from "../plan/control-plane-programs";
import { AUDIT_LOGS, ownFiles, PROGRAM_FILES } from "../support/control-plane";
import { digestOf } from "../support/digest";
import { sortedEntries } from "../support/values";
import { toYaml } from "./encoding";

function filesOf({ files, auditPolicy, oidcAuthority }: ProgramPlan): [string, string][] {
  const policy = { apiVersion: "audit.k8s.io/v1", kind: "Policy", ...auditPolicy };
  return sortedEntries({
    ...files,
    ...(auditPolicy ? { [ownFiles.auditPolicy]: toYaml(policy) } : {}),
    ...(oidcAuthority ? { [ownFiles.oidcAuthority]: oidcAuthority } : {}),
  });
}

/**
 * On a master, each version of a program's files has a folder of its own, named by their digest. So new content changes
 * the static pod, and a pod that is rolled back finds its earlier files.
 */
const folderOf = ({ files, auditPolicy, oidcAuthority }: ProgramPlan) => digestOf([files, auditPolicy, oidcAuthority]);

/** The program's files as entries of the node's settings folder, from which kubeadm.sh installs them. */
export const programFiles = (program: ProgramPlan): [string, string][] =>
  filesOf(program).map(([name, content]) => [`files.${folderOf(program)}.${name}`, content]);

/**
 * Keeps the first issuer first, since that one signs tokens. Before 1.35, kubeadm sorts a repeated flag by name and
 * value. So an issuer that would sort earlier gets the flag's name with underscores, which sorts later, and which the
 * API server accepts too.
 */
const spelling = (name: string, value: string, first = value) =>
  name === ISSUER_FLAG && value < first ? name.replaceAll("-", "_") : name;

function argumentsOf({ flags, featureGates }: ProgramPlan) {
  const gates = sortedEntries(featureGates).map(([gate, on]) => `${gate}=${String(on)}`);
  return sortedEntries({ ...flags, ...(gates.length > 0 ? { "feature-gates": gates.join(",") } : {}) }).flatMap(
    ([name, values]) =>
      [values].flat().map((value, _, [first]) => ({
        name: spelling(name, value, first),
        // The kubelet would expand $(NAME) in a pod's command, and reads $$ as $.
        value: value.split("$").join("$$"),
      })),
  );
}

function volumesOf(program: ProgramPlan) {
  const hostPath = `/etc/kubernetes/program-files/${folderOf(program)}`;
  const files = { name: "files", hostPath, mountPath: PROGRAM_FILES, readOnly: true, pathType: "Directory" };
  const logs = { name: "audit", hostPath: AUDIT_LOGS, mountPath: AUDIT_LOGS, pathType: "DirectoryOrCreate" };
  return [...(filesOf(program).length > 0 ? [files] : []), ...(program.auditPolicy ? [logs] : [])];
}

export function programConfiguration(program: ProgramPlan) {
  // A master reads this digest to tell which settings a manifest has, and which a running process was started with.
  const environment = { ...program.environment, HYBRID_K8S_SETTINGS: digestOf(program) };
  return {
    extraArgs: argumentsOf(program),
    extraVolumes: volumesOf(program),
    extraEnvs: sortedEntries(environment).map(([name, value]) => ({ name, value })),
  };
}
