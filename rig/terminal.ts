// A new user's shell: a home with an SSH key and the packed package, npm, kubectl, and a `pulumi` whose Azure is the stand-in.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import type { Machines } from "./azure/machines";
import { unusableSshKey } from "./cloud-platforms";
import { createClouds, createStack } from "./deployment";
import { quoted } from "./engine/plugins";
import { checkout, type Stack } from "./engine/stack";
import { findTool } from "./tools";

/** What the user would set, or gets from `pulumi login`. */
const usersOwn = ["PATH", "HOME", "PULUMI_BACKEND_URL", "PULUMI_CONFIG_PASSPHRASE", "PULUMI_NODEJS_TRANSPILE_ONLY"];

/** The project installs the newest SDKs, and the engine wants each plugin in the version of its SDK. */
const pluginsForProject = String.raw`
copy() { [ -d "$1" ] || cp -R "$2" "$1"; }
for name in azure-native kubernetes random tls; do
  version=$(sed -n 's/^ *"version": "\(.*\)",*$/\1/p' "node_modules/@pulumi/$name/package.json" 2>/dev/null | head -n 1)
  [ -z "$version" ] || copy "$PULUMI_HOME/plugins/resource-$name-v$version" "$PULUMI_HOME/plugins/resource-$name"-v*
done`;

function pulumiScript(stack: Stack, cli: string): string {
  // An SDK's install script calls `pulumi plugin install`, which must reach no network.
  const environment = { ...stack.environment(), HTTPS_PROXY: "http://127.0.0.1:0", NO_PROXY: "127.0.0.0/8" };
  const exports = Object.entries(environment)
    .filter(([name]) => !usersOwn.includes(name))
    .map(([name, value = ""]) => `export ${name}=${quoted(value)}`);
  // `--local` goes by the account's home and not by HOME, and so would use the real user's own stacks.
  const ownState = `[ "$*" != "login --local" ] || set -- login "file://$HOME"`;
  return [...exports, ownState, pluginsForProject, `exec ${quoted(cli)} "$@"`].join("\n");
}

/** npm keeps its registry and its cache, though the home is another. */
function npmSettings(): NodeJS.ProcessEnv {
  const setting = (name: string) => execFileSync("npm", ["config", "get", name], { encoding: "utf8" }).trim();
  const inherited = Object.entries(process.env).filter(([name]) => /^(\w+_proxy|NODE_EXTRA_CA_CERTS)$/i.test(name));
  const settings = ["userconfig", "registry", "cache"].map((name) => [`npm_config_${name}`, setting(name)]);
  return { ...Object.fromEntries([...inherited, ...settings]), npm_config_prefer_offline: "true" };
}

/** `folder` holds the tarball. The checkout must have been built. */
export async function openTerminal(machines: Machines) {
  const [cli, kubectl] = [await findTool("pulumi"), await findTool("kubectl")];
  const clouds = createClouds(machines);
  const stack = await createStack({ "Pulumi.yaml": "name: unused\nruntime: nodejs\n" }, clouds, { cli });
  const [home, bin] = [path.join(stack.folder, "user"), path.join(stack.folder, "bin")];
  const folder = path.join(home, "tutorial");
  for (const name of [folder, path.join(home, ".ssh"), bin]) fs.mkdirSync(name, { recursive: true });
  fs.writeFileSync(path.join(home, ".ssh/id_ed25519.pub"), `${unusableSshKey()} you@example.test\n`);
  execFileSync("npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", folder], { cwd: checkout });
  fs.writeFileSync(path.join(bin, "az"), "#!/bin/sh\necho 'This Azure is simulated, and needs no sign-in.'\n", {
    mode: 0o755,
  });
  fs.writeFileSync(path.join(bin, "pulumi"), `#!/bin/sh\n${pulumiScript(stack, cli)}\n`, { mode: 0o755 });
  fs.symlinkSync(kubectl, path.join(bin, "kubectl"));
  const { PATH, USER } = stack.environment();
  const env = { ...npmSettings(), USER, HOME: home, PATH: `${bin}${path.delimiter}${PATH}` };
  return { ...clouds, folder, env, close: () => stack.close() };
}
