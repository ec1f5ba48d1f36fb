// Explains a key that containerd does not have. It ignores most, so they only get a warning.
import type { Path } from "../../support/problems";
import { quoted } from "../../support/text";
import { suggest } from "../programs/rules";
import { fieldOf, isZero, type Shape } from "../programs/shapes";
import type { Context } from "./context";
import { CRI } from "./own-values";
import { tableOf } from "./tables";

type Reader = Omit<Context, "root">;

const shapeAt = (shape: Shape, keys: Path) => keys.reduce<Shape | undefined>(fieldOf, shape);

export const isPluginName = (name: string): boolean => /^io\.containerd\..*\./.test(name);

/** Version 1 of the format had only the last part of each name. */
export function suggestPlugin(name: string, known: readonly string[]): string | undefined {
  const whole = known.find((plugin) => plugin.endsWith(`.${name}`));
  // All plugin names share a long prefix, which would make any two look similar.
  const tails = known.map((plugin) => plugin.replace("io.containerd.", ""));
  const near = suggest(name.replace("io.containerd.", ""), tails)?.replace("mean ", "mean io.containerd.");
  return whole === undefined ? near : `Did you mean ${whole}?`;
}

/** The tables that have a field of this name, nearest the top first. */
function placesOf(name: string, shape: Shape): Path[] {
  if (typeof shape === "string" || Array.isArray(shape)) return [];
  const inner = Object.entries(shape).flatMap(([key, field]) => placesOf(name, field).map((path) => [key, ...path]));
  return [...(Object.hasOwn(shape, name) ? [[]] : []), ...inner.sort((a, b) => a.length - b.length)];
}

function suggestField(name: string, known: readonly string[], { table }: Reader): string | undefined {
  if (/^systemd_?cgroup$/i.test(name) && !known.includes("SystemdCgroup"))
    return "The package sets SystemdCgroup for runc. Remove it.";
  const places = placesOf(name, table.shape);
  const place = places.find((keys) => keys.includes(CRI)) ?? places[0];
  const spelt = place?.map((key) => (String(key).includes(".") ? `"${key}"` : key === "*" ? "NAME" : key)).join(".");
  const elsewhere = spelt === undefined ? undefined : `It belongs ${spelt ? `under ${spelt}` : "at the top"}.`;
  if (name.includes(".")) return "Write the parts of a TOML table's name as nested maps.";
  return suggest(name, known) ?? elsewhere;
}

export function reportUnknown(keys: Path, value: unknown, known: readonly string[], reader: Reader): void {
  const { major, os, findings } = reader;
  const name = String(keys.at(-1));
  const isPlugin = keys.length === 2 && keys[0] === "plugins";
  const otherMajor = major === 1 ? 2 : 1;
  if (shapeAt(tableOf(otherMajor, os).shape, keys) !== undefined && name !== "tls") {
    // A configuration that containerd printed has many empty values like this, which need no warning.
    if (!isZero(value))
      findings.warn(keys, `Only containerd ${otherMajor} has this, and ${major} ignores it. Remove it.`);
  } else if (isPlugin) {
    const level = major === 1 && !isPluginName(name) ? "error" : "warn";
    const fix = suggestPlugin(name, known) ?? "Remove it.";
    findings[level](
      keys,
      `containerd has no plugin ${quoted(name)} on ${os === "linux" ? "Linux" : "Windows"}. ${fix}`,
    );
  } else if (name === "tls" && keys.includes("configs")) {
    findings.warn(
      keys,
      "containerd 2 ignores this. The package moves it to a hosts.toml file if it is under a host's name, has only insecure_skip_verify, ca_file, cert_file and key_file, and config_path is left alone.",
    );
  } else {
    const fix = suggestField(name, known, reader) ?? "Remove it, unless it is newer than this package.";
    findings.warn(keys, `containerd has no setting ${quoted(name)} here, and ignores it. ${fix}`);
  }
}
