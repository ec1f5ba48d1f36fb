// The JSON Schema of cluster files, for editors. `hybrid-k8s validate` checks much more.
import { isAmong, secretFieldsOf } from "../../src/description/accounts/secrets";
import { platforms } from "../../src/platforms";
import { ANY, type Field, literalDefault, type Model, type Value } from "./model";

type Schema = Record<string, unknown>;

const secretReference = {
  type: "object",
  properties: {
    secret: { type: "string", description: "A key of the stack's config, set with `pulumi config set --secret KEY`." },
  },
  required: ["secret"],
  additionalProperties: false,
};

/** The text that the reader takes in place of an object, by the object's type. */
const shortForms: Record<string, Schema | undefined> = {
  TaintArgs: {
    type: "string",
    pattern: "^[^=:]+(=[^:]*)?:.+$",
    description: "As kubectl writes it: key=value:Effect.",
  },
};

const secretFields = secretFieldsOf(platforms);
const mayBeSecret = ({ path }: Value) => isAmong([...secretFields.always, ...secretFields.optional], path);

/** The reader takes a bare number for text. Booleans are allowed only where likely, since editors would offer them. */
function textSchema(value: Value): Schema {
  if (mayBeSecret(value)) return { anyOf: [secretReference, { type: "string" }] };
  const isFree = [ANY, "value"].includes(value.path.at(-1)!);
  return { type: ["string", "number", ...(isFree ? ["boolean"] : [])] };
}

/** @param mayBeEmpty Allows a key with nothing after it, which counts as absent. */
function schemaOf(value: Value, mayBeEmpty = false): Schema {
  const type = (name: string) => (mayBeEmpty ? [name, "null"] : name);
  switch (value.kind) {
    case "string":
      return textSchema(value);
    case "boolean":
      return { type: "boolean" };
    case "number": {
      const { integer, minimum, maximum, choices } = value.check ?? {};
      return choices ? { enum: choices } : { type: integer ? "integer" : "number", minimum, maximum };
    }
    case "enum":
      return { enum: [...value.choices, ...value.choices.filter((choice) => /^\d+$/.test(`${choice}`)).map(Number)] };
    case "array":
      return { type: type("array"), items: schemaOf(value.element) };
    case "record": {
      const element = schemaOf(value.element);
      // A label with nothing after its colon is an empty label.
      if (Array.isArray(element.type)) element.type.push("null");
      return { type: type("object"), additionalProperties: element };
    }
    case "object": {
      const long = { ...objectSchema(value.fields), type: type("object") };
      return shortForms[value.name] ? { anyOf: [long, shortForms[value.name]] } : long;
    }
    default:
      return {};
  }
}

function fieldSchema(field: Field): Schema {
  const description = field.default ? `${field.description}\n\nDefault: ${field.default}` : field.description;
  return { description, default: literalDefault(field), ...schemaOf(field.value, !field.required) };
}

function objectSchema(fields: Field[]): Schema {
  const required = fields.filter((field) => field.required).map(({ name }) => name);
  return {
    type: "object",
    properties: Object.fromEntries(fields.map((field) => [field.name, fieldSchema(field)])),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  };
}

export function clusterSchema({ components }: Model): Schema {
  const clusters = components.filter(({ name }) => name.endsWith("Cluster"));
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    $comment: "Written by `npm run generate`.",
    title: "A cluster file of pulumi-hybrid-k8s",
    anyOf: clusters.map(({ name, description, args }) => ({ title: name, description, ...objectSchema(args) })),
  };
}
