// Settings that name a plugin, and the plugins that CRI cannot do without.
import { either, quoted } from "../../support/text";
import { select, suggest, textAt, valueAt } from "../programs/rules";
import type { Context } from "./context";
import { ANY_CRI, IMAGES } from "./conversion";
import { levelOfMissing } from "./machine";
import { CRI } from "./own-values";
import { isPluginName, suggestPlugin } from "./unknown";
import { plugin } from "./values";

/** The plugins that CRI needs. It also needs its snapshotter and the differs that the diff service lists. */
const neededByCri =
  /^io\.containerd\.(grpc\.v1\.cri|(cri|content|event|gc|lease|metadata|service|warning)\.v1\..*|runtime\.(v1\.linux|v2\.task)|sandbox\.(store|controller)\..*)$/;
const neededByCri2 =
  /^io\.containerd\.(server\.v1\.grpc|(transfer|shim|mount-manager)\.v1\..*|podsandbox\.controller\..*)$/;

/** Plugins that containerd skips unless they have this setting. */
const companions: Readonly<Record<string, string>> = {
  "io.containerd.snapshotter.v1.devmapper": "pool_name",
  "io.containerd.snapshotter.v1.blockfile": "scratch_file",
};

const proxyTypes: Readonly<Record<string, string>> = {
  snapshot: "io.containerd.snapshotter.v1",
  content: "io.containerd.content.v1",
  diff: "io.containerd.differ.v1",
  sandbox: "io.containerd.sandbox.controller.v1",
};

const kindOfProxy = (type: string) => Object.entries(proxyTypes).find((names) => names.includes(type))?.[1];

const listed = ({ root }: Context, pattern: string) =>
  select(root, pattern).map(({ keys, value }) => ({ keys, name: String(value) }));

function proxiesOf(context: Context) {
  return select(context.root, "proxy_plugins *").map(({ keys, value }) => {
    const kind = kindOfProxy(textAt(value, "type"));
    return { keys, name: kind && `${kind}.${String(keys.at(-1))}` };
  });
}

/** Why a plugin will not be there, if it will not. `prefix` is the part of its name that the user did not write. */
function explainMissing(prefix: string, name: string, context: Context): string | undefined {
  const whole = prefix + name;
  const all = [...context.table.plugins, ...proxiesOf(context).flatMap((proxy) => proxy.name ?? [])];
  if (!all.includes(whole)) {
    const known = all.filter((other) => other.startsWith(prefix)).map((other) => other.slice(prefix.length));
    const fix =
      prefix === ""
        ? (suggestPlugin(name, known) ?? "Remove it.")
        : (suggest(name, known) ?? `Use ${either(known)}, or add it to proxy_plugins.`);
    return `containerd has no ${/(\w+)\.v1\.$/.exec(prefix)?.[1] ?? "plugin"} ${quoted(name)}. ${fix}`;
  }
  if (listed(context, "disabled_plugins *").some((disabled) => disabled.name === whole)) {
    return `${whole} is needed, and disabled_plugins lists it. Take it off that list.`;
  }
  const companion = companions[whole];
  const lacksIt =
    companion && context.table.plugins.includes(whole) && !textAt(context.root.value, `plugins ${whole} ${companion}`);
  return lacksIt
    ? `containerd skips ${name} unless plugins."${whole}" sets it up, with ${companion}. Add that.`
    : undefined;
}

const SNAPSHOTTER = "io.containerd.snapshotter.v1.";
const DIFFER = "io.containerd.differ.v1.";

function checkReferences(context: Context): void {
  const { root, findings } = context;
  const unpacking = select(root, `${plugin("transfer.v1.local")} unpack_config *`).filter(
    ({ value }) => valueAt(value, "optional") !== true,
  );
  // containerd 1 pulls for CRI without the transfer service.
  const unpackLevel = context.major === 1 ? "warn" : levelOfMissing(context);
  const references = [
    [
      SNAPSHOTTER,
      select(root, `plugins ${CRI} containerd snapshotter`).filter(({ value }) => value !== "" || context.major === 2),
    ],
    [SNAPSHOTTER, select(root, `plugins ${IMAGES} snapshotter`)],
    [SNAPSHOTTER, select(root, `${ANY_CRI} containerd runtimes * snapshotter`).filter(({ value }) => value), "warn"],
    [
      SNAPSHOTTER,
      unpacking.map((entry) => ({ keys: [...entry.keys, "snapshotter"], value: textAt(entry.value, "snapshotter") })),
      unpackLevel,
    ],
    [DIFFER, unpacking.flatMap((entry) => select(entry, "differ")).filter(({ value }) => value), unpackLevel],
    [DIFFER, select(root, `${plugin("service.v1.diff-service")} default *`)],
    ["", select(root, "required_plugins *")],
  ] as const;
  for (const [prefix, settings, level = levelOfMissing(context)] of references) {
    for (const { keys, value } of settings) {
      const fault = explainMissing(prefix, String(value), context);
      if (fault !== undefined) findings[level](keys, fault);
    }
  }
}

function checkDisabled(context: Context): void {
  const { root, os, major, table, findings } = context;
  const isSet = (pattern: string) => select(root, pattern).length > 0;
  const hasSnapshotter = isSet(`plugins ${CRI} containerd snapshotter`) || isSet(`plugins ${IMAGES} snapshotter`);
  const differs = os === "linux" ? ["walking"] : ["windows", "windows-lcow"];
  const byDefault = [
    ...(hasSnapshotter ? [] : [SNAPSHOTTER + (os === "linux" ? "overlayfs" : "windows")]),
    ...(isSet(`${plugin("service.v1.diff-service")} default`) ? [] : differs.map((name) => DIFFER + name)),
  ];
  const proxies = proxiesOf(context).flatMap(({ name }) => name ?? []);
  for (const { keys, name } of listed(context, "disabled_plugins *")) {
    const isReplaced = name.includes(".content.") && proxies.some((proxy) => proxy.includes(".content."));
    if (major === 1 ? !isPluginName(name) : !name.includes(".")) {
      const fix = name === "cri" ? "The kubelet needs CRI, so remove it." : (suggestPlugin(name, table.plugins) ?? "");
      findings.error(keys, `containerd does not start unless a plugin has its whole name here. ${fix}`.trim());
    } else if (!table.plugins.includes(name) || isReplaced) continue;
    else if (neededByCri.test(name) || (major === 2 && neededByCri2.test(name)) || byDefault.includes(name)) {
      findings.error(keys, "Without this plugin, containerd cannot serve the kubelet. Take it off the list.");
    }
  }
}

export function checkPlugins(context: Context): void {
  const disabled = listed(context, "disabled_plugins *").map(({ name }) => name);
  for (const { keys, name } of proxiesOf(context)) {
    if (name === undefined || (context.major === 1 && name.includes(".sandbox."))) {
      const types = Object.keys(proxyTypes).filter((type) => context.major === 2 || type !== "sandbox");
      context.findings.error([...keys, "type"], `This must be ${either(types)}.`);
    } else if (context.table.plugins.includes(name)) {
      context.findings.error(keys, "containerd has a plugin of this name and type already. Choose another name.");
    } else if (
      context.major === 2 &&
      name.includes(".content.") &&
      !disabled.includes("io.containerd.content.v1.content")
    ) {
      context.findings.error(
        keys,
        "containerd takes one content store. Add io.containerd.content.v1.content to disabled_plugins.",
      );
    }
  }
  checkDisabled(context);
  checkReferences(context);
}
