// Explains a name that the cluster's version of the kubelet does not have.
import { nearest, quoted } from "../support/text";
import { tables } from "./tables";

type Kind = "field" | "flag" | "feature gate";

/** Flags that went before the oldest table, and that guides and apimodels still carry. */
const removedLongAgo: readonly (readonly [minor: number, names: RegExp])[] = [
  [12, /^cadvisor-port$/],
  [15, /^(allow-privileged|host-(network|pid|ipc)-sources)$/],
  [24, /^(network-plugin(-mtu)?|cni-(bin|conf|cache)-dir|docker(-.+)?|experimental-dockershim-root-directory)$/],
  [24, /^(image-pull-progress-deadline|dynamic-config-dir|non-masquerade-cidr)$/],
  [25, /^experimental-kernel-memcg-notification$/],
  [26, /^(log-dir|log-file(-max-size)?|(also)?logtostderr|stderrthreshold|log-backtrace-at)$/],
  [26, /^(add-dir-header|one-output|skip-(log-)?headers)$/],
  [27, /^container-runtime$/],
  [30, /^azure-container-registry-config$/],
  [31, /^keep-terminated-pod-volumes$/],
];

/** The minor that removed this name. A kubelet exits on a removed flag or gate, so `allowUnknown` cannot admit it. */
export function removedIn(kind: Kind, name: string, version: string): number | undefined {
  const longAgo = kind === "flag" ? removedLongAgo.find(([, names]) => names.test(name))?.[0] : undefined;
  return tables[kind].removedIn(name, version) ?? longAgo;
}

function suggestion(kind: Kind, name: string, version: string): string | undefined {
  const known = tables[kind].names(version);
  if (kind === "feature gate") return nearest(name, known);
  if (kind === "flag") {
    const flag = nearest(name, known);
    if (flag !== undefined) return `--${flag}`;
    return tables.field.get(name, version) === undefined ? undefined : `the field ${name}, under config`;
  }
  const parent = name.slice(0, name.lastIndexOf(".") + 1);
  const siblings = known.filter((field) => field.startsWith(parent)).map((field) => field.slice(parent.length));
  const ofFlag = tables.flag.get(name.replace(/^--/, ""), version)?.field;
  return ofFlag ?? nearest(name.slice(parent.length), siblings);
}

export function explainUnknown(kind: Kind, name: string, version: string): string {
  const shown = quoted(kind === "flag" ? `--${name}` : name);
  const removed = removedIn(kind, name, version);
  if (removed !== undefined) {
    return `The kubelet dropped the ${kind} ${shown} in 1.${removed}, and a kubelet that gets it runs ${version}. Remove it.`;
  }
  const added = tables[kind].addedIn(name, version);
  if (added !== undefined) {
    return `The ${kind} ${shown} arrives in 1.${added}, and a kubelet that gets it runs ${version}. Remove it, or upgrade first. If your patch release has it, list it in kubelet.allowUnknown.`;
  }
  const meant = suggestion(kind, name, version);
  const fix = meant === undefined ? "If it comes from an older release, remove it." : `Did you mean ${meant}?`;
  return `Kubelet ${version} has no ${kind} ${shown}. ${fix} If it is newer than this package, list it in kubelet.allowUnknown.`;
}
