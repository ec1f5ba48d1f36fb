// containerd takes mirrors and TLS settings either inline or from hosts.toml files, and the package needs the files.
// So inline ones are taken out of the configuration, and become files.
import { isDeepStrictEqual } from "node:util";
import type { Os } from "../../support/node-paths";
import { isRecord, mapValues, mergeValues, type Values } from "../../support/values";
import { select, valueAt } from "../programs/rules";
import { isDeferred } from "../shape/fields";
import { CRI, ownCriSettings } from "./own-values";
import { listsFolder } from "./paths";

export interface Tls {
  readonly insecure_skip_verify?: boolean;
  readonly ca_file?: string;
  readonly cert_file?: string;
  readonly key_file?: string;
}

export interface InlineRegistries {
  /** The endpoints of each registry. `*` stands for every registry that has no entry. */
  readonly mirrors: ReadonlyMap<string, readonly string[]>;
  /** By the host that containerd connects to. */
  readonly tls: ReadonlyMap<string, Tls>;
  /** The configuration without those. */
  readonly rest: Values;
}

const REGISTRY = `plugins ${CRI} registry`;

/** A registry's name becomes that of a file and of a folder. */
const isHost = (text: string) => /^[a-z0-9]([\w.-]{0,200}[a-z0-9])?(:\d{1,5})?$/i.test(text);

function isEndpoint(value: unknown): boolean {
  const [, host = ""] = (typeof value === "string" && /^(?:https?:\/\/)?([^/]+)(\/[\w./~-]*)?$/.exec(value)) || [];
  return isHost(host);
}

/** Why a mirror cannot become a file, if it cannot. */
export function explainMirror(registry: string, mirror: unknown): string | undefined {
  if (registry !== "*" && !isHost(registry)) {
    return 'Name the registry as its images do, such as docker.io or registry.example:5000, or write "*" for all.';
  }
  const { endpoint = [], ...others } = isRecord(mirror) ? mirror : { endpoint: null };
  if (!Array.isArray(endpoint) || Object.keys(others).length > 0) {
    return "A mirror has one field, endpoint, which is a list. Write { endpoint: [https://mirror.example] }.";
  }
  if (endpoint.some(isDeferred))
    return "An endpoint becomes a file of the node's, so it cannot be an output. Give its text.";
  return endpoint.every(isEndpoint)
    ? undefined
    : "Each endpoint must be a URL such as https://mirror.example:5000. Give its account under registries.";
}

const tlsTypes = new Map(
  Object.entries({ insecure_skip_verify: "boolean", ca_file: "string", cert_file: "string", key_file: "string" }),
);

const isTls = (value: unknown): value is Tls =>
  isRecord(value) && Object.entries(value).every(([key, field]) => typeof field === tlsTypes.get(key));

/** Whether containerd looks for hosts.toml files where setup puts them. */
export function readsOurHosts(config: Values, os: Os): boolean {
  const path = valueAt(config, `${REGISTRY} config_path`);
  return (
    path === undefined || (typeof path === "string" && listsFolder(os, path, ownCriSettings[os].registry.config_path))
  );
}

const without = (record: Values, isTaken: (key: string) => boolean) =>
  Object.fromEntries(Object.entries(record).filter(([key]) => !isTaken(key)));

function withoutTaken(registry: Values, { mirrors, tls }: Omit<InlineRegistries, "rest">): Values {
  const rest = mapValues(registry, (table, name) => {
    if (!isRecord(table)) return table;
    if (name === "mirrors") return without(table, (key) => mirrors.has(key));
    if (name !== "configs") return table;
    return mapValues(table, (entry, host) =>
      tls.has(host) ? without(entry as Values, (key) => key === "tls") : entry,
    );
  });
  return without(rest, (name) => name === "mirrors" && isDeepStrictEqual(rest.mirrors, {}));
}

/** What cannot become a file stays in `rest`, where the checks find it. */
export function splitRegistries(config: Values, os: Os): InlineRegistries {
  const taken = { mirrors: new Map<string, string[]>(), tls: new Map<string, Tls>() };
  const registry = valueAt(config, REGISTRY);
  if (!isRecord(registry) || !readsOurHosts(config, os)) return { ...taken, rest: config };

  for (const [name, mirror] of Object.entries(isRecord(registry.mirrors) ? registry.mirrors : {})) {
    if (explainMirror(name, mirror) === undefined)
      taken.mirrors.set(name, (valueAt(mirror, "endpoint") ?? []) as string[]);
  }
  for (const { keys, value } of select({ keys: [], value: registry }, "configs * tls")) {
    const [, host] = keys;
    if (typeof host === "string" && isHost(host) && isTls(value)) taken.tls.set(host, value);
  }
  // Merging twice replaces the table, where one merge would add to it.
  const withRegistry = (base: Values, value: unknown) => mergeValues(base, { plugins: { [CRI]: { registry: value } } });
  return { ...taken, rest: withRegistry(withRegistry(config, null), withoutTaken(registry, taken)) };
}
