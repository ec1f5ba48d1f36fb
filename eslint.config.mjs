import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

/** The folders of src/, in the order that data flows. Each may import only from those before it. */
const layers = [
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
  "apimodel",
  "cli",
];
const withPulumi = ["cluster", "addons"];

function importsOf(layer) {
  const barred = layers.slice(layers.indexOf(layer) + 1);
  const patterns = [
    { regex: "^@pulumi/azure-native$", message: "Import azure-native by module: its root is slow to load and check." },
    ...barred.map((other) => ({ regex: `^(\\.\\./)+${other}(/|$)`, message: `${layer}/ may not import ${other}/.` })),
  ];
  if (!withPulumi.includes(layer) && layer !== "cli") {
    patterns.push({ group: ["@pulumi/*"], allowTypeImports: true, message: `${layer}/ must work without Pulumi.` });
  }
  return {
    files: [`src/${layer}/**/*.ts`],
    rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns }] },
  };
}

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
  layers.map(importsOf),
);
