// The schema from which Pulumi checks YAML programs and generates SDKs.
import { generateSchema } from "@pulumi/pulumi/provider/experimental/schema";
import { platforms } from "../../src/platforms";
import { everyField, type Field, innermost, type Model, packageName } from "./model";

/** Adds what the analyzer cannot see. */
function complete({ value, description, default: fallback }: Field): void {
  Object.assign(value.definition, {
    description: fallback ? `${description} Default: ${fallback}.` : description,
    secret: /\bSecret\./.test(description) || undefined,
  });
  const inner = innermost(value);
  // The analyzer's reference to a provider is one that the engine cannot resolve.
  if (inner.kind === "provider" && "$ref" in inner.definition) {
    inner.definition.$ref = inner.definition.$ref.replace(/#.*/, "#/provider");
  }
  if (inner.check?.integer) Object.assign(inner.definition, { type: "integer" });
}

/** Only the plugin has it, since a YAML program cannot read a cluster file. Its outputs are those of every platform. */
function clusterFromFile(resources: ReturnType<typeof generateSchema>["resources"]) {
  const clusters = platforms.map(({ component }) => resources![`${packageName}:index:${component}`]!);
  const isRequired = (output: string) => clusters.every(({ required }) => required?.includes(output));
  const properties = Object.fromEntries(clusters.flatMap((cluster) => Object.entries(cluster.properties ?? {})));
  const file = { type: "string", plain: true, description: "The file's path, from the project's folder." };
  return {
    isComponent: true,
    type: "object",
    description:
      "The cluster that a cluster file describes, on either platform. Each `{ secret: KEY }` in the file is read from the stack's config.",
    inputProperties: { file },
    requiredInputs: ["file"],
    properties,
    required: Object.keys(properties).filter(isRequired),
  };
}

export function pulumiSchema(model: Model): object {
  const { analysis, components, description } = structuredClone(model);
  everyField(components.flatMap(({ args, outputs }) => [...args, ...outputs])).forEach(complete);
  const { typeDefinitions, dependencies } = analysis;
  const schema = generateSchema(packageName, "", description, analysis.components, typeDefinitions, dependencies);
  // The plugin adds the version.
  const resources = {
    ...schema.resources,
    [`${packageName}:index:ClusterFromFile`]: clusterFromFile(schema.resources),
  };
  return { ...schema, resources, version: undefined };
}
