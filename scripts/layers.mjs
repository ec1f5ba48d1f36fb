// An ESLint rule for what a file of src/ may import. It judges the file that an import resolves to, however it is spelt.
import fs from "node:fs";
import path from "node:path";

const source = path.resolve(import.meta.dirname, "../src");

/** The folders, in the order that data flows. Each may import only from those before it. */
const layers =
  `support kubelet description plan bootstrap kube snapshots lifecycle standby diagnosis diff cluster addons
  platforms apimodel init cli`.split(/\s+/);

const entryPoints = ["index", "provider", "plugin"];

/** The platform whose resources/ may import each SDK. */
const sdks = { "@pulumi/azure-native": "azure", "@pulumi/vsphere": "vsphere" };

// Below, a file is named by its path from src/, without its extension.

/** The interface, `platform`, may import types from every shared folder. */
const layerOf = (file) => (file === "platform" ? "addons" : file.split("/")[0]);
const platformOf = (file) => /^platforms\/([^/]+)\//.exec(file)?.[1];
const isComponent = (file) => /^platforms\/[^/]+\/(?!index$)[^/]+$/.test(file);

const mayLoadPulumi = (file) =>
  ["index", "plugin", "platforms/cluster-file"].includes(file) ||
  /^(cluster\/(?!provider\/)|addons\/|cli\/|platforms\/[^/]+\/resources\/)/.test(file) ||
  isComponent(file);

function explainFile(from, to, isLoaded) {
  if (to === "platform") return undefined;
  if (isLoaded && mayLoadPulumi(to) && !mayLoadPulumi(from)) return "This would load Pulumi.";
  if (entryPoints.includes(from)) return undefined;
  if (entryPoints.includes(to)) return "That entry point holds every platform.";
  const [own, other] = [layerOf(from), layerOf(to)];
  if (layers.indexOf(other) > layers.indexOf(own)) return `${own}/ may not import ${other}/.`;
  if (own === "cli" && platformOf(to)) return "Take the platform from the description, or from the list.";
  if (own === "lifecycle" && /^kube\/(https|system-clock)$/.test(to)) return "Take this from the context.";
  // A component needs the list, to tell a user that a field is another platform's.
  const isOwn = platformOf(to) === platformOf(from) || (to === "platforms/index" && isComponent(from));
  return platformOf(from) && other === "platforms" && !isOwn ? "One platform may not import another." : undefined;
}

function explainPackage(from, name, isLoaded) {
  if (layerOf(from) === "lifecycle" && /^node:(timers|https?|process)/.test(name)) return "Take this from the context.";
  if (!name.startsWith("@pulumi/")) return undefined;
  if (name === "@pulumi/azure-native") return "Import azure-native by module: its root is slow to load and check.";
  const owner = sdks[name.split("/", 2).join("/")];
  if (owner && !from.startsWith(`platforms/${owner}/resources/`))
    return `Only platforms/${owner}/resources/ may use this SDK.`;
  if (["kube", "lifecycle"].includes(layerOf(from))) return "Pulumi's callbacks belong in cluster/provider/.";
  return isLoaded && !mayLoadPulumi(from) ? "This code must work without Pulumi." : undefined;
}

const nameOf = (file) =>
  path
    .relative(source, file)
    .replaceAll(path.sep, "/")
    .replace(/\.[jt]s$/, "");

function explain(importer, specifier, isLoaded) {
  const from = nameOf(importer);
  if (/^pulumi-hybrid-k8s(\/|$)/.test(specifier)) return explainFile(from, "index", isLoaded);
  if (!specifier.startsWith(".")) return explainPackage(from, specifier, isLoaded);
  const target = path.resolve(path.dirname(importer), specifier);
  const isFolder = !fs.existsSync(`${target}.ts`) && fs.statSync(target, { throwIfNoEntry: false })?.isDirectory();
  return explainFile(from, nameOf(isFolder ? path.join(target, "index") : target), isLoaded);
}

export const layersRule = {
  create(context) {
    /** `isLoaded` is false for types, and for what is loaded only on demand. */
    const check = (specifier, isLoaded) => {
      const message = typeof specifier?.value === "string" && explain(context.filename, specifier.value, isLoaded);
      if (message) context.report({ node: specifier, message });
    };
    return {
      "ImportDeclaration, ExportNamedDeclaration, ExportAllDeclaration": (node) =>
        check(node.source, (node.importKind ?? node.exportKind) !== "type"),
      "ImportExpression, TSImportType": (node) => check(node.source, false),
      "CallExpression[callee.name='require']": (node) => check(node.arguments[0], false),
    };
  },
};
