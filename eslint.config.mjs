import fs from "node:fs";
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

/** The shared folders of src/, in the order that data flows. Each may import only from those before it. */
const shared = [
  "support",
  "kubelet",
  "description",
  "plan",
  "bootstrap",
  "kube",
  "lifecycle",
  "diagnosis",
  "diff",
  "cluster",
  "addons",
];
const layers = [...shared, "platforms", "apimodel", "cli"];

const platforms = fs
  .readdirSync(`${import.meta.dirname}/src/platforms`, { withFileTypes: true })
  .flatMap((entry) => (entry.isDirectory() ? [entry.name] : []));

const upTo = (folder) => `^(\\.\\./)+${folder}(/|$)`;
const layersAfter = (layer) => layers.slice(layers.indexOf(layer) + 1);
const later = (layer) =>
  layersAfter(layer).map((other) => ({ regex: upTo(other), message: `${layer}/ may not import ${other}/.` }));

const withoutPulumi = [
  { group: ["@pulumi/*"], allowTypeImports: true, message: "This code must work without Pulumi." },
];
const withoutPulumiTypes = [{ group: ["@pulumi/*"], message: "Pulumi's callbacks belong in cluster/provider/." }];
const beforeResources = {
  regex: "^(\\.\\.?/)+(resources|cluster|addons/)",
  allowTypeImports: true,
  message: "This would load Pulumi. Only a platform's components and resources/ may.",
};
const entryPoints = {
  regex: "^(\\.\\./)+(provider|plugin)(\\.js)?$",
  message: "That entry point holds every platform.",
};
const azureRoot = {
  regex: "^@pulumi/azure-native$",
  message: "Import azure-native by module: its root is slow to load and check.",
};

/** `import()` is held to the same patterns, but for those that it is there to avoid. */
function barring(files, patterns, syntax = []) {
  const dynamic = patterns
    .filter(({ regex, allowTypeImports }) => regex && !allowTypeImports)
    .map(({ regex, message }) => ({
      selector: `ImportExpression[source.value=/${regex.replaceAll("/", "\\u002F")}/]`,
      message,
    }));
  return {
    files,
    rules: {
      "@typescript-eslint/no-restricted-imports": ["error", { patterns: [azureRoot, ...patterns] }],
      "no-restricted-syntax": ["error", ...dynamic, ...syntax],
    },
  };
}

function pulumiIn(layer) {
  if (layer === "cluster" || layer === "addons") return [];
  return layer === "kube" || layer === "lifecycle" ? withoutPulumiTypes : withoutPulumi;
}

const sharedPatterns = (layer) => [...later(layer), entryPoints, ...pulumiIn(layer)];

function platformRules(name) {
  const others = platforms.filter((other) => other !== name);
  const apart = [
    ...later("platforms"),
    ...others.map((other) => ({
      regex: upTo(`(platforms/)?${other}`),
      message: "One platform may not import another.",
    })),
  ];
  const folder = `src/platforms/${name}`;
  return [
    barring([`${folder}/**/*.ts`], apart),
    barring(
      [`${folder}/index.ts`, `${folder}/{description,plan,bootstrap}/**/*.ts`],
      [...apart, ...withoutPulumi, beforeResources],
    ),
  ];
}

/** The lifecycle gets the time, the API and its memory from its context, so that tests can give it others. */
function lifecycleRules() {
  const message = "Take this from the context.";
  const real = { regex: "^node:(timers|https?|process)|/(https|system-clock)$", message };
  const state = ["Program", "Program > ExportNamedDeclaration"].flatMap((top) => [
    { selector: `${top} > VariableDeclaration[kind!="const"]`, message },
    { selector: `${top} > VariableDeclaration > VariableDeclarator > NewExpression`, message },
  ]);
  const { files, rules } = barring(["src/lifecycle/**/*.ts"], [...sharedPatterns("lifecycle"), real], state);
  const globals = ["process", "console", "setTimeout", "setInterval"].map((name) => ({ name, message }));
  return {
    files,
    rules: {
      ...rules,
      "no-restricted-globals": ["error", ...globals],
      "no-restricted-properties": ["error", { object: "Date", property: "now", message }],
    },
  };
}

const importRules = [
  ...shared.map((layer) => barring([`src/${layer}/**/*.ts`], sharedPatterns(layer))),
  lifecycleRules(),
  ...platforms.flatMap(platformRules),
  // An apimodel describes a cluster on Azure, so apimodel/ may import that platform.
  barring(["src/apimodel/**/*.ts"], [...later("apimodel"), ...withoutPulumi]),
  barring(
    ["src/cli/**/*.ts"],
    [{ regex: upTo("platforms/[^/]+"), message: "Take the platform from the description, or from the list." }],
  ),
];

export default defineConfig(
  { ignores: ["dist/", "**/node_modules/"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["test/**"], languageOptions: { globals: globals.mocha } },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  {
    files: ["src/**/*.ts"],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }] },
  },
  importRules,
);
