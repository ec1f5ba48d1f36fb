import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Provider } from "../providers/provider";
import { randomProvider } from "../providers/random";
import { tlsProvider } from "../providers/tls";
import { findTool } from "../tools";
import { serveProvider } from "./provider-server";

/** These touch nothing outside the state, so the real ones run wherever they are installed. */
const harmless: Record<string, Provider> = { tls: tlsProvider, random: randomProvider };

const sdkVersion = (name: string): string =>
  JSON.parse(fs.readFileSync(require.resolve(`@pulumi/${name}/package.json`), "utf8")).version;

export const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

function findReal(cli: string, file: string, cacheEntry?: string): string | undefined {
  const cache = path.join(process.env.PULUMI_HOME ?? path.join(os.homedir(), ".pulumi"), "plugins");
  const folders = [path.dirname(fs.realpathSync(cli)), ...(cacheEntry ? [path.join(cache, cacheEntry)] : [])];
  return folders.map((folder) => path.join(folder, file)).find((candidate) => fs.existsSync(candidate));
}

export interface PluginOptions {
  /** The Pulumi CLI. */
  cli: string;
  /** Stand-ins by package name. Those of `tls` and `random` are built in. */
  providers: Record<string, Provider>;
  /**
   * Uses the real Kubernetes provider. It needs a real API server, and a controller manager to finish its deletions.
   * It is not kept to loopback and can outlive a killed engine, so give it network and pid namespaces. It is older
   * than the SDK, of which the engine warns.
   */
  realKubernetes?: boolean;
  /** Pulumi's YAML language host, for programs in YAML. */
  yamlHost?: string;
}

export interface Plugins {
  real: string[];
  standIns: string[];
  close(): void;
}

const execOf = (...command: string[]) => `exec ${command.map(quoted).join(" ")} "$@"`;

/**
 * Fills the plugin cache of a Pulumi home with launchers. A stand-in provider is served by this process, where a test
 * can watch it: its launcher only tells the engine the port, and waits for the engine to end.
 */
export async function installPlugins(
  home: string,
  { cli, providers, realKubernetes, yamlHost }: PluginOptions,
): Promise<Plugins> {
  const servers: { close(): void }[] = [];
  const plugins: Plugins = { real: [], standIns: [], close: () => servers.forEach((server) => server.close()) };
  const install = (plugin: string, sdk: string, script: string) => {
    const folder = path.join(home, "plugins", `${plugin}-v${sdkVersion(sdk)}`);
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(folder, `pulumi-${plugin}`), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  };

  const host = findReal(cli, "pulumi-language-nodejs");
  const node = [process.execPath, "-r", path.join(__dirname, "end-with-engine.cjs")];
  const standInHost = [...node, "-r", require.resolve("tsx/cjs"), path.join(__dirname, "language-host.ts")];
  install("language-nodejs", "pulumi", host ? execOf(host) : execOf(...standInHost));
  plugins[host ? "real" : "standIns"].push("language host");

  if (yamlHost) {
    install("language-yaml", "pulumi", execOf(yamlHost));
    plugins.real.push("YAML language host");
  }

  const dynamicHost = require.resolve("@pulumi/pulumi/cmd/dynamic-provider");
  install("resource-pulumi-nodejs", "pulumi", execOf(...node, dynamicHost));
  plugins.real.push("dynamic provider host");

  const wanted = { ...providers, ...harmless };
  if (realKubernetes) {
    install("resource-kubernetes", "kubernetes", execOf(await findTool("pulumi-resource-kubernetes")));
    plugins.real.push("kubernetes");
    delete wanted.kubernetes;
  }

  for (const [name, provider] of Object.entries(wanted)) {
    const plugin = `resource-${name}`;
    const real = name in harmless ? findReal(cli, `pulumi-${plugin}`, `${plugin}-v${sdkVersion(name)}`) : undefined;
    plugins[real ? "real" : "standIns"].push(name);
    if (real) {
      install(plugin, name, execOf(real));
    } else {
      const server = await serveProvider(provider, sdkVersion(name), name);
      servers.push(server);
      install(plugin, name, `echo ${server.port}\nexec cat >/dev/null`);
    }
  }
  return plugins;
}
