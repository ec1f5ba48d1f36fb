// Settings that are each valid, but that together stop the kubelet from starting.
import type { Report } from "../support/problems";
import { isRecord, type Json } from "../support/values";
import { byPrecedence, type Merged } from "./merged";
import { tableMinorOf, tables } from "./tables";
import type { KubeletContext } from "./types";
import { amountOf, secondsOf } from "./units";

/** A message, and the settings behind it. It is reported at the one from the highest layer. */
type Conflict = readonly [message: string, ...names: string[]];
type Check = (view: View) => Iterable<Conflict>;

const isZero = (value: Json): boolean =>
  !value || (Array.isArray(value) && value.length === 0) || (typeof value === "string" && secondsOf(value) === 0);

/** The merged settings, read as the kubelet reads them. */
class View {
  constructor(
    readonly merged: Merged,
    readonly context: KubeletContext,
  ) {}

  isSet = (name: string) => this.merged.under(name).some(({ value }) => !isZero(value));
  is = (name: string, value: Json) => this.merged.value(name) === value;
  number = (name: string, fallback: number) => Number(this.merged.value(name) ?? fallback);
  seconds = (name: string) => secondsOf(this.text(name) || "0");
  amount = (name: string) => amountOf(this.text(name) || "0");
  keys = (name: string) => this.merged.under(name).map(({ keys }) => keys[1] ?? "");

  text(name: string): string {
    const value = this.merged.value(name);
    return typeof value === "string" ? value : "";
  }

  list(name: string): Json[] {
    const value = this.merged.value(name);
    return Array.isArray(value) ? value : [];
  }

  /** A gate that the table lacks has graduated, or guards a field that the user has vouched for. */
  gate(name: string): boolean {
    const gate = tables["feature gate"].get(name, this.context.kubernetesVersion);
    if (gate === undefined) return true;
    const group = { alpha: "AllAlpha", beta: "AllBeta" }[gate.stage ?? ""];
    const byGroup = group === undefined ? undefined : this.merged.value(`featureGates.${group}`);
    return (this.merged.value(`featureGates.${name}`) ?? byGroup ?? gate.default) === true;
  }
}

const gateSettings = (gate: string) => [gate, "AllAlpha", "AllBeta"].map((name) => `featureGates.${name}`);

const gatedFields = {
  cpuCFSQuotaPeriod: "CustomCPUCFSQuotaPeriod",
  "crashLoopBackOff.maxContainerRestartPeriod": "KubeletCrashLoopBackOffMax",
  defaultPodSysctls: "DefaultPodSysctls",
  enableSystemLogQuery: "NodeLogQuery",
  imageMaximumGCAge: "ImageMaximumGCAge",
  imagePullCredentialsVerificationPolicy: "KubeletEnsureSecretPulledImages",
  preloadedImagesVerificationAllowlist: "KubeletEnsureSecretPulledImages",
  "--log-json-split-stream": "LoggingAlphaOptions",
  "--log-text-split-stream": "LoggingAlphaOptions",
  "logging.options": "LoggingAlphaOptions",
  "logging.format": "LoggingBetaOptions",
  memoryReservationPolicy: "MemoryQoS",
  memorySwap: "NodeSwap",
  serverTLSBootstrap: "RotateKubeletServerCertificate",
  shutdownGracePeriod: "GracefulNodeShutdown",
  shutdownGracePeriodCriticalPods: "GracefulNodeShutdown",
  shutdownGracePeriodByPodPriority: "GracefulNodeShutdownBasedOnPodPriority",
  tracing: "KubeletTracing",
};

/** Whether a gated field's value only restates what the kubelet does without the gate. */
function asksNothing(field: string, value: Json): boolean {
  if (field === "cpuCFSQuotaPeriod") return typeof value === "string" && Math.abs(secondsOf(value) - 0.1) < 1e-10;
  return isZero(value) || value === "text" || value === "None" || value === "false";
}

const gates: Check = function* (view) {
  for (const [field, gate] of Object.entries(gatedFields)) {
    const used = view.merged.under(field).some(({ value }) => !asksNothing(field, value));
    if (used && !view.gate(gate)) {
      yield [
        `${field} needs the feature gate ${gate}. Turn that on, or remove the field.`,
        field,
        ...gateSettings(gate),
      ];
    }
  }
  const version = view.context.kubernetesVersion;
  // Earlier kubelets ignore the factor without its gate. The old default is still let through.
  const factor = "memoryThrottlingFactor";
  if (tableMinorOf(version) >= 37 && view.number(factor, 0.9) !== 0.9 && !view.gate("MemoryQoS")) {
    yield [
      `${factor} needs the feature gate MemoryQoS. Turn that on, or remove the field.`,
      factor,
      ...gateSettings("MemoryQoS"),
    ];
  }
  if (view.keys("featureGates").length === 0) return;
  for (const gate of tables["feature gate"].names(version)) {
    for (const needed of tables["feature gate"].get(gate, version)?.needs ?? []) {
      if (view.gate(needed) || !view.gate(gate)) continue;
      const message = `The feature gate ${gate} is on, and needs ${needed}, which is off. Turn both on, or both off.`;
      yield [message, ...gateSettings(gate), `featureGates.${needed}`];
    }
  }
};

const images: Check = function* (view) {
  const [low, high] = ["imageGCLowThresholdPercent", "imageGCHighThresholdPercent"];
  const [from, to] = [view.number(low, 80), view.number(high, 85)];
  if (from >= to) yield [`${low} (${from}) must be below ${high} (${to}). Set both.`, low, high];
  const [youngest, oldest] = ["imageMinimumGCAge", "imageMaximumGCAge"];
  if (view.isSet(oldest) && view.seconds(oldest) <= (view.seconds(youngest) || 120)) {
    yield [`${oldest} must be longer than ${youngest}, which is 2m unless set.`, oldest, youngest];
  }
  const [parallel, serial] = ["maxParallelImagePulls", "serializeImagePulls"];
  if (view.number(parallel, 1) > 1 && view.is(serial, true)) {
    yield [`${parallel} above 1 needs ${serial} to be false.`, parallel, serial];
  }
  const [allowlist, policy] = ["preloadedImagesVerificationAllowlist", "imagePullCredentialsVerificationPolicy"];
  if (view.isSet(allowlist) && !view.is(policy, "NeverVerifyAllowlistedImages")) {
    yield [`${allowlist} needs ${policy} to be NeverVerifyAllowlistedImages.`, allowlist, policy];
  }
};

const evictionAndShutdown: Check = function* (view) {
  for (const signal of view.keys("evictionSoft")) {
    const [soft, grace] = [`evictionSoft.${signal}`, `evictionSoftGracePeriod.${signal}`];
    const off = view.is(soft, "0%") || view.is(soft, "100%");
    if (!off && view.text(grace) === "") {
      yield [`A soft threshold needs a grace period. Add ${signal} to evictionSoftGracePeriod.`, soft];
    }
  }
  const whole = "shutdownGracePeriod";
  const [critical, byPriority] = [`${whole}CriticalPods`, `${whole}ByPodPriority`];
  if (view.seconds(critical) > view.seconds(whole)) {
    yield [`${critical} is a part of ${whole}, and cannot be longer. Raise ${whole}.`, critical, whole];
  }
  if (view.isSet(byPriority) && view.isSet(whole))
    yield [`Set ${byPriority} or ${whole}, not both.`, byPriority, whole];
};

const enforcement: Check = function* (view) {
  const field = "enforceNodeAllocatable";
  const levels = view.merged.value(field) === undefined ? ["pods"] : view.list(field);
  if (new Set(levels).size < levels.length) yield [`${field} repeats an entry. Name each once.`, field];
  if (levels.includes("none") && levels.length > 1) yield [`In ${field}, none must stand alone.`, field];
  if (view.is("cgroupsPerQOS", false) && levels.some((level) => level !== "none")) {
    yield [`Without cgroupsPerQOS nothing can be enforced. Set ${field} to [] as well.`, "cgroupsPerQOS", field];
  }
  for (const owner of ["system", "kube"]) {
    const cgroup = `${owner}ReservedCgroup`;
    const forms = [`${owner}-reserved`, `${owner}-reserved-compressible`].filter((level) => levels.includes(level));
    if (forms.length > 1) yield [`${field} takes ${forms.join(" or ")}, not both.`, field];
    if (forms.length > 0 && !view.isSet(cgroup)) yield [`Enforcing ${owner}-reserved needs ${cgroup}. Set it.`, field];
    if (view.isSet(cgroup) && view.text("reservedSystemCPUs") !== "") {
      yield [`Set reservedSystemCPUs or ${cgroup}, not both.`, "reservedSystemCPUs", cgroup];
    }
  }
};

function reservedOnNumaNodes(view: View): number {
  const limits = view.list("reservedMemory").map((entry) => (isRecord(entry) ? entry.limits : undefined));
  const amounts = limits.map((limit) => (isRecord(limit) && typeof limit.memory === "string" ? limit.memory : "0"));
  return amounts.reduce((sum, amount) => sum + amountOf(amount), 0);
}

const resourceManagers: Check = function* (view) {
  const cpuPolicy = "cpuManagerPolicy";
  const reservesCpu = view.amount("systemReserved.cpu") + view.amount("kubeReserved.cpu") > 0;
  if (view.is(cpuPolicy, "static") && !reservesCpu && view.text("reservedSystemCPUs") === "") {
    yield ["The static CPU policy needs reserved CPU. Set kubeReserved.cpu or reservedSystemCPUs.", cpuPolicy];
  }
  if (view.context.os === "linux" && view.isSet(`${cpuPolicy}Options`) && !view.is(cpuPolicy, "static")) {
    yield [`${cpuPolicy}Options needs ${cpuPolicy} to be static.`, `${cpuPolicy}Options`, cpuPolicy];
  }
  if (!view.is("memoryManagerPolicy", "Static")) return;
  const parts = ["systemReserved.memory", "kubeReserved.memory", "evictionHard.memory.available"];
  // A percentage depends on the machine. It makes the sum NaN, which passes.
  const expected = parts.reduce((sum, part) => sum + view.amount(part), 0);
  const reserved = reservedOnNumaNodes(view);
  if (reserved === 0 || Math.abs(reserved - expected) >= 1) {
    const message = `With the Static memory policy, reservedMemory must add up to ${parts.join(" + ")}.`;
    yield [message, "memoryManagerPolicy", "reservedMemory", ...parts];
  }
};

const companions = [
  ["systemCgroups", "cgroupRoot"],
  ["tlsCertFile", "tlsPrivateKeyFile"],
  ["tlsPrivateKeyFile", "tlsCertFile"],
  ["--image-credential-provider-config", "--image-credential-provider-bin-dir"],
  ["--image-credential-provider-bin-dir", "--image-credential-provider-config"],
] as const;

const others: Check = function* (view) {
  for (const [name, needed] of companions) {
    if (view.isSet(name) && !view.isSet(needed)) yield [`${name} needs ${needed}. Set both, or neither.`, name];
  }
  if (view.is("--exit-on-lock-contention", "true") && !view.isSet("--lock-file")) {
    yield ["--exit-on-lock-contention needs --lock-file. Set both, or neither.", "--exit-on-lock-contention"];
  }
  const [query, handler] = ["enableSystemLogQuery", "enableSystemLogHandler"];
  if (view.isSet(query) && view.is(handler, false)) yield [`${query} needs ${handler} to be true.`, query, handler];
  if (view.isSet("logging.vmodule") && view.is("logging.format", "json")) {
    yield ["logging.vmodule works only with the text format. Remove one of them.", "logging.vmodule", "logging.format"];
  }
  if (view.isSet("serverTLSBootstrap") && !view.context.servingCertificateApprover) {
    const cause = "With serverTLSBootstrap, logs and exec fail until something approves each kubelet's request.";
    yield [`${cause} Run an approver and set addons.servingCertificateApprover, or remove this.`, "serverTLSBootstrap"];
  }
};

export function checkCombinations(merged: Merged, context: KubeletContext, report: Report): void {
  const view = new View(merged, context);
  for (const check of [gates, images, evictionAndShutdown, enforcement, resourceManagers, others]) {
    for (const [message, ...names] of check(view)) {
      const written = names.flatMap((name) => merged.under(name)).filter(({ path }) => path.length > 0);
      const [culprit] = written.sort((a, b) => byPrecedence(b, a));
      if (culprit !== undefined) report.error(culprit.path, message);
    }
  }
}
