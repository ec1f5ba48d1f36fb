// Finds the real programs that the tests and the demo run, and installs them for this user when they are missing.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { gte, lte, SemVer, valid } from "semver";
import { RCLONE_VERSION } from "../src/plan/versions";
import { fromGo, goToolNames, quickBuild } from "./go-tools";
import { allOnPath, cached, install, onPath, run, type Source } from "./tool-cache";

const kubernetesVersion = "1.34.3";
/**
 * The oldest CLI that the package accepts, and the newest that the tests have run on. A test ties the first to
 * `OLDEST_PULUMI`, whose module would load Pulumi's SDK.
 */
export const pulumiVersions = { oldest: "3.248.0", newest: "3.277.0" };
const pulumiVersion = pulumiVersions.oldest;
/** The newest CLI that conda-forge has. It serves only to test that the package refuses it. */
const refusedPulumi = "3.125.0";

const condaPackages: Record<string, { name: string; version?: string }> = {
  kubeadm: { name: "kubernetes-server", version: kubernetesVersion },
  kubelet: { name: "kubernetes-server", version: kubernetesVersion },
  "kube-apiserver": { name: "kubernetes-server", version: kubernetesVersion },
  "kube-controller-manager": { name: "kubernetes-server", version: kubernetesVersion },
  "kube-scheduler": { name: "kubernetes-server", version: kubernetesVersion },
  "kube-proxy": { name: "kubernetes-server", version: kubernetesVersion },
  kubectl: { name: "kubernetes-client", version: kubernetesVersion },
  etcd: { name: "etcd" },
  etcdctl: { name: "etcd" },
  cnitool: { name: "cni-plugins", version: "1.3.0" },
  coredns: { name: "coredns" },
  node: { name: "nodejs", version: "24.13.0" },
  helm: { name: "kubernetes-helm", version: "4.2.0" },
  pwsh: { name: "powershell", version: "7.6.6" },
  csc: { name: "mono", version: "6.12.0.199" },
  shellcheck: { name: "shellcheck", version: "0.11.0" },
  actionlint: { name: "actionlint", version: "1.7.12" },
  jq: { name: "jq", version: "1.8.2" },
  rclone: { name: "rclone", version: RCLONE_VERSION },
  weed: { name: "seaweedfs", version: "4.18" },
};

/** conda-forge has no later Kubernetes, and no etcd that kubeadm uses. */
const isOnConda = (name: string, version: string) =>
  name.startsWith("kubernetes-") ? lte(version, kubernetesVersion) : name !== "etcd";

/** The program is not here and cannot be installed. The message says what was tried. */
export class ToolUnavailable extends Error {}

function fromConda(name: string, version?: string): Source {
  const client = () => ["micromamba", "mamba", "conda"].map(onPath).find(Boolean);
  const spec = version ? `${name}=${version}` : name;
  return {
    id: version ? `${name}-${version}` : name,
    description: `${spec} from conda-forge`,
    lacks: () => (client() ? undefined : "micromamba, mamba or conda on PATH"),
    install: (folder) =>
      run(client()!, ["create", "-q", "-y", "-p", folder, "--override-channels", "-c", "conda-forge", spec]),
  };
}

/** Undefined when the program does not say. */
function versionOfPulumi(cli: string): string | undefined {
  const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
  const { status, stdout } = spawnSync(cli, ["version"], { env, encoding: "utf8", timeout: 60_000 });
  return (status === 0 && valid(stdout.trim())) || undefined;
}

/** Each CLI is asked once, and so named once. */
const verdicts = new Map<string, boolean>();

function isCurrentPulumi(cli: string): boolean {
  if (!verdicts.has(cli)) {
    const version = versionOfPulumi(cli);
    const isCurrent = version !== undefined && gte(version, pulumiVersion);
    const fault = version === undefined ? "does not tell its version" : `is Pulumi ${version}`;
    if (!isCurrent) console.error(`Passing over ${cli}: it ${fault}, and this needs ${pulumiVersion} or later.`);
    verdicts.set(cli, isCurrent);
  }
  return verdicts.get(cli)!;
}

const pulumiOnPath = () => allOnPath("pulumi").find(isCurrentPulumi);

const pulumiModules = "github.com/pulumi/pulumi";
const pulumiTool = `${pulumiModules}/pkg/v3/cmd/pulumi`;

const pulumiFromGo: Source = {
  id: `pulumi-go-${pulumiVersion}`,
  description: `Pulumi ${pulumiVersion} as a Go tool (a first build takes several minutes)`,
  lacks: () => (onPath("go") ? undefined : "go on PATH"),
  async install(folder) {
    const flags = `-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v${pulumiVersion}`;
    fs.mkdirSync(folder);
    await run("go", ["mod", "init", "tools"], folder);
    await run("go", ["get", "-tool", `${pulumiTool}@v${pulumiVersion}`], folder);
    const output = path.join(folder, "bin") + path.sep;
    await run("go", ["build", ...quickBuild, "-ldflags", flags, "-o", output, pulumiTool], folder);
  },
};

const yamlHost = { program: "pulumi-language-yaml", version: "1.36.0", pulumiVersion: "3.245.0" };

/** It compiles only with its own release of Pulumi. The other libraries are the CLI's, so Go has them compiled. */
const yamlHostFromGo: Source = {
  id: `pulumi-yaml-${yamlHost.version}`,
  description: `Pulumi's YAML language host ${yamlHost.version} as a Go tool`,
  lacks: () => (onPath("go") ? undefined : "go on PATH"),
  async install(folder) {
    const tool = `github.com/pulumi/pulumi-yaml/cmd/${yamlHost.program}`;
    const modules = [`${pulumiModules}/pkg/v3`, `${pulumiModules}/sdk/v3`];
    const replacements = modules.map((module) => `-replace=${module}=${module}@v${yamlHost.pulumiVersion}`);
    fs.mkdirSync(folder);
    await run("go", ["mod", "init", "tools"], folder);
    await run("go", ["get", "-tool", `${pulumiTool}@v${pulumiVersion}`, `${tool}@v${yamlHost.version}`], folder);
    await run("go", ["mod", "edit", ...replacements], folder);
    const output = path.join(folder, "bin") + path.sep;
    await run("go", ["build", ...quickBuild, "-mod=mod", "-ldflags", "-s -w", "-o", output, tool], folder);
  },
};

async function findYamlHost(): Promise<string> {
  const cli = pulumiOnPath();
  const beside = cli && path.join(path.dirname(fs.realpathSync(cli)), yamlHost.program);
  return beside && fs.existsSync(beside) ? beside : obtain(yamlHost.program, [yamlHostFromGo]);
}

const pulumiFromInstaller: Source = {
  id: `pulumi-${pulumiVersion}`,
  description: `Pulumi ${pulumiVersion} with Pulumi's installer`,
  lacks: () => undefined,
  async install(root) {
    const { PulumiCommand } = await import("@pulumi/pulumi/automation/index.js");
    await PulumiCommand.install({ root, version: new SemVer(pulumiVersion) });
  },
};

/** Its later releases need Node 22. It is no dependency of the project, since only slow tests run it. */
const azurite = { program: "azurite-blob", version: "3.35.0" };

const azuriteFromNpm: Source = {
  id: `azurite-${azurite.version}`,
  description: `Azurite ${azurite.version} from npm`,
  lacks: () => (onPath("npm") ? undefined : "npm on PATH"),
  install: (folder) =>
    run("npm", ["install", "--global", "--ignore-scripts", "--prefix", folder, `azurite@${azurite.version}`]),
};

const kubernetesProvider = "pulumi-resource-kubernetes";

function kubernetesProviderFromGo(): Source {
  const module = path.join(__dirname, "kubernetes-provider");
  const sources = ["main.go", "go.mod"].map((name) => fs.readFileSync(path.join(module, name)));
  return {
    id: `kubernetes-provider-${createHash("sha256").update(Buffer.concat(sources)).digest("hex").slice(0, 12)}`,
    description: "Pulumi's Kubernetes provider from its Go module (a first build takes several minutes)",
    lacks: () => (onPath("go") ? undefined : "go on PATH"),
    install: (folder) =>
      run(
        "go",
        ["build", "-buildvcs=false", "-ldflags", "-s -w", "-o", path.join(folder, "bin", kubernetesProvider)],
        module,
      ),
  };
}

/** Building it takes ten minutes on two cores, so the lab uses it only once somebody has asked for it. */
export const hasKubernetesProvider = () => cached(kubernetesProviderFromGo(), kubernetesProvider) !== undefined;

async function obtain(program: string, sources: Source[]): Promise<string> {
  const failures: string[] = [];
  for (const source of sources) {
    try {
      if (!cached(source, program)) {
        const lacking = source.lacks();
        if (lacking) throw new Error(`needs ${lacking}`);
        console.error(`Installing ${source.description}`);
        await install(source);
      }
      const file = cached(source, program);
      if (file) return file;
      throw new Error(`holds no ${program}`);
    } catch (error) {
      failures.push(`${source.description}: ${(error as Error).message.trim().split("\n").at(-1)}`);
    }
  }
  throw new ToolUnavailable(`${program}, which could not be installed (${failures.join("; ")})`);
}

/**
 * A CLI that the package accepts, from PATH if one is there. Otherwise CI builds it with Go. People, and the demo
 * everywhere, get whichever is quickest to have.
 */
export async function findPulumi({ quickest = !process.env.CI } = {}): Promise<string> {
  const sources = quickest ? [pulumiFromInstaller, pulumiFromGo] : [pulumiFromGo];
  const present = pulumiOnPath() ?? sources.map((source) => cached(source, "pulumi")).find(Boolean);
  return present ?? obtain("pulumi", sources);
}

/** The path of a program, named as `kubelet` or `kubelet@1.33.4`. Only Pulumi is taken from PATH: versions matter. */
export async function findTool(name: string): Promise<string> {
  if (name === "pulumi") return findPulumi();
  if (name === `pulumi@${pulumiVersion}`) return obtain("pulumi", [pulumiFromGo]);
  if (name === `pulumi@${refusedPulumi}`) return obtain("pulumi", [fromConda("pulumi-core", refusedPulumi)]);
  if (name === yamlHost.program) return findYamlHost();
  if (name === azurite.program) return obtain(name, [azuriteFromNpm]);
  if (name === kubernetesProvider) return obtain(name, [kubernetesProviderFromGo()]);
  const [, program = "", version] = /^([\w.-]+)(?:@(\d+\.\d+\.\d+))?$/.exec(name) ?? [];
  const packaged = Object.hasOwn(condaPackages, program) ? condaPackages[program] : undefined;
  if (packaged && (version === undefined || isOnConda(packaged.name, version))) {
    return obtain(program, [fromConda(packaged.name, version ?? packaged.version)]);
  }
  const built = version === undefined ? undefined : fromGo(program, version);
  if (built) return obtain(program, [built]);
  const others = ["pulumi", yamlHost.program, kubernetesProvider, azurite.program];
  const withoutVersion = [...others, ...Object.keys(condaPackages)].join(", ");
  throw new Error(
    `Unknown tool "${name}". Use one of ${withoutVersion}; or NAME@1.2.3 or NAME.exe@1.2.3 with one of ${goToolNames.join(", ")}.`,
  );
}
