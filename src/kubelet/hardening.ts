// The kubelet settings of `hardening: cis`, and warnings for user settings that weaken them.
import type { Os } from "../support/node-paths";
import type { JsonObject } from "../support/values";
import type { Check, View } from "./view";

/** For TLS 1.2. Windows Server 2019, which has no TLS 1.3, has these too. */
export const STRONG_SUITES = ["ECDSA", "RSA"].flatMap((key) =>
  ["128_GCM_SHA256", "256_GCM_SHA384"].map((cipher) => `TLS_ECDHE_${key}_WITH_AES_${cipher}`),
);

export const isStrongSuite = (suite: unknown): boolean =>
  typeof suite === "string" && /^TLS_(ECDHE_(ECDSA|RSA)_WITH_)?(AES_\d+_GCM|CHACHA20)_/.test(suite);

const onBoth = { serverTLSBootstrap: true, tlsCipherSuites: STRONG_SUITES };

/** Windows has neither seccomp nor a limit on processes. */
export const hardenedDefaults: Record<Os, JsonObject> = {
  linux: { ...onBoth, podPidsLimit: 4096, seccompDefault: true },
  windows: onBoth,
};

/** A warning and no error, since an exception may be deliberate. `control` is the benchmark's number. */
export const givesUp = (control: string, fix = "Remove it"): string =>
  `This overrides hardening: cis, and gives up control ${control}. ${fix}, or note it as an exception.`;

const hasWeakSuites = (view: View) =>
  !view.is("tlsMinVersion", "VersionTLS13") &&
  !(view.isSet("tlsCipherSuites") && view.list("tlsCipherSuites").every(isStrongSuite));

const controls: readonly (readonly [number: string, setting: string, isLost: (view: View) => boolean])[] = [
  ["4.2.4", "readOnlyPort", (view) => view.isSet("readOnlyPort")],
  ["4.2.5", "streamingConnectionIdleTimeout", (view) => !view.isSet("streamingConnectionIdleTimeout")],
  ["4.2.6", "makeIPTablesUtilChains", (view) => view.is("makeIPTablesUtilChains", false)],
  ["4.2.11", "serverTLSBootstrap", (view) => view.is("serverTLSBootstrap", false)],
  ["4.2.12", "tlsCipherSuites", hasWeakSuites],
  ["4.2.13", "podPidsLimit", (view) => view.number("podPidsLimit", 0) <= 0],
  ["4.2.14", "seccompDefault", (view) => view.is("seccompDefault", false)],
];

/** Only settings that the user wrote get a warning, because a warning must point to a place in the description. */
export const exceptions: Check = function* (view) {
  if (!view.context.isHardened) return;
  for (const [number, setting, isLost] of controls) if (isLost(view)) yield [givesUp(number), setting];
};
