import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";
import { layersRule } from "./scripts/layers.mjs";

/** The lifecycle gets the time, the API and its memory from its context, so that tests can give it others. */
const message = "Take this from the context.";
const moduleVariables = ["Program", "Program > ExportNamedDeclaration"].flatMap((top) => [
  { selector: `${top} > VariableDeclaration[kind!="const"]`, message },
  { selector: `${top} > VariableDeclaration > VariableDeclarator > NewExpression`, message },
]);
const lifecycleRules = {
  "no-restricted-syntax": ["error", ...moduleVariables],
  "no-restricted-globals": [
    "error",
    ...["process", "console", "setTimeout", "setInterval"].map((name) => ({ name, message })),
  ],
  "no-restricted-properties": ["error", { object: "Date", property: "now", message }],
};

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
  { files: ["src/**/*.ts"], plugins: { own: { rules: { layers: layersRule } } }, rules: { "own/layers": "error" } },
  { files: ["src/lifecycle/**/*.ts"], rules: lifecycleRules },
);
