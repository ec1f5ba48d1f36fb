// The files of a new project, and the commands that deploy it.
import fs from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import type { Platform } from "../platform";
import type { Draft } from "./draft";
import { manifest, packageRoot, type PackageSource } from "./package-source";
import type { Language } from "./questions";

export type Files = Readonly<Record<string, string | Buffer>>;

const PLUGIN = `./node_modules/${manifest.name}/plugin`;

const outputsOf = ({ starter }: Platform) => ({
  always: ["kubeconfig", "nodes", "apiEndpoint", "certificateExpiry", "windowsPassword", ...starter.outputs],
  optional: ["oidcKubeconfig", ...(starter.optionalOutputs ?? [])],
});

const asJson = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
const asYaml = (value: object): string => stringify(value, { version: "1.1" });
const example = (file: string): string => fs.readFileSync(path.join(packageRoot, "examples", file), "utf8");

const gitignore = `node_modules/

# An administrator's access to the cluster.
kubeconfig
*.kubeconfig

# Commit the package's tarball: \`npm ci\` installs it from here.
!/vendor/
!/vendor/*.tgz
`;

function typescriptProgram(platform: Platform): string {
  const [{ component }, { always, optional }] = [platform, outputsOf(platform)];
  return `import { ${component}, type ${component}Args, loadClusterFile } from "${manifest.name}";

// cluster.yaml describes the cluster. Each \`{ secret: KEY }\` in it is read from the stack's config.
const args = loadClusterFile("cluster.yaml") as ${component}Args;

// Keep the name "cluster": under another name, Pulumi would see a different cluster.
const cluster = new ${component}("cluster", args);

export const {
${always.map((output) => `  ${output},`).join("\n")}
} = cluster;

// Set only when cluster.yaml turns the feature on. Pulumi would warn of an undefined output.
${optional.map((output) => `export const ${output} = cluster.${output} ?? null;`).join("\n")}
`;
}

function filesOf(language: Language, name: string, platform: Platform): Files {
  const project = { name, description: `A Kubernetes cluster on ${platform.title}, as cluster.yaml describes it` };
  if (language === "typescript") {
    return {
      "Pulumi.yaml": asYaml({ ...project, runtime: "nodejs" }),
      "index.ts": typescriptProgram(platform),
      "tsconfig.json": example("azure/tsconfig.json"),
    };
  }
  return {
    "Pulumi.yaml": asYaml({
      ...project,
      runtime: "yaml",
      packages: { "hybrid-k8s": PLUGIN },
      resources: { cluster: { type: "hybrid-k8s:ClusterFromFile", properties: { file: "cluster.yaml" } } },
      outputs: Object.fromEntries(
        Object.values(outputsOf(platform))
          .flat()
          .map((key) => [key, `\${cluster.${key}}`]),
      ),
    }),
  };
}

function packageJson(language: Language, source: PackageSource): string {
  const { peerDependencies: peers, devDependencies: tools } = manifest;
  const dependencies = { "@pulumi/pulumi": peers["@pulumi/pulumi"], [manifest.name]: source.dependency };
  if (language === "yaml") return asJson({ private: true, dependencies });
  const devDependencies = { "@types/node": tools["@types/node"], typescript: tools.typescript };
  return asJson({ private: true, main: "index.ts", dependencies, devDependencies });
}

export const WORKFLOW = ".github/workflows/cluster-diff.yml";

/** Those that are known before the first question. */
export const fileNames = (language: Language): string[] => [
  ...["cluster.yaml", "Pulumi.yaml", "package.json", ".gitignore", WORKFLOW],
  ...(language === "typescript" ? ["index.ts", "tsconfig.json"] : []),
];

/** By their paths in the project. */
export const projectFiles = (draft: Draft, language: Language, source: PackageSource): Files => ({
  "cluster.yaml": draft.toString(),
  ...filesOf(language, String(draft.description.name), draft.platform),
  "package.json": packageJson(language, source),
  ".gitignore": gitignore,
  [WORKFLOW]: example("github-actions/diff.yml"),
  ...source.files,
});

/** One word for a POSIX shell. PowerShell reads it alike, unless it holds a single quote. */
const shellWord = (text: string): string => (/^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

export function nextCommands(folder: string, draft: Draft, language: Language): string[] {
  // To `cd`, a leading dash or plus starts an option.
  const target = /^[-+]/.test(folder) ? `./${folder}` : folder;
  return [
    ...(path.resolve(folder) === process.cwd() ? [] : [`cd ${shellWord(target)}`]),
    "npm install",
    "npx hybrid-k8s plan cluster.yaml",
    ...draft.platform.starter.signIn,
    "pulumi stack init dev",
    ...(language === "yaml" ? [`pulumi package add ${PLUGIN}`] : []),
    ...draft.secretKeys.map((key) => `pulumi config set --secret ${shellWord(key)}`),
    "pulumi up",
  ];
}

/** The git repository that the project would be a subfolder of. */
export function enclosingRepository(folder: string): string | undefined {
  const own = path.resolve(folder);
  for (let at = own; ; at = path.dirname(at)) {
    if (fs.existsSync(path.join(at, ".git"))) return at === own ? undefined : at;
    if (at === path.dirname(at)) return undefined;
  }
}
