// The flags of the control plane's programs, its audit log and encryption.
import { scalarFrom } from "../kubelet/flag-syntax";
import { checkFlags, itemsOf } from "../description/control-plane/flags";
import { checkGates } from "../description/control-plane/gates";
import type { NameContext } from "../description/control-plane/names";
import type { Program } from "../support/control-plane";
import { Report } from "../support/problems";
import { quoted } from "../support/text";
import type { JsonObject } from "../support/values";
import { type Apimodel, compact, type Draft, nonEmpty } from "./draft";
import type { Field } from "./field";
import { flagName, flagsIn, flagText, holdsVariable, VARIABLE } from "./flags";
import { asCause, versionsOf } from "./kubelet-check";

type Version = string | undefined;

/** What a check finds at any version that the result must suit, by the name at fault. */
function faultsOf(version: Version, check: (context: NameContext) => void): Map<unknown, string> {
  const report = new Report();
  for (const one of versionsOf({ version })) check({ version: one, allowUnknown: [], report });
  return new Map(report.errors.map(({ path, message }) => [path.at(-1), asCause(message)]));
}

function importGates(program: Program, flag: Field, version: Version): JsonObject {
  const gates = new Map<string, boolean>();
  for (const [name = "", value] of itemsOf(flagText(flag)).map((item) => item.split("="))) {
    const on = value && scalarFrom(value.trim(), "bool");
    if (typeof on === "boolean") gates.set(name.trim(), on);
    else flag.note(`The gate ${quoted(name)} is left out. It is neither true nor false.`);
  }
  // What is left may have relied on what went.
  for (;;) {
    const kept = Object.fromEntries(gates);
    const faults = faultsOf(version, (context) => {
      checkGates(program, {}, kept, context);
    });
    if (faults.size === 0) return kept;
    for (const [gate, cause] of faults) {
      flag.note(`The gate ${quoted(String(gate))} is left out. ${cause}`);
      gates.delete(String(gate));
    }
  }
}

function importFlag(program: Program, flag: Field, version: Version): string | undefined {
  const name = flagName(flag);
  const faultOf = (value: string) => {
    if (holdsVariable(value)) return VARIABLE;
    if (value.startsWith("/")) return `It names a path on the old masters. See controlPlane.${program}.files.`;
    return faultsOf(version, (context) => {
      checkFlags(program, { flags: { [name]: value }, files: {} }, context);
    }).get(name);
  };
  const isList = name.endsWith("able-admission-plugins");
  const kept = (isList ? itemsOf(flagText(flag)) : [flagText(flag)]).filter((value) => {
    const fault = faultOf(value);
    if (fault) flag.note(`${isList ? `The plugin ${quoted(value)}` : "This flag"} is left out. ${fault}`);
    return !fault;
  });
  return kept.length > 0 ? kept.join(",") : undefined;
}

function importProgram(program: Program, flags: readonly Field[], version: Version): JsonObject {
  const gates = flags.find((flag) => flagName(flag) === "--feature-gates");
  const others = flags.filter((flag) => flag !== gates);
  return compact({
    flags: compact(Object.fromEntries(others.map((flag) => [flagName(flag), importFlag(program, flag, version)]))),
    featureGates: gates && importGates(program, gates, version),
  });
}

const auditFields = new Map([
  ["--audit-log-maxage", "maxAgeDays"],
  ["--audit-log-maxbackup", "keep"],
  ["--audit-log-maxsize", "maxSizeMb"],
]);

function importAudit({ kubernetes }: Apimodel, flags: readonly Field[]): JsonObject {
  kubernetes
    .at("apiServerConfig")
    .noteBeside("The audit log stays on, with this package's policy and path. See controlPlane.audit.");
  const limits = flags.flatMap((flag) => {
    const field = auditFields.get(flagName(flag));
    if (field === undefined) return [];
    if (/^[1-9]\d{0,2}$/.test(flagText(flag))) return [[field, Number(flagText(flag))] as const];
    flag.note(`This flag is left out. Give controlPlane.audit.${field} a limit, or it has its default.`);
    return [];
  });
  return { enabled: true, ...Object.fromEntries(limits) };
}

function importEncryption({ kubernetes }: Apimodel): boolean | undefined {
  const kms = kubernetes.at("enableEncryptionWithExternalKms");
  const usedKms = kms.boolean();
  if (usedKms) kms.note("Key Vault is left out. Secrets are encrypted with a key that the stack's state holds.");
  const field = kubernetes.at("enableDataEncryptionAtRest");
  const encrypted = field.boolean();
  if (usedKms) return true;
  if (encrypted === false)
    field.note(
      "Secrets stay unencrypted. Remove controlPlane.encryptSecrets now to change that: it is fixed once the cluster exists.",
    );
  if (encrypted === undefined) field.note("Secrets are now encrypted in etcd. See controlPlane.encryptSecrets.");
  return encrypted;
}

export function importControlPlane(model: Apimodel, version: Version): Draft {
  const flagsOf = (program: Program) => flagsIn(model.kubernetes, `${program}Config`);
  const ofApiServer = flagsOf("apiServer");
  const plain = ofApiServer.filter((flag) => !auditFields.has(flagName(flag)));
  return {
    apiServer: importProgram("apiServer", plain, version),
    controllerManager: importProgram("controllerManager", flagsOf("controllerManager"), version),
    scheduler: importProgram("scheduler", flagsOf("scheduler"), version),
    certificateNames: nonEmpty(
      model.master
        .at("subjectAltNames")
        .items()
        .flatMap((name) => name.text() ?? []),
    ),
    audit: importAudit(model, ofApiServer),
    encryptSecrets: importEncryption(model),
  };
}
