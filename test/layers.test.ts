import assert from "node:assert/strict";
import { ESLint } from "eslint";
import tseslint from "typescript-eslint";
import { root } from "./cli/command";

describe("the linter", () => {
  const eslint = new ESLint({ cwd: root, overrideConfig: tseslint.configs.disableTypeChecked });

  async function refusals(file, code) {
    const [{ messages }] = await eslint.lintText(code, { filePath: `src/${file}.ts` });
    assert.deepEqual(
      messages.filter(({ fatal }) => fatal),
      [],
    );
    return messages
      .filter(({ ruleId }) => /^(own\/layers|no-restricted)/.test(ruleId))
      .map(({ message }) => message)
      .join("\n");
  }
  const importing = (source) => `import { a } from "${source}"; export const b = a;`;

  for (const [what, file, code, message] of [
    [
      "a shared folder that imports a platform",
      "plan/a",
      importing("../platforms/azure/plan"),
      /plan\/ may not import platforms/,
    ],
    [
      "one that imports the list of platforms",
      "description/file/a",
      importing("../../platforms"),
      /may not import platforms/,
    ],
    [
      "one that imports only a platform's types",
      "cluster/a",
      'export type { A } from "../platforms/vsphere";',
      /may not import platforms/,
    ],
    [
      "one that imports a platform on demand",
      "addons/a",
      'void import("../platforms/azure/index.js");',
      /may not import platforms/,
    ],
    ["one that imports the package's entry", "cluster/a", importing("../provider"), /holds every platform/],
    ["a command that picks one platform", "cli/a", importing("../platforms/azure"), /Take the platform from/],
    [
      "a platform that imports the other",
      "platforms/azure/resources/a",
      importing("../../vsphere/plan"),
      /One platform may not/,
    ],
    [
      "the other way round, by a longer path",
      "platforms/vsphere/plan/a",
      importing("../../../platforms/azure"),
      /One platform may not/,
    ],
    ["Pulumi in a platform's checks", "platforms/azure/description/a", importing("@pulumi/pulumi"), /without Pulumi/],
    [
      "a platform's entry that loads its resources",
      "platforms/azure/index",
      importing("./resources/network"),
      /would load Pulumi/,
    ],
    [
      "even Pulumi's types in the lifecycle",
      "lifecycle/a",
      'export type { dynamic } from "@pulumi/pulumi";',
      /cluster\/provider/,
    ],
    ["the real clock in the lifecycle", "lifecycle/a", "export const a = () => Date.now();", /from the context/],
    ["the real API client there", "lifecycle/a", importing("../kube/https"), /from the context/],
    ["a module variable there", "lifecycle/a", "export const a = new Map();", /from the context/],
    ["the package's entry, spelt as a folder", "cluster/a", importing(".."), /holds every platform/],
    ["the package's entry, by its name", "addons/a", importing("pulumi-hybrid-k8s"), /holds every platform/],
    [
      "a platform that reaches the other through the list",
      "platforms/vsphere/plan/a",
      importing("../.."),
      /One platform may not/,
    ],
    ["a platform that requires the other", "platforms/vsphere/a", 'require("../azure");', /One platform may not/],
    ["Azure's SDK in a shared folder", "cluster/a", importing("@pulumi/azure-native/compute"), /Only platforms\/azure/],
    [
      "a platform in the interface",
      "platform",
      'export type A = import("./platforms/azure").A;',
      /may not import platforms/,
    ],
    ["a component in the list", "platforms/index", importing("./azure/node-pool"), /would load Pulumi/],
    ["Pulumi in the dynamic provider", "provider", importing("./cluster/keys"), /would load Pulumi/],
    ["an import against the flow of data", "kube/a", importing("../lifecycle/join"), /kube\/ may not import lifecycle/],
  ]) {
    it(`refuses ${what}`, async () => assert.match(await refusals(file, code), message));
  }

  it("lets a platform import a shared folder, and load its own resources on demand", async () => {
    const code = `${importing("../../plan/groups")} void import("./resources/offline.js");`;
    assert.equal(await refusals("platforms/azure/index", code), "");
  });
});
