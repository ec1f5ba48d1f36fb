// Settings that clash with each other, or with what the package and its add-ons put on a node.
import type { Values } from "../../support/values";
import { compareVersions } from "../../support/versions";
import { select, textAt, valueAt } from "../programs/rules";
import type { Context } from "./context";
import { ANY_CRI, RUNTIME } from "./conversion";
import { CRI, ownCriSettings } from "./own-values";
import { isSamePath } from "./paths";
import { explainMirror, readsOurHosts } from "./registries";
import { duration, isUrl, plugin, size } from "./values";

const defaultFolders = {
  linux: { root: "/var/lib/containerd", state: "/run/containerd" },
  windows: { root: "C:\\ProgramData\\containerd\\root", state: "C:\\ProgramData\\containerd\\state" },
};

/** Checks the daemon's settings that must not be empty or missing. */
function checkDaemon({ root, os, major, findings }: Context): void {
  const folderOf = (name: "root" | "state") => textAt(root.value, name) || defaultFolders[os][name];
  if (folderOf("root") === folderOf("state")) {
    findings.error([textAt(root.value, "state") ? "state" : "root"], "root and state must differ. Change one.");
  }
  for (const { keys, value } of select(root, "timeouts *")) {
    const fault = duration(String(value));
    if (fault !== undefined) findings.error(keys, fault);
  }
  for (const { keys, value } of select(root, plugin("snapshotter.v1.devmapper"))) {
    const fault = textAt(value, "pool_name") && size(textAt(value, "base_image_size"));
    if (fault) findings[major === 1 ? "warn" : "error"]([...keys, "base_image_size"], fault);
  }
  for (const entry of select(root, `${plugin("transfer.v1.local")} unpack_config *`)) {
    if (textAt(entry.value, "platform") !== "" || major === 1) continue;
    findings.error([...entry.keys, "platform"], "This is required. Add one, such as linux/amd64.");
  }
}

/** `written` still has the mirrors that could not be decoded. */
function checkRegistries({ root, os, major, spec, findings }: Context, written: Values): void {
  const keys = ["plugins", CRI, "registry"];
  const registry = { keys, value: valueAt(written, keys.join(" ")) };
  const isOurs = readsOurHosts(written, os);
  const isInline = valueAt(registry.value, "config_path") === "";
  const elsewhere =
    "containerd takes this only while config_path is empty, and the package can turn it into a file only while config_path has its default. Remove config_path.";
  for (const mirror of isInline ? [] : select(registry, "mirrors *")) {
    findings.error(mirror.keys, (isOurs && explainMirror(String(mirror.keys.at(-1)), mirror.value)) || elsewhere);
  }
  for (const tls of isInline || major === 2 ? [] : select(root, `${keys.join(" ")} configs * tls`)) {
    findings.error(tls.keys, isOurs ? "Put it under a host's name, with only the four fields that it has." : elsewhere);
  }
  if (!isOurs && spec.mirror.images !== undefined) {
    const folder = ownCriSettings[os].registry.config_path;
    findings.warn(
      [...keys, "config_path"],
      `mirror.images works through files in ${folder}. Remove this, or pulls may go to the internet.`,
    );
  }
  for (const account of select(root, `${keys.join(" ")} auths *`)) {
    if (!isUrl(String(account.keys.at(-1))))
      findings.error(account.keys, "containerd cannot read this as a URL. Start it with https://.");
  }
}

const calicoFolders = {
  linux: { bin_dir: "/opt/cni/bin", conf_dir: "/etc/cni/net.d" },
  windows: ownCriSettings.windows.cni,
};

function checkCni({ root, os, spec, findings }: Context): void {
  const [single] = select(root, `plugins ${RUNTIME} cni bin_dir`).filter(({ value }) => value !== "");
  const others = [...select(root, `${ANY_CRI} cni bin_dirs *`), ...select(root, `plugins ${CRI} cni bin_dir`)];
  const isDefault = os === "linux" && others.length === 1 && others[0]?.value === calicoFolders.linux.bin_dir;
  if (single && !isDefault && (others.length > 0 || os === "windows")) {
    findings.error(
      single.keys,
      `The CRI plugin does not load with both bin_dir and bin_dirs. Set only plugins."${CRI}".cni.bin_dir.`,
    );
  }

  const { enabled, values } = spec.addons.calico;
  const moved = os === "linux" ? "cni binDir|confDir" : "windowsNodes cniBinDir|cniConfigDir";
  if (!enabled || valueAt(values, `installation ${moved}`) !== undefined) return;
  for (const { keys, value } of select(root, `${ANY_CRI} cni bin_dir|bin_dirs|conf_dir`)) {
    const folder = calicoFolders[os][keys.at(-1) === "conf_dir" ? "conf_dir" : "bin_dir"];
    if (value === "" || [value].flat().some((given) => isSamePath(os, String(given), folder))) continue;
    findings.warn(keys, `Calico installs into ${folder}, so pods would get no network. Remove this.`);
  }
}

/** The first tag of Kubernetes' pause image that has each build of Windows. */
const firstPause: Readonly<Record<string, string>> = { "2022": "3.6", "2025": "3.10.2" };

function checkSandboxImage({ root, os, spec, findings }: Context): void {
  const { versions, pools } = spec;
  for (const { keys, value } of select(root, `plugins ${CRI} sandbox_image`)) {
    const image = String(value);
    if (image === "")
      findings.warn(keys, "containerd 2 then picks an image of its own, and 1 starts no pod. Remove this.");
    if (versions.pause !== undefined && !image.endsWith(`:${versions.pause}`)) {
      findings.warn(keys, "This takes the place of versions.pause, which then has no effect. Remove one.");
    }
    if (spec.mirror.images !== undefined && image.startsWith("registry.k8s.io/")) {
      findings.warn(
        keys,
        "The artifacts command does not list this image for your mirror. Set versions.pause instead.",
      );
    }
    const tag = /^(?:registry\.k8s\.io|k8s\.gcr\.io)\/pause:([\d.]+)$/.exec(image)?.[1];
    for (const { os: system, count, windowsVersion = "2022" } of Object.values(pools)) {
      const first = os === "windows" && system === os && count > 0 ? firstPause[windowsVersion] : undefined;
      if (tag === undefined || first === undefined || compareVersions(tag, first) >= 0) continue;
      findings.error(
        keys,
        `No pod can start on Windows Server ${windowsVersion} with a tag before ${first}. Remove this.`,
      );
    }
  }
}

export function checkFit(context: Context, written: Values): void {
  checkDaemon(context);
  checkRegistries(context, written);
  checkCni(context);
  checkSandboxImage(context);
}
