// Serves the components to programs in other languages. Pulumi starts it through the plugin/ folder.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { claimForWholeProcess } from "./cluster/claims";
import * as library from "./index";
import { platforms } from "./platforms";

type Component = new (name: string, args: unknown, opts: pulumi.ComponentResourceOptions) => pulumi.ComponentResource;

interface Schema {
  resources: Record<string, { properties: object } | undefined>;
}

const root = path.resolve(__dirname, "..");
const readJson = (file: string): unknown => JSON.parse(fs.readFileSync(path.join(root, file), "utf8"));

const { version } = readJson("package.json") as { version: string };
// Inferred ahead of time by `npm run generate`, since the analyzer needs the sources and takes seconds.
const schema = readJson("plugin/schema.json") as Schema;

function installedInProject(): string | undefined {
  try {
    return path.dirname(createRequire(process.cwd() + path.sep).resolve("pulumi-hybrid-k8s/package.json"));
  } catch {
    return undefined;
  }
}

/** The dynamic resources load the package from the project. Another copy there might be of another version. */
function requireOwnCopy(): void {
  if (installedInProject() === root) return;
  throw new pulumi.RunError(
    `The hybrid-k8s plugin runs from ${root}, which is not the copy installed in ${process.cwd()}. ` +
      "Install pulumi-hybrid-k8s there with npm, and set packages.hybrid-k8s in Pulumi.yaml to " +
      "./node_modules/pulumi-hybrid-k8s/plugin.",
  );
}

/** Not a component of its own: it gives the resources the URNs that a TypeScript program's `loadClusterFile` does. */
function fromFile(args: pulumi.Inputs): [component: string, args: unknown] {
  const file: unknown = args.file;
  if (typeof file !== "string") throw new pulumi.RunError("Give `file` as plain text, such as cluster.yaml.");
  const description = library.loadClusterFile(file);
  return [platforms.find(({ name }) => name in description)?.component ?? "", description];
}

function construct(name: string, type: string, args: pulumi.Inputs, opts: pulumi.ComponentResourceOptions) {
  const outputs = schema.resources[type]?.properties;
  if (!outputs) throw new pulumi.RunError(`There is no ${type}. Use ${Object.keys(schema.resources).join(", ")}.`);
  requireOwnCopy();
  const named = type.slice(type.lastIndexOf(":") + 1);
  const [className, classArgs] = named === "ClusterFromFile" ? fromFile(args) : [named, args];
  const component = new (Reflect.get(library, className) as Component)(name, classArgs, opts);
  const state = Object.fromEntries(Object.entries(component).filter(([key]) => key in outputs));
  return Promise.resolve({ urn: component.urn, state });
}

claimForWholeProcess();
void pulumi.provider.main(
  { version, schema: JSON.stringify({ ...schema, version }), construct },
  process.argv.slice(2),
);
