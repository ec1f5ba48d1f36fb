// The values that each flag takes, from the programs' own validation and from what stops them after it.
import { Table, tables } from "../../kubelet/tables";
import { either, nearest, quoted } from "../../support/text";
import { explainRuntimeConfig } from "./apis";
import { explainIssuers } from "./issuer";
import { explainName } from "./names";
import { itemsOf, type ProgramSettings } from "./settings";
import plugins from "./tables/admission-plugins.json";
import controllers from "./tables/controllers.json";

type Check = (value: string, settings: ProgramSettings, flag: string) => string | undefined;

const each =
  (check: Check): Check =>
  (value, ...more) =>
    itemsOf(value)
      .map((item) => check(item, ...more))
      .find(Boolean);

const orEmpty =
  (check: Check): Check =>
  (value, ...more) =>
    value === "" ? undefined : check(value, ...more);

const oneOf =
  (...choices: string[]): Check =>
  (value) =>
    choices.includes(value) ? undefined : `${quoted(value)} is not a choice. Use ${either(choices)}.`;

const shaped =
  (pattern: RegExp, expected: string): Check =>
  (value) =>
    pattern.test(value) ? undefined : `${quoted(value)} is not valid. Write ${expected}.`;

/** A duration is in seconds. */
const numeric =
  (holds: (number: number) => boolean, expected: string): Check =>
  (_value, settings, flag) =>
    holds(settings.number(flag)) ? undefined : `The program cannot work with this value. Use ${expected}.`;

const between = (low: number, high: number) => numeric((it) => it >= low && it <= high, `${low} to ${high}`);
const positive = numeric((it) => it > 0, "more than 0");
const notNegative = numeric((it) => it >= 0, "0 or more");

const including =
  (item: string, purpose: string): Check =>
  (value) =>
    value.toLowerCase().split(",").includes(item.toLowerCase())
      ? undefined
      : `The cluster needs ${item} in this list, ${purpose}. Add it.`;

const aggregation = (item: string) => including(item, "for aggregated APIs such as metrics");

const known =
  (kind: "admission plugin" | "controller", rows: Record<string, unknown[][]>): Check =>
  (name, { version, spec }) =>
    explainName(kind, name, new Table(rows), { version, allowUnknown: spec.controlPlane.allowUnknown });

const cipher: Check = (name, { version }) => {
  const names = tables.cipher.names(version);
  if (names.includes(name)) return undefined;
  const meant = nearest(name, names);
  return `Go has no cipher suite ${quoted(name)}. Remove it${meant ? `, or write ${meant}` : ""}.`;
};

/** One of the minors from `most` to `least` before the cluster's own. Emulation began with 1.31. */
const earlierMinor =
  (least: number, most: number): Check =>
  (value, settings, flag) => {
    const minors = Array.from({ length: most - least + 1 }, (_, index) => settings.minor - most + index);
    const choices = minors.filter((minor) => minor >= 31).map((minor) => `1.${minor}`);
    return oneOf(...choices)(least > 0 ? value : value.replace(/^(kube=)?v?|(?<=\.\d+)\.0$/g, ""), settings, flag);
  };

/** The first and the last port of a value of service-node-port-range. Undefined unless the API server can read it. */
export function nodePortsIn(range: string): [number, number] | undefined {
  if (range.trim() === "") return [30000, 32767];
  const [, first, sign, second = first] = /^(\d+)(?:([-+])(\d+))?$/.exec(range.trim()) ?? [];
  const [low, high] = [Number(first), Number(second) + (sign === "+" ? Number(first) : 0)];
  return low <= high && high <= 65535 ? [low, high] : undefined;
}

export const explainPortRange = (value: string): string | undefined =>
  nodePortsIn(value) ? undefined : "Write the first port and the last, up to 65535, such as 30000-32767.";

/** Go's expressions differ from JavaScript's, so only what both refuse is looked for. */
const origin: Check = (pattern) => {
  const bare = pattern.replace(/\\.|\[[^\]]+\]/g, "x");
  const isSound = bare.split("(").length === bare.split(")").length && !/(^|[(|])[*+]|\[/.test(bare);
  return isSound && /\^|\/\//.test(pattern) && /[$:]/.test(pattern)
    ? undefined
    : `${quoted(pattern)} is not a regular expression that pins both ends of a host. Write one such as ^https://app\\.example$.`;
};

const address =
  (reason: string, ...choices: string[]): Check =>
  (value) =>
    choices.includes(value) ? undefined : `The cluster needs ${reason}. Use ${either(choices)}.`;

const httpsUrl = shaped(/^https:\/\/[^\s/]\S*$/i, "a URL that starts with https://");
const MEDIA_TYPES = ["application/json", "application/vnd.kubernetes.protobuf", "application/yaml"];
const SIGNATURES = ["RS", "ES", "PS"].flatMap((kind) => ["256", "384", "512"].map((bits) => kind + bits));

/** The first rule that names a flag decides. */
type Rules = readonly (readonly [names: RegExp, check: Check])[];

const ofAll: Rules = [
  [/^tls-cipher-suites$/, each(cipher)],
  [/^tls-min-version$/, orEmpty(oneOf("VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"))],
  [/^tls-sni-cert-key$/, shaped(/^[^,:]+,[^,:]+(:.+)?$/, "CERTIFICATE,KEY or CERTIFICATE,KEY:NAME,NAME")],
  [/^logging-format$/, oneOf("text", "json")],
  [/^log-flush-frequency$/, positive],
  [/^vmodule$/, each(shaped(/^[^=]+=\d{1,9}$/, "entries such as httplog=3"))],
  [/^(emulated|min-compatibility)-version$/, each(earlierMinor(0, 3))],
  [/^show-hidden-metrics-for-version$/, orEmpty(earlierMinor(1, 1))],
  [/^allow-metric-labels$/, shaped(/^"?[a-z_:][\w:]*,[a-z_]\w*=/i, "METRIC,LABEL=VALUE,VALUE")],
  [/^requestheader-uid-headers$/, orEmpty(aggregation("X-Remote-Uid"))],
];

const ofClients: Rules = [
  [/^bind-address$/, address("this program to answer its health check on loopback", "127.0.0.1", "0.0.0.0", "::")],
  [/^leader-elect-(lease-duration|renew-deadline|retry-period)$/, positive],
  [/^leader-elect-resource-name(space)?$/, shaped(/./, "a name")],
  [/^leader-elect-resource-lock$/, oneOf("leases")],
  [/^kube-api-content-type$/, orEmpty(oneOf(...MEDIA_TYPES))],
  [/^authorization-always-allow-paths$/, each(shaped(/^[^*]*\*?$/, "paths, with a * only at the end"))],
];

const rules: Record<ProgramSettings["program"], Rules> = {
  apiServer: [
    [/^bind-address$/, address("the API server to answer on each master's own address", "0.0.0.0", "::")],
    [/able-admission-plugins$/, each(known("admission plugin", plugins))],
    [/^runtime-config$/, explainRuntimeConfig],
    [/^service-account-issuer$/, explainIssuers],
    [/^service-account-jwks-uri$/, orEmpty(httpsUrl)],
    [/^service-account-max-token-exp/, numeric((it) => it === 0 || (it >= 3600 && it <= 2 ** 32), "1h or more")],
    [/^service-node-port-range$/, explainPortRange],
    [/^kubernetes-service-node-port$/, between(0, 65535)],
    [/^apiserver-count$/, positive],
    [/^goaway-chance$/, between(0, 0.02)],
    [/^(max-(mutating-)?requests-inflight|min-request-timeout|livez-grace-period)$/, notNegative],
    [/^(storage-initialization-timeout|shutdown-(delay-duration|watch-termination-grace-period))$/, notNegative],
    [/^etcd-(health|ready)check-timeout$/, notNegative],
    [/^request-timeout$/, positive],
    [/^audit-(log|webhook)-mode$/, oneOf("batch", "blocking", "blocking-strict")],
    [/^audit-(log|webhook)-version$/, oneOf("audit.k8s.io/v1")],
    [/^audit-log-format$/, oneOf("json", "legacy")],
    [/^audit-log-max/, notNegative],
    [/^audit-\w+-(batch-(buffer-size|max-size|throttle-(qps|burst))|truncate-max-event-size)$/, positive],
    [/^auth.*-webhook-version$/, oneOf("v1", "v1beta1")],
    [/^authorization-mode$/, each(oneOf("Node", "RBAC", "Webhook", "ABAC", "AlwaysAllow", "AlwaysDeny"))],
    [/^oidc-issuer-url$/, shaped(/^https:\/\/[^\s@?#]+$/i, "an https:// URL without an account, query or fragment")],
    [/^oidc-signing-algs$/, each(oneOf(...SIGNATURES))],
    [/^oidc-required-claim$/, shaped(/^[^=]+=/, "CLAIM=VALUE")],
    [/^oidc-username-claim$/, shaped(/./, "a claim's name")],
    [/^cors-allowed-origins$/, each(origin)],
    [
      /^strict-transport/,
      each(shaped(/^(includeSubDomains|preload|max-age=[^=]*)$/, "max-age=SECONDS, includeSubDomains or preload")),
    ],
    [/^watch-cache-sizes$/, each(shaped(/^[^#]*#\d+$/, "entries such as secrets#0"))],
    [/^etcd-servers-overrides$/, each(shaped(/^[^#/]*\/[^#/]*#[^#;]+(;[^#;]+)*$/, "entries such as /events#URL;URL"))],
    [/^storage-media-type$/, orEmpty(oneOf(...MEDIA_TYPES))],
    [/^endpoint-reconciler-type$/, orEmpty(oneOf("lease", "master-count", "none"))],
    [/^requestheader-allowed-names$/, orEmpty(aggregation("front-proxy-client"))],
    [/^requestheader-username-headers$/, aggregation("X-Remote-User")],
    [/^requestheader-group-headers$/, aggregation("X-Remote-Group")],
    [/^requestheader-extra-headers-prefix$/, aggregation("X-Remote-Extra-")],
  ],
  controllerManager: [
    ...ofClients,
    [
      /^controllers$/,
      each((item, ...more) =>
        item === "*" ? undefined : known("controller", controllers)(item.replace(/^-/, ""), ...more),
      ),
    ],
    [
      /^controller-start-interval$/,
      numeric((it) => it < 60, "a fraction of a second, since it waits this long for each controller"),
    ],
    [/^cloud-provider$/, orEmpty(oneOf("external"))],
    [/^cidr-allocator-type$/, orEmpty(oneOf("RangeAllocator"))],
    [/^attach-detach-reconcile-sync-period$/, numeric((it) => it >= 1, "1s or more")],
    [/^(mirroring-)?concurrent-service-endpoint-syncs$/, between(1, 50)],
    [/^(max-endpoints-per-slice|mirroring-max-endpoints-per-subset)$/, between(1, 1000)],
    [/^concurrent-((cron-)?job|daemonset|statefulset|ephemeralvolume|resourceclaim)-syncs$/, positive],
    [/^concurrent-(horizontal-pod|device-taint)-/, positive],
    [/^(horizontal-pod-autoscaler-sync|legacy-service-account-token-clean-up)-period$/, positive],
    [/^node-cidr-mask-size-ipv6$/, numeric((it) => it === 0, "node-cidr-mask-size, since the cluster has only IPv4")],
  ],
  scheduler: [...ofClients, [/^kube-api-burst$/, notNegative]],
};

export function explainValue(flag: string, settings: ProgramSettings): string | undefined {
  const check = [...rules[settings.program], ...ofAll].find(([names]) => names.test(flag))?.[1];
  return check?.(settings.text(flag), settings, flag);
}

const auditModes: Readonly<Record<string, string>> = { log: "blocking", webhook: "batch" };

function isAuditIdle(settings: ProgramSettings, [, backend = "", part]: RegExpExecArray): boolean {
  const [flag, isLog] = [(name: string) => `audit-${backend}-${name}`, backend === "log"];
  if (settings.text(flag(isLog ? "path" : "config-file")) === "") return true;
  if (part === undefined) return false;
  if ((settings.text(flag("mode")) || auditModes[backend]) !== "batch") return true;
  return part !== "batch" && !settings.isOn(flag("batch-throttle-enable"), !isLog);
}

const without = (flag: string) => (settings: ProgramSettings) => settings.text(flag) === "";
const ofScheduler = ({ program, given }: ProgramSettings) => program === "scheduler" && Boolean(given.get("config"));

/** Flags that a program reads only when another flag is set. Each function tells whether that other flag is missing. */
const idleWhen: readonly (readonly [RegExp, (settings: ProgramSettings, match: RegExpExecArray) => boolean])[] = [
  [/^audit-webhook-config-file$/, without("audit-policy-file")],
  [/^audit-(log|webhook)-(batch-throttle|batch)?/, isAuditIdle],
  [/^authentication-token-webhook-version$/, without("authentication-token-webhook-config-file")],
  [/^authorization-webhook-version$/, without("authorization-webhook-config-file")],
  [/^watch-cache-sizes$/, (settings) => !settings.isOn("watch-cache", true)],
  [/^leader-elect-/, (settings) => !settings.isOn("leader-elect")],
  [/^leader-migration-config$/, (settings) => !settings.isOn("enable-leader-migration")],
  [/^kube-api-/, ofScheduler],
];

/** Whether the program ignores this flag, in which case a bad value does no harm. */
export const isIdle = (flag: string, settings: ProgramSettings): boolean =>
  idleWhen.some(([names, test]) => {
    const match = names.exec(flag);
    return match !== null && test(settings, match);
  });
