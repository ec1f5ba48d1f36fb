// The flags of the control plane's programs, its audit log and encryption. repair.ts then takes out what is refused.
import { itemsOf } from "../description/control-plane/settings";
import { scalarFrom } from "../kubelet/flag-syntax";
import type { Program } from "../support/control-plane";
import { quoted } from "../support/text";
import type { JsonObject } from "../support/values";
import { type Apimodel, compact, type Draft, nonEmpty } from "./draft";
import type { Field } from "./field";
import { flagName, flagsIn, flagText, holdsVariable, rankOfDropped, VARIABLE } from "./flags";

function importGates(flag: Field): JsonObject {
  const gates = new Map<string, boolean>();
  for (const [name = "", value] of itemsOf(flagText(flag)).map((item) => item.split("="))) {
    const on = value && scalarFrom(value.trim(), "bool");
    if (typeof on === "boolean") gates.set(name.trim(), on);
    else flag.note("change", `The gate ${quoted(name)} is left out. It is neither true nor false.`);
  }
  return Object.fromEntries(gates);
}

/** These would be accepted, but their values belong to the old cluster's name, keys or network. */
const ofOldCluster = /^--(cluster-name|service-account-(issuer|jwks-uri)|allocate-node-cidrs|node-cidr-mask-size.*)$/;

function explainFlag(program: Program, flag: Field): string | undefined {
  if (holdsVariable(flagText(flag))) return VARIABLE;
  if (flagText(flag).startsWith("/")) return `It names a path on the old masters. See controlPlane.${program}.files.`;
  return ofOldCluster.test(flagName(flag)) ? "It describes the old cluster, and the new one has its own." : undefined;
}

function importProgram(program: Program, flags: readonly Field[]): JsonObject {
  const gates = flags.find((flag) => flagName(flag) === "--feature-gates");
  const kept = flags.filter((flag) => {
    const fault = flag === gates ? undefined : explainFlag(program, flag);
    if (fault) flag.note(rankOfDropped(flag), `This flag is left out. ${fault}`);
    return flag !== gates && !fault;
  });
  return compact({
    flags: Object.fromEntries(kept.map((flag) => [flagName(flag), flagText(flag)])),
    featureGates: gates && importGates(gates),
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
    .noteBeside("change", "The audit log stays on, with this package's policy and path. See controlPlane.audit.");
  const limits = flags.flatMap((flag) => {
    const field = auditFields.get(flagName(flag));
    if (field === undefined) return [];
    if (/^[1-9]\d{0,2}$/.test(flagText(flag))) return [[field, Number(flagText(flag))] as const];
    flag.note("change", `This flag is left out. Give controlPlane.audit.${field} a limit, or it has its default.`);
    return [];
  });
  return { enabled: true, ...Object.fromEntries(limits) };
}

function importEncryption({ kubernetes }: Apimodel): boolean | undefined {
  const kms = kubernetes.at("enableEncryptionWithExternalKms");
  const usedKms = kms.boolean();
  if (usedKms)
    kms.note("decide", "Key Vault is left out. Secrets are encrypted with a key that the stack's state holds.");
  const field = kubernetes.at("enableDataEncryptionAtRest");
  const encrypted = field.boolean();
  if (usedKms) return true;
  if (encrypted === false)
    field.note(
      "decide",
      "Secrets stay unencrypted in etcd. To encrypt them from the start, remove controlPlane.encryptSecrets.",
    );
  if (encrypted === undefined)
    field.note("harmless", "Secrets are now encrypted in etcd. See controlPlane.encryptSecrets.");
  return encrypted;
}

export function importControlPlane(model: Apimodel): Draft {
  const flagsOf = (program: Program) => flagsIn(model.kubernetes, `${program}Config`);
  const ofApiServer = flagsOf("apiServer");
  const plain = ofApiServer.filter((flag) => !auditFields.has(flagName(flag)));
  return {
    apiServer: importProgram("apiServer", plain),
    controllerManager: importProgram("controllerManager", flagsOf("controllerManager")),
    scheduler: importProgram("scheduler", flagsOf("scheduler")),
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
