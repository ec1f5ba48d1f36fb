import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { generatedFiles } from "../../scripts/generate/files";
import { everyField, literalDefault, readModel, root } from "../../scripts/generate/model";

/** Each way in which a public type and the schema that checks it disagree. */
function disagreements(value, check, at: string): string[] {
  if (["custom", "unknown", "any"].includes(check.kind)) return [];
  if (value.kind !== check.kind) return [`${at} is ${value.kind} in the type and ${check.kind} in the schema`];
  if (value.element) return disagreements(value.element, check.element, `${at}.*`);
  if (value.choices && !isDeepStrictEqual(value.choices.toSorted(), check.choices.toSorted())) {
    return [`${at} has other choices in the schema`];
  }
  if (!value.fields) return [];
  const untyped = Object.keys(check.fields).filter((name) => !value.fields.some((field) => field.name === name));
  return [
    ...untyped.map((name) => `${at}.${name} is only in the schema`),
    ...value.fields.flatMap((field) => fieldDisagreements(field, check.fields[field.name], `${at}.${field.name}`)),
  ];
}

function fieldDisagreements(field, check, at: string): string[] {
  if (!check) return [`${at} is only in the type`];
  // Where the schema has no default or an empty one, the planner fills it in.
  const isFilled = check.default !== undefined && typeof check.default !== "object";
  const isInWords = field.default !== undefined && literalDefault(field) === undefined;
  const hasOtherDefault = isFilled && !isInWords && literalDefault(field) !== check.default;
  return [
    ...(check.required && !field.required ? [`${at} is required only in the schema`] : []),
    ...(hasOtherDefault ? [`${at} lacks @default ${check.default}`] : []),
    ...disagreements(field.value, check, at),
  ];
}

describe("the public types", () => {
  let model;
  before(() => void (model = readModel()));

  it("are what the generated files say", () => {
    const stale = Object.entries(generatedFiles(model))
      .filter(([file, text]) => fs.readFileSync(path.join(root, file), "utf8") !== text)
      .map(([file]) => file);
    assert.deepEqual(stale, [], `Run \`npm run generate\`, which updates ${stale.join(", ")}.`);
  });

  it("have the fields, kinds, choices and defaults of the schemas that check them", () => {
    const found = model.components.flatMap(({ name, args, check }) =>
      disagreements({ kind: "object", fields: args }, check, name),
    );
    assert.deepEqual(found, []);
  });

  it("would be found to disagree with a schema that had other fields", () => {
    const { args, check } = structuredClone(model.components.find(({ name }) => name === "AzureCluster"));
    const pool = check.fields.pools.element.fields;
    pool.size = pool.vmSize;
    delete pool.vmSize;
    pool.count.default = 2;
    assert.deepEqual(disagreements({ kind: "object", fields: args }, check, "").sort(), [
      ".pools.*.count lacks @default 2",
      ".pools.*.size is only in the schema",
      ".pools.*.vmSize is only in the type",
    ]);
  });

  it("describe every argument and output", () => {
    const fields = everyField(model.components.flatMap(({ args, outputs }) => [...args, ...outputs]));
    const bare = fields.filter(({ description }) => !description).map(({ value }) => value.path.join("."));
    assert.deepEqual(bare, []);
  });
});
